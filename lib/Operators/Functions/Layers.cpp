//===- Layers.cpp - Linear layers, convolution and pooling ----------------===//

#include "graft/Operators/Functions.h"

using namespace graft;

Tensor graft::linear(Tensor x, Tensor weight) {
  Shape leading = x.shape().slice(0, x.axis(-1));
  Tensor rows = reshape(x, {leading.numElements(), x.dim(-1)});
  return reshape(matmul(rows, swapLastAxes(weight)),
                 leading | Shape{weight.dim(0)});
}

static Tensor toChannelsLast(Tensor x, Layout layout) {
  return moveAxis(x, channelAxis(layout, x.rank()), -1);
}

static Tensor fromChannelsLast(Tensor x, Layout layout) {
  return moveAxis(x, -1, channelAxis(layout, x.rank()));
}

static Tensor toFeaturesLast(Tensor filter, Layout layout) {
  return moveAxis(toChannelsLast(filter, layout), 0, -1);
}

Tensor graft::convolve(Tensor input, Tensor filter, Layout layout,
                       const Window &window, ArrayRef<int64_t> dilations,
                       int64_t groups) {
  filter = toFeaturesLast(filter, layout);
  return fromChannelsLast(convolveChannelsLast(toChannelsLast(input, layout),
                                               filter, window, dilations,
                                               groups),
                          layout);
}

Tensor graft::deconvolve(Tensor input, Tensor filter, Layout layout,
                         const Shape &space, const Window &window,
                         ArrayRef<int64_t> dilations, int64_t groups) {
  filter = toFeaturesLast(filter, layout);
  return fromChannelsLast(convolveTransposed(toChannelsLast(input, layout),
                                             filter, space, window, dilations,
                                             groups),
                          layout);
}

Tensor graft::averagePool(Tensor x, Layout layout, const Window &window,
                          const Shape &countedLow, const Shape &countedHigh) {
  int64_t first = firstSpaceAxis(layout);
  Ints spaceAxes = axisRange(first, first + x.rank() - 2);
  Tensor sums = reduceWindow(Reduction::Sum, widen(x), window, first);
  if (countedLow == window.low && countedHigh == window.high)
    return cast(sums / static_cast<double>(
                           Shape::of(window.sizes).numElements().value()),
                x.element());

  // The divisors are the same sums, of ones in place of all that counts.
  Shape counted = x.shape().pick(spaceAxes);
  Window overCounted = window;
  for (int64_t axis = 0; axis < counted.rank(); ++axis) {
    counted[axis] = countedLow[axis] + counted[axis] + countedHigh[axis];
    overCounted.low[axis] = window.low[axis] - countedLow[axis];
    overCounted.high[axis] = window.high[axis] - countedHigh[axis];
  }
  // A window that covers nothing gives 0.
  Tensor counts =
      maximum(reduceWindow(Reduction::Sum, full({sums.element(), counted}, 1),
                           overCounted, 0),
              1);
  return cast(sums / broadcastAlong(counts, sums.shape(), spaceAxes),
              x.element());
}
