//===- Boxes.cpp - The geometry of bounding boxes -------------------------===//

#include "graft/Operators/Functions.h"

using namespace graft;

static Tensors halvesOf(Tensor boxes) {
  require(boxes.rank() >= 1 && assumeEqual(boxes.dim(-1), 4),
          "a box must have 4 numbers on the last axis, but got {0}",
          boxes.spec());
  return splitEvenly(conform(boxes, -1, 4), -1, 2);
}

Boxes Boxes::ofCorners(Tensor corners) {
  Tensors halves = halvesOf(corners);
  return {halves[0], halves[1]};
}

Boxes Boxes::ofCentres(Tensor centres) {
  Tensors halves = halvesOf(centres);
  return around(halves[0], halves[1]);
}

Boxes Boxes::decode(Tensor offsets) const {
  Tensors halves = halvesOf(offsets);
  return around(centre() + halves[0] * size(), exp(halves[1]) * size());
}

Tensor Boxes::encode(const Boxes &target) const {
  return concat(
      {(target.centre() - centre()) / size(), log(target.size() / size())}, -1);
}

static Tensor areaOf(Tensor size) {
  size = maximum(size, 0);
  return sliceAt(size, -1, 0) * sliceAt(size, -1, 1);
}

Tensor Boxes::area() const { return areaOf(size()); }

Tensor graft::sharedArea(const Boxes &lhs, const Boxes &rhs) {
  return areaOf(minimum(lhs.high, rhs.high) - maximum(lhs.low, rhs.low));
}

Tensor graft::intersectionOverUnion(const Boxes &lhs, const Boxes &rhs) {
  Tensor shared = sharedArea(lhs, rhs);
  return where(shared > 0, shared / (lhs.area() + rhs.area() - shared), 0);
}

Tensor graft::suppressOverlaps(const Boxes &boxes,
                               std::optional<Tensor> classes, Tensor counts,
                               Operand limit, Dim most,
                               std::optional<Tensor> enough) {
  const auto *given = std::get_if<Tensor>(&limit);
  Shape each = boxes.low.shape().dropBack();
  return runAlgorithm("suppress",
                      {cast(stopGradient(boxes.asCorners()), ElementType::F64),
                       classes ? asIndex(stopGradient(*classes))
                               : full({ElementType::I64, each}, 0),
                       counts, sizesAsVector(each | Shape{most}),
                       given
                           ? cast(stopGradient(*given), ElementType::F64)
                           : scalar(std::get<double>(limit), ElementType::F64),
                       enough ? asIndex(stopGradient(*enough))
                              : sizeAs(most, ElementType::I64)},
                      {{ElementType::I64, {each[0], most}}})[0];
}
