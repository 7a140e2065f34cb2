//===- Arithmetic.cpp - MXNet's elementwise arithmetic --------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct ElemwiseAdd : KeepsType {
  static void describe(Schema &schema) {
    schema.summary("Adds two tensors of one type.");
    schema.input("lhs");
    schema.input("rhs");
  }

  static Tensor build(Tensor lhs, Tensor rhs) { return lhs + rhs; }
};

struct MulScalar {
  double factor = 1;
  bool isInteger = true;

  void describe(Schema &schema) {
    schema.summary("Multiplies by a number, which is first converted to the "
                   "output's type.");
    schema.attr("scalar", factor, "The number");
    schema.attr(
        "is_int", isInteger,
        "Whether it was written as an integer; if not, integer data gives f64");
    schema.input("data");
  }

  ElementType resultFor(ElementType data) const {
    if (!isFloat(data) && !isInteger)
      return ElementType::F64;
    return data == ElementType::Bool ? ElementType::I64 : data;
  }

  static void infer(TypeFlow &flow) {
    TypeFlow::sameShape({flow.input("data"), flow.output()});
  }

  Tensor build(Tensor data) const {
    ElementType element = resultFor(data.element());
    // By way of i64, so that the number wraps into a narrow integer as it does
    // in MXNet.
    return cast(data, element) *
           cast(scalar(factor, isFloat(element) ? element : ElementType::I64),
                element);
  }
};

struct Clip : KeepsType {
  double least = 0;
  double greatest = 0;

  void describe(Schema &schema) {
    schema.summary("Limits each element to an interval.");
    schema.attr("a_min", least, "The lower bound").required();
    schema.attr("a_max", greatest, "The upper bound").required();
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    // MXNet tests the upper bound first, which matters when the bounds are
    // crossed.
    if (least > greatest)
      return where(data > greatest, full(data.spec(), greatest), least);
    // A tie goes to the left operand, so the slope at either bound is 1.
    return minimum(maximum(data, least), greatest);
  }
};
} // namespace

void mxnet::populateArithmeticOps(OperatorTable &table) {
  table.add<ElemwiseAdd>("elemwise_add",
                         {"_add", "_plus", "_Plus", "_grad_add"});
  table.add<MulScalar>("_mul_scalar", {"_MulScalar"});
  table.add<Clip>("clip");
}
