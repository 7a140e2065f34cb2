//===- Softmax.cpp - MXNet's softmax and its kin --------------------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Softmax {
  enum class Kind : uint8_t { Plain, Logarithm, Negated };

  Kind kind;
  int64_t axis = -1;
  std::optional<double> temperature = std::nullopt;
  std::optional<ElementType> element = std::nullopt;
  std::optional<bool> useLength = false;

  void describe(Schema &schema) {
    constexpr std::array summaries{
        "Turns scores into probabilities along an axis.",
        "The logarithm of `softmax`.", "The `softmax` of the negated scores."};
    schema.summary(summaries[llvm::to_underlying(kind)]);
    schema.attr("axis", axis, "The axis that sums to 1");
    schema.attr("temperature", temperature, "Divides the scores first");
    schema.attr("dtype", element, "The output's type, if not the input's");
    schema.attr("use_length", useLength,
                "Whether positions from `length` on are left out and give 0");
    schema.input("data");
    schema.input("length").when(useLength == true, "with use_length");
  }

  void infer(TypeFlow &flow) const {
    Port data = flow.input("data");
    if (!element)
      TypeFlow::sameType({data, flow.output()});
    std::optional<Shape> shape = data.shape();
    if (!shape || axis < -shape->rank() || axis >= shape->rank())
      return;
    Shape rows = shape->pick(
        otherAxes(axis < 0 ? axis + shape->rank() : axis, shape->rank()));
    flow.input("length").expectShape(
        rows.empty() ? PartialShape{1}
                     : PartialShape(rows.begin(), rows.end()));
  }

  Tensor build(Tensor data, std::optional<Tensor> length) const {
    requireFloat(data);
    ElementType result = element.value_or(data.element());
    require(isFloat(result), "'dtype' must be a float type, but got {0}",
            result);
    Tensor scores =
        result == ElementType::F64 ? cast(data, result) : widen(data);
    std::optional<Tensor> mask;
    if (length) {
      Shape rows = data.shape();
      rows[data.axis(axis)] = 1;
      mask = alongAxis(iota(data.dim(axis)), data, axis) <
             reshape(cast(*length, ElementType::I64), rows);
    }
    scores =
        (kind == Kind::Negated ? -scores : scores) / temperature.value_or(1);
    if (kind != Kind::Logarithm)
      return cast(softmax(scores, axis, mask), result);
    require(!mask, "'use_length' is only for softmax");
    return cast(logSoftmax(scores, axis), result);
  }
};

struct SoftmaxActivation : KeepsType {
  bool isPerPosition = false;

  void describe(Schema &schema) {
    schema.summary("The older form of `softmax`.");
    schema.choice(
        "mode", isPerPosition,
        "Whether each sample sums to 1, or the channels at each position",
        {{"channel", true}, {"instance", false}});
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    if (isPerPosition)
      return softmax(data, 1);
    return reshape(
        softmax(mergeAxes(data, data.axis(0) + 1, data.rank() - 1), 1),
        data.shape());
  }
};
} // namespace

static Tensor crossEntropy(Tensor data, Tensor label) {
  requireFloat(data);
  requireRank(data, 2);
  label = withShape(label, {data.dim(0)}, "label");
  Tensor picked =
      takeAlongAxis(logSoftmax(widen(data), 1), expandDims(label, 1), 1);
  // MXNet takes no probability to be below 1e-8.
  Tensor floored = straightThrough(maximum(picked, std::log(1e-8)), picked);
  return cast(-reduceAway(Reduction::Sum, floored, 0), data.element());
}

void mxnet::populateSoftmaxOps(OperatorTable &table) {
  table.add("softmax", {"_npx_softmax"}, Softmax{Softmax::Kind::Plain});
  table.add("log_softmax", {"_npx_log_softmax"},
            Softmax{Softmax::Kind::Logarithm});
  table.add("softmin", {}, Softmax{Softmax::Kind::Negated});
  table.add<SoftmaxActivation>("SoftmaxActivation");
  table.add<
      Simple<crossEntropy, "data, label",
             "The sum over the rows of `data` of the cross entropy between "
             "their softmax and their class.">>("softmax_cross_entropy");
}
