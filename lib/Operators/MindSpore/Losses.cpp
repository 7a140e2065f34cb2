//===- Losses.cpp - MindSpore's losses ------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

/// `softplus(x) - x * targets`, in a form where large terms cancel exactly.
static Tensor sigmoidCrossEntropy(Tensor x, Tensor targets) {
  targets = withShape(targets, x.shape(), "targets");
  return (where(x > 0, x, 0) - x * targets) + softplus(where(x > 0, -x, x));
}

static Datum softmaxCrossEntropy(Tensor logits, Tensor probabilities) {
  require(logits.rank() == 2, "'logits' must have rank 2, but got {0}",
          logits.spec());
  probabilities = withShape(probabilities, logits.shape(), "probabilities");
  Tensor logarithms = logSoftmax(logits, 1);
  // A class that is ruled out on both sides costs nothing.
  Tensor terms = probabilities *
                 where(probabilities | isFinite(logarithms), logarithms, 0);
  return tupleOf(
      {-reduceAway(Reduction::Sum, terms, 1), exp(logarithms) - probabilities});
}

static Tensor halfSquares(Tensor x) {
  return reduceAway(Reduction::Sum, x * x, allAxes(x)) / 2;
}

namespace {
struct Reduced {
  enum class Kind : uint8_t { None, Mean, Sum };

  Kind kind = Kind::Mean;

  void describeReduction(Schema &schema) {
    schema.choice(
        "reduction", kind, "How the losses are combined",
        {{"none", Kind::None}, {"mean", Kind::Mean}, {"sum", Kind::Sum}});
  }

  Tensor combined(Tensor losses) const {
    if (kind == Kind::None)
      return losses;
    return reshape(kind == Kind::Mean
                       ? mean(losses, allAxes(losses))
                       : reduce(Reduction::Sum, losses, allAxes(losses)),
                   {});
  }
};

struct BinaryCrossEntropy : Reduced {
  void describe(Schema &schema) {
    schema.summary("`-weight * (target * log(p) + (1 - target) * log(1 - p))`. "
                   "Each logarithm's argument grows by 1e-12.");
    describeReduction(schema);
    schema.floats("p");
    schema.floats("target").likeFirst();
    schema.floats("weight").mayBeOmitted("optional, or None");
  }

  Tensor build(Tensor p, Tensor target, std::optional<Tensor> weight) const {
    constexpr double margin = 1e-12;
    Tensor losses =
        -(target * log(p + margin) + (1 - target) * log(1 - p + margin));
    return combined(weight ? losses * broadcastTo(*weight, p.shape()) : losses);
  }
};

struct NegativeLogLikelihood : Reduced {
  int64_t ignored = -100;

  void describe(Schema &schema) {
    schema.summary("`-weight[label] * x[label]` for each row, and the total "
                   "weight, by which mean divides.");
    describeReduction(schema);
    schema.attr("ignore_index", ignored, "The label of rows that do not count");
    schema.floats("x").rank(2);
    schema.integers("labels");
    schema.floats("weight");
  }

  Datum build(Tensor x, Tensor labels, Tensor weight) const {
    labels = asIndex(withShape(labels, {x.dim(0)}, "labels"));
    Tensor counts = notEqual(labels, integer(ignored));
    labels = checkRange(where(counts, labels, 0), 0, x.dim(1), "'labels'");
    Tensor weights = where(
        counts, gather(withShape(weight, {x.dim(1)}, "weight"), labels, 0), 0);
    Tensor losses = where(counts, -takeInBatch(x, labels), 0) * weights,
           total = reduceAway(Reduction::Sum, weights, 0);
    return tupleOf({kind == Kind::Mean
                        ? reduceAway(Reduction::Sum, losses, 0) / total
                        : combined(losses),
                    total});
  }
};

struct SmoothL1 : Reduced {
  double beta = 1;

  void describe(Schema &schema) {
    schema.summary("With `d = abs(x - target)`: `d^2 / (2 * beta)` below "
                   "`beta`, and `d - beta / 2` beyond.");
    kind = Kind::None;
    schema.attr("beta", beta, "Where the parabola ends").atLeast(0);
    describeReduction(schema);
    schema.floats("x");
    schema.floats("target").likeFirst();
  }

  Tensor build(Tensor x, Tensor target) const {
    return combined(smoothAbs(x - target, beta));
  }
};

struct SoftMargin : Reduced {
  void describe(Schema &schema) {
    schema.summary("`log(1 + exp(-target * x))`.");
    describeReduction(schema);
    schema.floats("x");
    schema.floats("target").likeFirst();
  }

  Tensor build(Tensor x, Tensor target) const {
    return combined(softplus(-(target * x)));
  }
};

struct SparseCrossEntropy {
  bool givesGradient = false;

  void describe(Schema &schema) {
    schema.summary("The mean, over the rows, of the cross entropy of their "
                   "softmax with their labels.");
    schema.attr("is_grad", givesGradient,
                "Whether to give that mean's gradient instead");
    schema.floats("logits").rank(2);
    schema.integers("labels");
  }

  Tensor build(Tensor logits, Tensor labels) const {
    labels = checkRange(withShape(labels, {logits.dim(0)}, "labels"), 0,
                        logits.dim(1), "'labels'");
    if (givesGradient)
      return (softmax(logits, 1) -
              cast(oneHot(labels, logits.dim(1)), logits.element())) /
             logits.dim(0);
    return -reshape(mean(takeInBatch(logSoftmax(logits, 1), labels), 0), {});
  }
};
} // namespace

void mindspore::populateLossOps(OperatorTable &table) {
  table.add<BinaryCrossEntropy>("BinaryCrossEntropy");
  table.add<Simple<halfSquares, "floats x", "Half the sum of the squares.">>(
      "L2Loss");
  table.add<NegativeLogLikelihood>("NLLLoss");
  table.add<Simple<
      sigmoidCrossEntropy, "floats logits, floats targets",
      "For each element, the cross entropy of its sigmoid with its target.">>(
      "SigmoidCrossEntropyWithLogits");
  table.add<SmoothL1>("SmoothL1Loss");
  table.add<SoftMargin>("SoftMarginLoss");
  table.add<Simple<softmaxCrossEntropy, "floats logits, floats probabilities",
                   "For each row, the cross entropy of its softmax with "
                   "`probabilities`; and the softmax minus those.">>(
      "SoftmaxCrossEntropyWithLogits");
  table.add<SparseCrossEntropy>("SparseSoftmaxCrossEntropyWithLogits");
}
