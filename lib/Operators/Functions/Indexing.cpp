//===- Indexing.cpp - Choosing elements by their positions ----------------===//

#include "graft/Operators/Functions.h"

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

Tensor graft::overwrite(Tensor x, Tensor indices, Tensor updates) {
  Dim count = indices.shape().numElements();
  Shape expected = indices.shape() | x.shape().from(1);
  require(conform(updates, expected).shape() == expected,
          "the new values must have shape {0}, but have type {1}", expected,
          updates.spec());
  if (count == 0)
    return x;
  Tensor writers =
      scatter(Reduction::Max, full({ElementType::I64, {x.dim(0)}}, -1),
              flatten(indices), iota(count), 0);
  return where(
      broadcastAlong(writers >= 0, x.shape(), 0),
      gather(reshape(updates, Shape{count} | x.shape().from(1)), writers, 0),
      x);
}

Tensor graft::oneHot(Tensor indices, Dim depth) {
  return equal(expandDims(asIndex(indices), -1), iota(depth));
}

Tensor graft::cumulativeSum(Tensor x, int64_t axis) {
  Tensor terms = moveAxis(widen(x), axis, 0);
  ScanResult sums =
      scan(full({terms.element(), terms.shape().from(1)}, 0), terms,
           /*reverse=*/false, [](ArrayRef<Tensor> sum, ArrayRef<Tensor> term) {
             Tensor next = sum[0] + term[0];
             return ScanResult{{next}, {next}};
           });
  return cast(moveAxis(sums.outputs[0], 0, axis), x.element());
}

Tensor graft::countTrue(Tensor mask, int64_t axis) {
  return reduce(Reduction::Sum, asIndex(cast(mask, ElementType::Bool)), axis);
}
