//===- Ctc.cpp - Connectionist temporal classification --------------------===//
//
// The forward recursion of Graves et al. (2006), in logarithms, over the labels
// with a blank before, between and after them.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

#include <cmath>

using namespace graft;

/// Stands for the logarithm of 0, which would make gradients NaN.
static constexpr double impossible = -1e30;

static Tensor logSumExp(ArrayRef<Tensor> terms) {
  Tensor greatest = terms.front();
  for (Tensor term : terms.drop_front())
    greatest = maximum(greatest, term);
  greatest = stopGradient(greatest);
  Tensor sum = exp(terms.front() - greatest);
  for (Tensor term : terms.drop_front())
    sum = sum + exp(term - greatest);
  return greatest + log(sum);
}

/// Each row moved to the right, with `value` coming in.
static Tensor shifted(Tensor rows, int64_t places, double value) {
  return slice(pad(rows, {0, places}, {0, 0}, value), 1, 0, rows.dim(1));
}

Alignments graft::alignLabels(Tensor logProbabilities, Tensor labels,
                              Tensor steps, Tensor labelCounts, Dim blank,
                              bool mergesRepeats) {
  Dim time = logProbabilities.dim(0), batch = logProbabilities.dim(1);
  Shape states{batch, 2 * labels.dim(1) + 1};
  Tensor state = coordinate(states, 1);
  Tensor spaced = pad(repeatEach(asIndex(labels), 1, 2), {0, 0}, {0, 1});
  Tensor isLabel = cast(truncatedRemainder(state, 2), ElementType::Bool),
         symbols = where(isLabel, spaced, blank);
  Tensor canSkip =
      mergesRepeats ? notEqual(symbols, shifted(symbols, 2, -1)) : isLabel;
  Tensor emissions = takeAlongAxis(logProbabilities, expandDims(symbols, 0), 2);
  Tensor lastStep = expandDims(asIndex(steps), 1);

  auto step = [&](ArrayRef<Tensor> previous, ArrayRef<Tensor> now) {
    Tensor paths = previous[0];
    Tensor next =
        logSumExp({mergesRepeats ? paths : where(isLabel, impossible, paths),
                   shifted(paths, 1, impossible),
                   where(canSkip, shifted(paths, 2, impossible), impossible)});
    next = where(now[1] < lastStep, maximum(next + now[0], impossible), paths);
    return ScanResult{{next}, {next}};
  };
  Tensor start =
      where(state, scalar(impossible, logProbabilities.element()), 0);
  ScanResult done =
      scan(start, {emissions, iota(time)}, /*reverse=*/false, step);
  Tensor paths = done.state[0], table = done.outputs[0];

  Tensor end = 2 * expandDims(asIndex(labelCounts), 1);
  Tensor total =
      logSumExp({takeAlongAxis(paths, end, 1),
                 where(end, takeAlongAxis(paths, end - 1, 1), impossible)});
  return {squeeze(where(total < impossible / 2, HUGE_VAL, -total), 1),
          where(table < impossible / 2, -HUGE_VAL, table)};
}
