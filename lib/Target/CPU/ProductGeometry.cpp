//===- ProductGeometry.cpp - Where a product's elements lie ---------------===//

#include "ProductGeometry.h"

#include "CPU/Ops.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using prim::shapeOf;

static void describe(PackedConvOp op, ProductGeometry &geometry) {
  Shape input = shapeOf(op.getInput()), output = shapeOf(op),
        strides = input.strides();
  Dim groups = shapeOf(op.getFilter()).front(),
      channels = floorDiv(input.back(), groups);
  geometry.resultBatchStride = geometry.columns =
      floorDiv(output.back(), groups);
  geometry.batch.add(groups, channels);
  bool isPadded =
      llvm::any_of(llvm::concat<const Dim>(op.getLow(), op.getHigh()),
                   [](Dim size) { return size != 0; });
  auto add =
      isPadded ? &ProductGeometry::Axes::add : &ProductGeometry::Axes::merge;
  geometry.rows.add(output.front(), strides.front());
  for (auto [axis, step, taps, dilation, low] : llvm::enumerate(
           op.getStrides(), op.getWindow(), op.getDilations(), op.getLow())) {
    (geometry.rows.*add)(output[axis + 1], strides[axis + 1] * step);
    if (isPadded || taps > 1)
      geometry.depth.add(taps, strides[axis + 1] * dilation);
    if (isPadded)
      geometry.borders.push_back({input[axis + 1], low, step, dilation});
  }
  // Without groups, dilation or padding, a row of the window is one run.
  (geometry.depth.*add)(channels, 1);
}

ProductGeometry::ProductGeometry(Operation *op) {
  Shape result = shapeOf(op->getResult(0));
  resultRowStride = columns = result.back();
  resultBatchStride = result.from(1).numElements();
  if (auto conv = dyn_cast<PackedConvOp>(op)) {
    describe(conv, *this);
  } else if (auto strided = dyn_cast<StridedMatMulOp>(op)) {
    for (auto [axis, size, stride] :
         llvm::enumerate(strided.getSizes(), strided.getStrides())) {
      Axes &outer = axis < strided.getBatchRank() ? batch : rows;
      (axis < strided.getBatchRank() + strided.getRowRank() ? outer : depth)
          .merge(size, stride);
    }
  } else {
    Shape lhs = shapeOf(op->getOperand(0));
    batch.add(lhs[0], lhs[1] * lhs[2]);
    rows.add(lhs[1], lhs[2]);
    depth.add(lhs[2], 1);
  }
}
