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
  geometry.rows.add(output.front(), strides.front());
  for (auto [size, stride, step, taps, dilation] :
       llvm::zip(llvm::drop_begin(output), llvm::drop_begin(strides),
                 op.getStrides(), op.getWindow(), op.getDilations())) {
    geometry.rows.add(size, stride * step);
    geometry.depth.add(taps, stride * dilation);
  }
  // Without groups or dilation, a row of the window is one run.
  geometry.depth.merge(channels, 1);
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
