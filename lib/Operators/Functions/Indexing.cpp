//===- Indexing.cpp - Choosing elements by their positions ----------------===//

#include "graft/Operators/Functions.h"

#include <cmath>

using namespace graft;

Tensor graft::ravel(ArrayRef<Tensor> coordinates, const Shape &shape) {
  Tensor position = integer(0);
  for (auto [index, size] : llvm::zip_equal(coordinates, shape))
    position = position * size + clamp(asIndex(index), 0, size - 1);
  return position;
}

Tensor graft::unravel(Tensor positions, const Shape &shape) {
  Tensors columns;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    Tensor outer = positions / shape.from(axis + 1).numElements();
    columns.push_back(axis == 0 ? outer : truncatedRemainder(outer, size));
  }
  return stack(columns, -1);
}

Tensor graft::takeAlongAxis(Tensor x, Tensor indices, int64_t axis) {
  axis = x.axis(axis);
  Shape shape = x.shape(), strides = shape.strides();
  shape[axis] = indices.dim(axis);
  Tensor position =
      broadcastTo(clamp(asIndex(indices), 0, x.dim(axis) - 1), shape) *
      strides[axis];
  for (int64_t other : otherAxes(axis, x.rank()))
    position = position + coordinate(shape, other) * strides[other];
  return gather(flatten(x), position, 0);
}

Tensor graft::takeInBatch(Tensor x, Tensor indices) {
  indices = conform(indices, 0, x.dim(0));
  return gather(
      mergeAxes(x, 0, 2),
      ravel({coordinate(indices.shape(), 0), indices}, x.shape().slice(0, 2)),
      0);
}

Tensor graft::oneHot(Tensor indices, Dim depth) {
  return equal(expandDims(asIndex(indices), -1), iota(depth));
}

static double identityOf(Reduction reduction, ElementType element) {
  if (reduction == Reduction::Sum || reduction == Reduction::Product)
    return reduction == Reduction::Product;
  if (reduction == Reduction::Min)
    return HUGE_VAL;
  return element == ElementType::Bool ? 0 : -HUGE_VAL;
}

/// Along axis 0.
static Tensor accumulate(Reduction reduction, Tensor terms) {
  Tensor identity = full({terms.element(), terms.shape().from(1)},
                         identityOf(reduction, terms.element()));
  return scan(identity, terms, /*reverse=*/false,
              [&](ArrayRef<Tensor> sum, ArrayRef<Tensor> term) {
                Tensor next = combine(reduction, sum[0], term[0]);
                return ScanResult{{next}, {next}};
              })
      .outputs[0];
}

/// A step costs as much for one element as for some vectors. So long lines are
/// cut into pieces that advance side by side, and each then takes in the pieces
/// before it.
static Tensor accumulateInPieces(Reduction reduction, Tensor terms,
                                 int64_t pieces) {
  Dim size = terms.dim(0), length = largerOf(ceilDiv(size, pieces), 1);
  Tensor padded = splitAxis(cropOrPad(terms, 0, 0, length * pieces - size), 0,
                            {pieces, length});
  Tensor within = accumulate(reduction, swapAxes(padded, 0, 1));
  Tensor totals = accumulate(reduction, sliceAt(within, 0, length - 1));
  Tensor identity = full({terms.element(), Shape{1} | terms.shape().from(1)},
                         identityOf(reduction, terms.element()));
  Tensor before = concat({identity, slice(totals, 0, 0, pieces - 1)}, 0);
  return slice(
      mergeAxes(swapAxes(combine(reduction, before, within), 0, 1), 0, 2), 0, 0,
      size);
}

/// Along the last axis. Only a few rows are transposed at a time, so that they
/// stay in the cache.
static Tensor accumulateRows(Reduction reduction, Tensor x, int64_t groupSize) {
  Dim count = x.shape().dropBack().numElements(),
      groups = ceilDiv(count, groupSize);
  Tensor rows = cropOrPad(mergeAxes(x, 0, x.rank() - 1), 0, 0,
                          groups * groupSize - count);
  Tensor done =
      scan({}, splitAxis(rows, 0, {groups, groupSize}), /*reverse=*/false,
           [&](ArrayRef<Tensor>, ArrayRef<Tensor> group) {
             return ScanResult{
                 {},
                 {swapLastAxes(accumulate(reduction, swapLastAxes(group[0])))}};
           })
          .outputs[0];
  return reshape(slice(mergeAxes(done, 0, 2), 0, 0, count), x.shape());
}

Tensor graft::cumulative(Reduction reduction, Tensor x, int64_t axis) {
  constexpr int64_t sideBySide = 16, longSize = 256;
  axis = x.axis(axis);
  bool isLong = x.dim(axis).estimate() >= longSize;
  int64_t lines =
      x.shape().pick(otherAxes(axis, x.rank())).numElements().estimate();
  if (isLong && lines > 2 * sideBySide && axis == x.rank() - 1)
    return cast(accumulateRows(reduction, widen(x), sideBySide), x.element());
  Tensor terms = moveAxis(widen(x), axis, 0);
  Tensor done = isLong && lines < sideBySide
                    ? accumulateInPieces(reduction, terms, sideBySide)
                    : accumulate(reduction, terms);
  return cast(moveAxis(done, 0, axis), x.element());
}

Tensor graft::countTrue(Tensor mask, int64_t axis) {
  return reduce(Reduction::Sum, asIndex(cast(mask, ElementType::Bool)), axis);
}
