//===- Products.cpp - MXNet's products of matrices and tensors ------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct FullyConnected {
  int64_t outputs = 0;
  bool noBias = false;
  bool flatten = true;

  void describe(Schema &schema) {
    schema.summary("Multiplies by the transpose of `weight`, and adds `bias`.");
    schema.attr("num_hidden", outputs, "The number of outputs")
        .required()
        .atLeast(1);
    schema.attr("no_bias", noBias, "Whether the bias is left out");
    schema.attr("flatten", flatten,
                "Whether all axes after the first are one sample's inputs, or "
                "only the last");
    schema.input("data");
    schema.weight("weight");
    schema.weight("bias").when(!noBias, "unless no_bias");
  }

  void infer(TypeFlow &flow) const {
    Port data = flow.input("data"), bias = flow.input("bias"),
         output = flow.output();
    flow.oneElementType();
    std::optional<Dim> inputs = data.dim(-1);
    if (flatten) {
      // The batch size travels both ways: an unrolled RNN's first state learns
      // it from here.
      output.expectShape({data.dim(0), outputs});
      data.expectDim(0, output.dim(0));
      std::optional<Shape> shape = data.shape();
      inputs =
          shape ? std::optional(shape->from(1).numElements()) : std::nullopt;
    }
    flow.input("weight").expectShape({outputs, inputs});
    bias.expectShape(bias.rank() == 2 ? PartialShape{outputs, 1}
                                      : PartialShape{outputs});
  }

  Tensor build(Tensor data, Tensor weight, std::optional<Tensor> bias) const {
    requireFloat(data);
    Tensor product = linear(
        flatten ? reshape(data, {data.dim(0), weight.dim(1)}) : data, weight);
    return bias ? product + reshape(*bias, {outputs}) : product;
  }
};

struct Transposable : KeepsElement {
  bool transposeLhs = false;
  bool transposeRhs = false;

  void describeOperands(Schema &schema) {
    schema.attr("transpose_a", transposeLhs,
                "Whether the left operand is transposed first");
    schema.attr("transpose_b", transposeRhs,
                "Whether the right operand is transposed first");
    schema.ignore({"forward_stype"});
    schema.input({"lhs", "rhs"});
  }

  Tensor multiply(Tensor lhs, Tensor rhs) const {
    return matmul(transposeLhs ? swapLastAxes(lhs) : lhs,
                  transposeRhs ? swapLastAxes(rhs) : rhs);
  }
};

struct Dot : Transposable {
  void describe(Schema &schema) {
    schema.summary("Sums products over the last axis of `lhs` and the first of "
                   "`rhs`. A transpose takes the other end.");
    describeOperands(schema);
  }

  Tensor build(Tensor lhs, Tensor rhs) const {
    return atLeastVector(
        tensorDot(lhs, rhs, transposeLhs ? 0 : -1, transposeRhs ? -1 : 0));
  }
};

struct BatchDot : Transposable {
  void describe(Schema &schema) {
    schema.summary(
        "Multiplies the matrices in the last two axes, pair by pair.");
    describeOperands(schema);
  }

  Tensor build(Tensor lhs, Tensor rhs) const {
    require(lhs.rank() >= 3 && rhs.rank() >= 3,
            "inputs must have rank 3 or more, but got {0} and {1}", lhs.spec(),
            rhs.spec());
    return multiply(lhs, rhs);
  }
};

struct Gemm : Transposable {
  double alpha = 1;
  int64_t rowAxis = -2;

  void describe(Schema &schema) {
    schema.summary("`alpha` times the matrix product.");
    describeOperands(schema);
    schema.attr("alpha", alpha, "The product's factor");
    schema.attr("axis", rowAxis, "The axis of the rows");
  }

  Tensor build(Tensor lhs, Tensor rhs) const {
    requireFloat(lhs, "lhs");
    lhs = moveAxis(lhs, rowAxis, -2);
    return alpha *
           moveAxis(multiply(lhs, moveAxis(rhs, rowAxis, -2)), -2, rowAxis);
  }
};

struct GemmWithAddend : Gemm {
  double beta = 1;

  void describe(Schema &schema) {
    Gemm::describe(schema);
    schema.summary("`alpha` times the matrix product, plus `beta * C`.");
    schema.attr("beta", beta, "The factor of `C`");
    schema.input("C");
  }

  Tensor build(Tensor lhs, Tensor rhs, Tensor addend) const {
    Tensor product = Gemm::build(lhs, rhs);
    return product + beta * withShape(addend, product.shape(), "C");
  }
};

struct TensorDot : KeepsElement {
  Ints lhsAxes, rhsAxes;

  void describe(Schema &schema) {
    schema.summary("Sums products over pairs of axes.");
    schema.attr("a_axes_summed", lhsAxes, "The axes of `a`").required();
    schema.attr("b_axes_summed", rhsAxes, "The axes of `b`").required();
    schema.input({"a", "b"});
  }

  Tensor build(Tensor a, Tensor b) const {
    return tensorDot(a, b, lhsAxes, rhsAxes);
  }
};

struct TensorDotOfEnds : KeepsElement {
  int64_t count = 0;

  void describe(Schema &schema) {
    schema.summary(
        "Sums products over the last axes of `a` and the first of `b`.");
    schema.attr("axes", count, "How many").required().atLeast(0);
    schema.input({"a", "b"});
  }

  Tensor build(Tensor a, Tensor b) const {
    require(count <= a.rank(),
            "'axes' must be at most the rank of {0}, but got {1}", a.spec(),
            count);
    return tensorDot(a, b, axisRange(-count, 0), axisRange(0, count));
  }
};

struct Einsum : Variadic, KeepsElement {
  std::string subscripts;

  void describe(Schema &schema) {
    schema.summary("Sums products as Einstein's notation says.");
    schema.attr("subscripts", subscripts, "As in `bij,bjk->bik`").required();
    schema.ignore({"optimize"});
    describeList(schema);
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    return einsum(subscripts, data);
  }
};

struct KhatriRao : Variadic, KeepsElement {
  void describe(Schema &schema) {
    schema.summary("The Kronecker product of matrices, column by column.");
    describeList(schema);
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    Tensor product = data.front();
    for (Tensor factor : data.drop_front())
      product = mergeAxes(einsum("ik,jk->ijk", {product, factor}), 0, 2);
    return product;
  }
};
} // namespace

static Tensor numpyDot(Tensor a, Tensor b) {
  if (a.rank() == 0 || b.rank() == 0)
    return a * b;
  return tensorDot(a, b, -1, b.rank() == 1 ? 0 : -2);
}

void mxnet::populateProductOps(OperatorTable &table) {
  table.add<FullyConnected>("FullyConnected", {"_npx_fully_connected"});
  table.add<Dot>("dot");
  table.add<BatchDot>("batch_dot", {"_npx_batch_dot"});
  table.add<Gemm>("_linalg_gemm2", {"linalg_gemm2"});
  table.add<GemmWithAddend>("_linalg_gemm", {"linalg_gemm"});
  table.add<TensorDot>("_npi_tensordot");
  table.add<TensorDotOfEnds>("_npi_tensordot_int_axes");
  table.add<Einsum>("_npi_einsum");
  table.add<KhatriRao>("khatri_rao");
  table.add<Simple<numpyDot, "a, b", "NumPy's `dot`.">>("_np_dot");
  table.add<Simple<broadcastMatmul, "a, b", "NumPy's `matmul`.">>(
      "_npi_matmul");
}
