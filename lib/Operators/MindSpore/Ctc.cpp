//===- Ctc.cpp - MindSpore's connectionist temporal classification --------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mindspore;

/// Checks a vector with an entry from 0 to `most` for each sample.
static Tensor checkedLengths(Tensor lengths, Dim batch, Dim most,
                             StringRef name) {
  return checkRange(withShape(lengths, {batch}, name), 0, most + 1,
                    quote(name));
}

namespace {
/// TensorFlow's form.
struct SparseCtc {
  bool collapses = false;
  bool mergesRepeats = true;
  bool skipsLong = false;

  void describe(Schema &schema) {
    schema.summary(
        "For `logits[time, batch, classes]`, whose last class is the blank: "
        "each sample's loss, and its gradient. `label_indices` has the sample "
        "and the position of each of `label_values`.");
    schema.attr("preprocess_collapse_repeated", collapses,
                "Whether equal neighbours among the labels become one");
    schema.attr("ctc_merge_repeated", mergesRepeats,
                "Whether a label may last several steps");
    schema.attr("ignore_longer_outputs_than_inputs", skipsLong,
                "Whether a sample with more labels than steps costs 0, instead "
                "of failing the call");
    schema.placement(Placement::PartlyInRuntime);
    schema.floats("logits").rank(3);
    schema.integers("label_indices").rank(2);
    schema.integers("label_values").rank(1);
    schema.integers("sequence_length");
  }

  /// `[batch, labels]`, cut at `most`, and how many each sample has.
  std::pair<Tensor, Tensor> densify(Tensor indices, Tensor values, Dim batch,
                                    Dim most) const {
    Dim count = values.dim(0);
    Tensor counts = full({ElementType::I64, {batch}}, 0);
    if (count == 0)
      return {full({ElementType::I64, {batch, 1}}, 0), counts};
    Tensor samples = checkRange(sliceAt(indices, 1, 0), 0, batch,
                                "the samples in 'label_indices'");
    Tensor order = argSort(samples * count +
                               checkRange(sliceAt(indices, 1, 1), 0, count,
                                          "the positions in 'label_indices'"),
                           0, Order::Ascending, count);
    samples = gather(samples, order, 0);
    values = gather(values, order, 0);

    Tensor before = iota(count) - 1,
           stays = full({ElementType::Bool, {count}}, 1);
    if (collapses)
      stays = (before < 0) | notEqual(samples, gather(samples, before, 0)) |
              notEqual(values, gather(values, before, 0));
    counts = scatter(Reduction::Sum, counts, samples, asIndex(stays), 0);
    Tensor starts = cumulative(Reduction::Sum, counts, 0) - counts;
    Tensor positions = cumulative(Reduction::Sum, asIndex(stays), 0) - 1 -
                       gather(starts, samples, 0);

    // The work grows with the longest labels, not with all of them.
    Dim longest = measure(clamp(reduceAway(Reduction::Max, counts, 0), 0, most),
                          smallerOf(count, most));
    Shape shape{batch, longest + 1};
    return {
        reshape(overwrite(full({ElementType::I64, {shape.numElements()}}, 0),
                          ravel({samples, positions}, shape), values, 0),
                shape),
        counts};
  }

  Datum build(Tensor logits, Tensor indices, Tensor values,
              Tensor steps) const {
    Dim time = logits.dim(0), batch = logits.dim(1), blank = logits.dim(2) - 1;
    steps = checkedLengths(steps, batch, time, "sequence_length");
    indices =
        stopGradient(withShape(indices, {values.dim(0), 2}, "label_indices"));
    auto [labels, counts] = densify(
        indices, checkRange(stopGradient(values), 0, blank, "'label_values'"),
        batch, time);
    Tensor fits = counts <= steps;
    if (!skipsLong)
      check(fits, "a sample has more labels than steps");
    auto [loss, gradient] = differentiate(
        logits, {batch}, [&, &labels = labels, &counts = counts](Tensor x) {
          return where(fits,
                       alignLabels(logSoftmax(x, 2), labels, steps, counts,
                                   blank, mergesRepeats)
                           .loss,
                       0);
        });
    return tupleOf({withGradient(loss, logits,
                                 [&slope = gradient](Tensor dy, Tensor) {
                                   return slope * expandDims(dy, 1);
                                 }),
                    gradient});
  }
};

/// PyTorch's form.
struct DenseCtc {
  int64_t blank = 0;
  bool isUnreduced = true;
  bool zerosInfinity = false;

  void describeAlignment(Schema &schema) {
    schema.attr("blank", blank, "The class that stands for no label")
        .atLeast(0);
    schema.choice("reduction", isUnreduced, "How the losses are combined",
                  {{"none", true}});
    schema.attr("zero_infinity", zerosInfinity,
                "Whether labels that cannot fit cost 0 instead of infinity");
    schema.floats("log_probs").rank(3);
    schema.integers("targets").rank(2);
    declareInputs(schema, "integers input_lengths, integers target_lengths");
  }

  /// Checks the inputs, and gives the alignment as a function of the first.
  auto aligner(Tensor x, Tensor targets, Tensor steps, Tensor counts) const {
    require(!provablyAtMost(x.dim(2), blank),
            "'blank' must be one of the classes of {0}, but got {1}", x.spec(),
            blank);
    targets = withShape(targets, {x.dim(1), targets.dim(1)}, "targets");
    steps = checkedLengths(steps, x.dim(1), x.dim(0), "input_lengths");
    counts = checkedLengths(counts, x.dim(1), targets.dim(1), "target_lengths");
    targets = checkRange(
        where(iota(targets.dim(1)) < expandDims(counts, 1), targets, 0), 0,
        x.dim(2), "'targets'");
    return [=, this](Tensor logarithms) {
      return alignLabels(logarithms, targets, steps, counts, blank);
    };
  }
};

struct DenseCtcLoss : DenseCtc {
  void describe(Schema &schema) {
    schema.summary("For `log_probs[time, batch, classes]`: each sample's loss, "
                   "and the forward table `[batch, time, 2 * labels + 1]`.");
    describeAlignment(schema);
  }

  Datum build(Tensor x, Tensor targets, Tensor steps, Tensor counts) const {
    auto [loss, forward] = aligner(x, targets, steps, counts)(x);
    return tupleOf(
        {zerosInfinity ? where(equal(loss, HUGE_VAL), 0, loss) : loss,
         swapAxes(forward, 0, 1)});
  }
};

struct DenseCtcGradient : DenseCtc {
  void describe(Schema &schema) {
    schema.summary("`dloss` times the gradient of `CTCLossV2` for the logits "
                   "from which `LogSoftmax` made `log_probs`. It computes "
                   "`loss` and `log_alpha` again.");
    schema.floats("dloss");
    describeAlignment(schema);
    schema.input({"loss", "log_alpha"});
  }

  Tensor build(Tensor dy, Tensor x, Tensor targets, Tensor steps, Tensor counts,
               Tensor, Tensor) const {
    auto align = aligner(x, targets, steps, counts);
    auto [loss, gradient] =
        differentiate(x, {x.dim(1)}, [&](Tensor logarithms) {
          return align(logarithms).loss;
        });
    Tensor isWithin = expandDims(iota(x.dim(0)), 1) < asIndex(steps),
           fits = notEqual(loss, HUGE_VAL);
    Tensor factor = where(fits, withShape(dy, {x.dim(1)}, "dloss"),
                          zerosInfinity ? 0 : NAN);
    return where(expandDims(isWithin, 2),
                 expandDims(factor, 1) * (exp(x) + gradient), 0);
  }
};
} // namespace

void mindspore::populateCtcOps(OperatorTable &table) {
  table.add<SparseCtc>("CTCLoss");
  table.add<DenseCtcLoss>("CTCLossV2");
  table.add<DenseCtcGradient>("CTCLossV2Grad");
}
