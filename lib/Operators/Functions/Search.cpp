//===- Search.cpp - Results whose size depends on data --------------------===//

#include "graft/Operators/Functions.h"
#include "graft/Operators/Gradients.h"

using namespace graft;

static Tensor flatten(Tensor x) {
  return reshape(x, {x.shape().numElements()});
}

Tensor graft::truePositions(Tensor mask) {
  Dim size = mask.shape().numElements();
  Tensors found = runAlgorithm(
      "true_positions",
      {flatten(cast(mask, ElementType::Bool)), sizeAs(size, ElementType::I64)},
      {{ElementType::I64, {size}}, {ElementType::I64, {}}});
  return slice(found[0], 0, 0, measure(found[1], size));
}

Tensor graft::unravel(Tensor positions, const Shape &shape) {
  Tensors columns;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    Tensor outer = positions / sizeAs(shape.from(axis + 1).numElements(),
                                      positions.element());
    columns.push_back(reshape(
        axis == 0
            ? outer
            : truncatedRemainder(outer, sizeAs(size, positions.element())),
        positions.shape() | Shape{1}));
  }
  return concat(columns, -1);
}

Distinct graft::findDistinct(Tensor x) {
  Dim size = x.shape().numElements();
  bool holdsFloats = isFloat(x.element());
  TensorSpec positions{ElementType::I64, {size}};
  Tensors found = runAlgorithm(
      "distinct",
      {cast(stopGradient(flatten(x)),
            holdsFloats ? ElementType::F64 : ElementType::I64),
       sizeAs(size, ElementType::I64), scalar(holdsFloats, ElementType::Bool)},
      {positions,
       positions,
       {ElementType::I64, {}},
       {ElementType::I64, {2 * size}}});
  return {slice(found[0], 0, 0, measure(found[2], size)), found[1]};
}
