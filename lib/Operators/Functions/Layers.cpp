//===- Layers.cpp - Linear layers, convolution and pooling ----------------===//

#include "graft/Operators/Functions.h"

using namespace graft;

Tensor graft::swapLastAxes(Tensor x) {
  return transpose(x, moveAxis(x.rank(), x.axis(-1), x.axis(-2)));
}

Tensor graft::linear(Tensor x, Tensor weight) {
  Shape leading = x.shape().slice(0, x.axis(-1));
  Tensor rows = reshape(x, {leading.numElements(), x.dim(-1)});
  return reshape(matmul(rows, swapLastAxes(weight)),
                 leading | Shape{weight.dim(0)});
}

Tensor graft::convolve(Tensor input, Tensor filter, Layout layout,
                       const Window &window, ArrayRef<int64_t> dilations,
                       int64_t groups) {
  int64_t rank = input.rank();
  Ints toChannelsLast = moveAxis(rank, channelAxis(layout, rank), rank - 1);
  Tensor featuresLast =
      transpose(transpose(filter, toChannelsLast), moveAxis(rank, 0, rank - 1));
  Tensor result = convolveChannelsLast(transpose(input, toChannelsLast),
                                       featuresLast, window, dilations, groups);
  return transpose(result, inverse(toChannelsLast));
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

Shape graft::completeSizes(const PartialShape &sizes, Dim count) {
  require(llvm::count(sizes, std::nullopt) <= 1,
          "only one size can be inferred, but {0} are left open",
          llvm::count(sizes, std::nullopt));
  Dim known = 1;
  for (std::optional<Dim> size : sizes)
    known = known * size.value_or(1);
  Shape shape;
  for (std::optional<Dim> size : sizes) {
    require(size || known != 0, "no size can be inferred beside a size of 0");
    shape.push_back(size ? *size : floorDiv(count, known));
  }
  return shape;
}
