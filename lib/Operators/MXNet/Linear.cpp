//===- Linear.cpp - MXNet's matrix products and embeddings ----------------===//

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

struct BatchDot {
  bool transposeLhs = false;
  bool transposeRhs = false;

  void describe(Schema &schema) {
    schema.summary(
        "Multiplies the matrices in the last two axes, pair by pair.");
    schema.attr("transpose_a", transposeLhs,
                "Whether the left matrices are transposed first");
    schema.attr("transpose_b", transposeRhs,
                "Whether the right matrices are transposed first");
    schema.ignore({"forward_stype"});
    schema.input("lhs");
    schema.input("rhs");
  }

  static void infer(TypeFlow &flow) { flow.oneElementType(); }

  Tensor build(Tensor lhs, Tensor rhs) const {
    require(lhs.rank() >= 3 && rhs.rank() >= 3,
            "inputs must have rank 3 or more, but got {0} and {1}", lhs.spec(),
            rhs.spec());
    return matmul(transposeLhs ? swapLastAxes(lhs) : lhs,
                  transposeRhs ? swapLastAxes(rhs) : rhs);
  }
};

struct Embedding {
  int64_t rows = 0;
  int64_t width = 0;
  ElementType element = ElementType::F32;

  void describe(Schema &schema) {
    schema.summary("Looks up a row of `weight` for each index. Indices are "
                   "truncated, and clipped to the table.");
    schema.attr("input_dim", rows, "The number of rows").required().atLeast(1);
    schema.attr("output_dim", width, "The size of a row").required().atLeast(1);
    schema.attr("dtype", element,
                "The weight's type, where nothing else gives it");
    schema.ignore({"sparse_grad"});
    schema.input("data");
    schema.weight("weight");
  }

  void infer(TypeFlow &flow) const {
    Port weight = flow.input("weight");
    weight.expect(
        {weight.element().value_or(element), PartialShape{rows, width}});
  }

  static Tensor build(Tensor data, Tensor weight) {
    return gather(weight, data, 0);
  }
};
} // namespace

void mxnet::populateLinearOps(OperatorTable &table) {
  table.add<FullyConnected>("FullyConnected");
  table.add<BatchDot>("batch_dot");
  table.add<Embedding>("Embedding");
}
