//===- Scatter.cpp - The schedule for a scatter ---------------------------===//
//
// Any two updates may meet, so a task takes all indices in order, and tasks
// divide only the other axes among them.
//
//===----------------------------------------------------------------------===//

#include "ElementEmitter.h"

#include "Tiling.h"
#include "graft/Transforms/Launches.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

void ElementEmitter::emitScatter(prim::ScatterOp op, int64_t width) {
  Shape sizes = prim::shapeOf(op);
  Dim outer = sizes.slice(0, op.getAxis()).numElements(),
      rows = sizes[op.getAxis()],
      inner = sizes.from(op.getAxis() + 1).numElements(),
      count = prim::shapeOf(op.getIndices()).numElements();
  if (sizes.numElements() == 0)
    return;
  // Some launches of a kernel work in place, and those need no copy of the
  // input.
  auto addressOf = [&](const Buffer &buffer) {
    return memref::ExtractAlignedPointerAsIndexOp::create(builder,
                                                          buffer.memref);
  };
  Value input = storageOf(op.getInput());
  Value needsCopy =
      isa<BlockArgument>(input)
          ? Value(arith::CmpIOp::create(builder, arith::CmpIPredicate::ne,
                                        addressOf(bufferOf(input)),
                                        addressOf(resultBuffers.front())))
          : arith::ConstantIntOp::create(builder, 1, 1);
  Arithmetic math = arithmetic(op);

  auto emitColumns = [&](const Index &slab, const Index &column,
                         int64_t columns) {
    auto offsetOf = [&](const Index &row, Dim rowCount) {
      return (slab * rowCount + row) * inner + column;
    };
    auto copy = scf::IfOp::create(builder, needsCopy);
    builder.setInsertionPointToStart(copy.thenBlock());
    builder.loop(rows, [&](const Index &row) {
      emitStore(op.getInput(), offsetOf(row, rows), columns,
                offsetOf(row, rows));
    });
    builder.setInsertionPointAfter(copy);
    builder.loop(count, [&](const Index &position) {
      Index target = offsetOf(indexAt(op.getIndices(), position, rows), rows);
      Value update = scoped(columns, [&] {
        return at(op.getUpdates(), offsetOf(position, count));
      });
      Value combined = math.binary(op.getKind(),
                                   math.fromStorage(builder.load(
                                       resultBuffers.front(), target, columns)),
                                   update);
      builder.store(math.toStorage(combined), resultBuffers.front(), target);
    });
  };

  int64_t block = llvm::divideCeilSigned(operationsPerTask,
                                         (rows + count).estimate() *
                                             std::min(width, inner.estimate()));
  builder.addTasks(
      {ceilDiv(outer, block), ceilDiv(inner, width)},
      [&](ArrayRef<Index> task) {
        builder.loopOverBlock(task[0], block, outer, [&](const Index &slab) {
          builder.visitVector(task[1], inner, width,
                              [&](const Index &column, int64_t columns) {
                                emitColumns(slab, column, columns);
                              });
        });
      });
}
