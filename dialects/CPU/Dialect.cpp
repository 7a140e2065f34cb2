//===- Dialect.cpp - The cpu dialect --------------------------------------===//

#include "CPU/Ops.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using graft::prim::parseSize; // NOLINT(misc-unused-using-decls)
using graft::prim::printSize; // NOLINT(misc-unused-using-decls)
using graft::prim::shapeOf;

#include "CPU/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "CPU/Ops.cpp.inc"

void CPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "CPU/Ops.cpp.inc"
      >();
}

static LogicalResult checkPacked(Operation *op, const Shape &packed, Dim batch,
                                 Dim depth, Dim columns) {
  ElementType element = prim::specOf(op->getResult(0)).element,
              stored = prim::specOf(op->getOperand(1)).element;
  if (stored != element &&
      (stored != ElementType::F16 || element != ElementType::F32))
    return op->emitOpError(formatv("cannot multiply {0} by packed {1}",
                                   traits(element).name, traits(stored).name));
  if (packed.rank() == 4 && packed[3].isFixed() && packed[3].value() > 0 &&
      packed.dropBack() == Shape{batch, ceilDiv(columns, packed[3]), depth})
    return success();
  return op->emitOpError(formatv(
      "must have {0} packed matrices of {1} by {2}, but got the shape {3}",
      batch, depth, columns, packed));
}

LogicalResult PackedMatMulOp::verify() {
  Shape lhs = shapeOf(getLhs()), result = shapeOf(getResult());
  if (lhs.rank() != 3 || result.rank() != 3 ||
      lhs.dropBack() != result.dropBack()) // (C1)
    return emitOpError(
        formatv("cannot turn the shape {0} into {1}", lhs, result));
  return checkPacked(*this, shapeOf(getRhs()), lhs[0], lhs[2],
                     result[2]); // (C2)
}

LogicalResult PackedConvOp::verify() {
  Shape input = shapeOf(getInput()), filter = shapeOf(getFilter()),
        result = shapeOf(getResult());
  size_t spaceRank = getWindow().size();
  bool fits =
      llvm::all_equal({spaceRank, getStrides().size(), getDilations().size(),
                       getLow().size(), getHigh().size(), input.size() - 2,
                       result.size() - 2}) &&
      input.front() == result.front() && !filter.empty() &&
      divideExactly(input.back(), filter.front()) &&
      divideExactly(result.back(), filter.front());
  for (size_t axis = 0; fits && axis < spaceRank; ++axis) {
    Dim room = getLow()[axis] + input[axis + 1] + getHigh()[axis] - 1 -
               (getWindow()[axis] - 1) * getDilations()[axis];
    fits = !provablyLess(room, 0) && getStrides()[axis] > 0 &&
           result[axis + 1] == floorDiv(room, getStrides()[axis]) + 1;
  }
  if (!fits) // (C1)
    return emitOpError(
        formatv("cannot turn the shape {0} into {1}", input, result));
  Dim groups = filter.front();
  return checkPacked(*this, filter, groups,
                     llvm::product_of(getWindow()) *
                         floorDiv(input.back(), groups),
                     floorDiv(result.back(), groups)); // (C2)
}

LogicalResult StridedMatMulOp::verify() {
  Shape sizes(getSizes()), lhs = shapeOf(getLhs()),
                           result = shapeOf(getResult());
  int64_t outerRank = int64_t(getBatchRank()) + getRowRank();
  bool fits = sizes.size() == getStrides().size() && sizes.rank() > outerRank;
  Dim last = 0;
  for (auto [size, stride] : llvm::zip(sizes, getStrides())) {
    fits &= !provablyLess(size, 1) && !provablyLess(stride, 0);
    last = last + (size - 1) * stride;
  }
  if (!fits ||
      (sizes.isFixed() && provablyAtMost(lhs.numElements(), last))) // (C1)
    return emitOpError(formatv(
        "cannot view the shape {0} with the sizes {1} and the strides {2}", lhs,
        sizes, Shape(getStrides())));
  Dim batch = sizes.slice(0, getBatchRank()).numElements(),
      rows = sizes.slice(getBatchRank(), outerRank).numElements();
  if (result.rank() != 3 || result[0] != batch || result[1] != rows) // (C2)
    return emitOpError(
        formatv("must give {0} matrices of {1} rows, but got the shape {2}",
                batch, rows, result));
  return checkPacked(*this, shapeOf(getRhs()), batch,
                     sizes.from(outerRank).numElements(), result[2]);
}

bool cpu::isMatrix(Attribute attribute) {
  auto matrix = dyn_cast<DenseFPElementsAttr>(attribute);
  return matrix && matrix.getElementType().isF64() &&
         matrix.getType().getRank() == 2 && !matrix.empty();
}

/// `axis` is the side of the matrices that the points lie on.
template <typename Op>
static LogicalResult checkTiles(Op op, const Shape &images, const Shape &tiles,
                                unsigned axis) {
  int64_t points = op.getVertical().getType().getDimSize(axis) *
                   op.getHorizontal().getType().getDimSize(axis);
  if (images.rank() == 4 && tiles.rank() == 5 && images[3].isFixed() &&
      tiles.pick({0, 3, 4}) == Shape{images[0], points, images[3]})
    return success();
  return op.emitOpError(
      formatv("cannot relate images of the shape {0} to tiles of {1} points in "
              "the shape {2}",
              images, points, tiles));
}

LogicalResult SplitTilesOp::verify() {
  if (getSteps().size() != 2 || getLow().size() != 2 ||
      *llvm::min_element(getSteps()) < 1) // (C2)
    return emitOpError("must have two positive steps, and two entries in low");
  return checkTiles(*this, shapeOf(getInput()), shapeOf(*this), 0); // (C1)
}

LogicalResult JoinTilesOp::verify() {
  Shape images = shapeOf(*this), tiles = shapeOf(getInput());
  if (failed(checkTiles(*this, images, tiles, 1))) // (C1)
    return failure();
  Shape needed{ceilDiv(images[1], getVertical().getType().getDimSize(0)),
               ceilDiv(images[2], getHorizontal().getType().getDimSize(0))};
  if (tiles.slice(1, 3) != needed) // (C2)
    return emitOpError(
        formatv("needs {0} tiles, but got {1}", needed, tiles.slice(1, 3)));
  return success();
}

LogicalResult ScratchOp::verify() {
  Shape shape = shapeOf(*this);
  if (shape.rank() != 2) // (C1)
    return emitOpError(
        formatv("must be a matrix, but got the shape {0}", shape));
  return success();
}
