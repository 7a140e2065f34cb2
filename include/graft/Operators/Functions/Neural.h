//===- Neural.h - Layers of neural networks -------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_NEURAL_H
#define GRAFT_OPERATORS_FUNCTIONS_NEURAL_H

#include "graft/Operators/ControlFlow.h"

namespace graft {

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

/// Its slope at 0 is 0.
Tensor relu(Tensor x);
Tensor leakyRelu(Tensor x, Operand slope);
Tensor elu(Tensor x, double alpha);
Tensor selu(Tensor x);
/// The exact form, with `erf`.
Tensor gelu(Tensor x);
/// The form with `tanh`.
Tensor approximateGelu(Tensor x);
/// `clamp(x + 3, 0, 6) / 6`.
Tensor hardSigmoid(Tensor x);
Tensor sigmoid(Tensor x);
Tensor softplus(Tensor x);
Tensor softsign(Tensor x);
/// A parabola up to `knee`, and beyond it a line of slope 1.
Tensor smoothAbs(Tensor x, double knee);

//===----------------------------------------------------------------------===//
// Normalization
//===----------------------------------------------------------------------===//

/// The reduced axes remain, with size 1.
Tensor mean(Tensor x, ArrayRef<int64_t> axes);

/// Repeats a vector with an entry for each position on `axis` until it has the
/// shape of `like`.
Tensor alongAxis(Tensor vector, Tensor like, int64_t axis);

/// Where `mask` is false, the result is 0 and `x` takes no part.
Tensor softmax(Tensor x, int64_t axis,
               std::optional<Tensor> mask = std::nullopt);

Tensor logSoftmax(Tensor x, int64_t axis);

struct Standardized {
  Tensor values; ///< `(x - mean) / deviation`
  Tensor mean;
  Tensor variance;  ///< The biased one.
  Tensor deviation; ///< `sqrt(variance + epsilon)`
};
Standardized standardize(Tensor x, ArrayRef<int64_t> axes, double epsilon);

/// `(x - mean) * scale + offset`, with three vectors along `axis`.
Tensor rescale(Tensor x, int64_t axis, Tensor mean, Tensor scale,
               Tensor offset);

/// The `p`-norm along `axes`, which remain. At zero its gradient is zero.
Tensor norm(Tensor x, ArrayRef<int64_t> axes, double p);

/// `x / (offset + alpha * sum)^beta`, with the sum of the squares within
/// `radius` along axis 1.
Tensor normalizeLocalResponse(Tensor x, int64_t radius, double offset,
                              double alpha, double beta);

//===----------------------------------------------------------------------===//
// Layers
//===----------------------------------------------------------------------===//

/// `x[..., inputs]` times the transpose of `weight[outputs, inputs]`.
Tensor linear(Tensor x, Tensor weight);

/// Where the channels are among the axes of an image: after the batch, or last.
enum class Layout : uint8_t { ChannelsFirst, ChannelsLast };

inline int64_t channelAxis(Layout layout, int64_t rank) {
  return layout == Layout::ChannelsFirst ? 1 : rank - 1;
}
inline int64_t firstSpaceAxis(Layout layout) {
  return layout == Layout::ChannelsFirst ? 2 : 1;
}

/// `filter` is laid out as `input` is, with features in place of the batch.
Tensor convolve(Tensor input, Tensor filter, Layout layout,
                const Window &window, ArrayRef<int64_t> dilations,
                int64_t groups);

/// The transpose of `convolveChannelsLast` by the same filter and window: from
/// its result's shape to an input with the sizes `space`.
Tensor convolveTransposed(Tensor x, Tensor filter, const Shape &space,
                          const Window &window, ArrayRef<int64_t> dilations,
                          int64_t groups);

/// The transpose of `convolve` by the same filter and window.
Tensor deconvolve(Tensor input, Tensor filter, Layout layout,
                  const Shape &space, const Window &window,
                  ArrayRef<int64_t> dilations, int64_t groups);

/// Averages under each window. Of the padding, only `countedLow` and
/// `countedHigh` add to the divisor.
Tensor averagePool(Tensor x, Layout layout, const Window &window,
                   const Shape &countedLow, const Shape &countedHigh);

//===----------------------------------------------------------------------===//
// Recurrent layers
//===----------------------------------------------------------------------===//

/// Gates are in cuDNN's order: input, forget, cell, output for an LSTM; reset,
/// update, new for a GRU. ONNX's GRU has update first, and resets the hidden
/// values before their product instead of after it.
enum class Cell : uint8_t { Relu, Tanh, Lstm, Gru, OnnxGru };

int64_t gateCount(Cell cell);

/// One layer in one direction.
struct RecurrentLayer {
  Cell cell;
  Tensor inputWeight;  ///< `[gates * size, inputs]`
  Tensor hiddenWeight; ///< `[gates * size, hidden]`
  Tensor inputBias;
  Tensor hiddenBias;
  bool reverse = false;
  /// For an LSTM: `[hidden, size]`, applied to each output.
  std::optional<Tensor> projection = std::nullopt;
  /// For an LSTM: applied to each new cell state.
  function_ref<Tensor(Tensor)> limitCell = nullptr;
  /// `[batch]`. Beyond its length a sequence gives zeros and keeps its state.
  std::optional<Tensor> lengths = std::nullopt;
};

/// Runs over `x[time, batch, inputs]`. The state is the hidden values, then an
/// LSTM's cells.
ScanResult recur(const RecurrentLayer &layer, Tensor x, ArrayRef<Tensor> state);

struct Alignments {
  /// For each sample, minus the logarithm of the probability of its labels, or
  /// infinity if they cannot fit in its steps.
  Tensor loss;
  /// `[time, batch, 2 * labels + 1]`: the logarithm of the probability of each
  /// label so far, and of the blanks around them.
  Tensor table;
};

/// Connectionist temporal classification. Takes `[time, batch, classes]`,
/// `[batch, labels]` and two of `[batch]`. Without `mergesRepeats`, each step
/// that is not blank is a label of its own.
Alignments alignLabels(Tensor logProbabilities, Tensor labels, Tensor steps,
                       Tensor labelCounts, Dim blank,
                       bool mergesRepeats = true);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_NEURAL_H
