//===- Scatter.cpp - The schedule for a scatter ---------------------------===//
//
// Any two updates may meet, so a task takes all indices in order, and tasks
// divide only the other axes among them.
//
//===----------------------------------------------------------------------===//

#include "ElementEmitter.h"

#include "Tiling.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

void ElementEmitter::emitScatter(prim::ScatterAddOp op, int64_t width) {
  ArrayRef<int64_t> sizes = sizesOf(op);
  int64_t outer = llvm::product_of(sizes.take_front(op.getAxis())),
          rows = sizes[op.getAxis()],
          inner = llvm::product_of(sizes.drop_front(op.getAxis() + 1)),
          count = llvm::product_of(sizesOf(op.getIndices()));
  if (outer * rows * inner == 0)
    return;
  width = std::min(width, inner);
  Arithmetic math = arithmetic(op);

  auto emitColumns = [&](const Index &slab, const Index &firstColumn,
                         int64_t columns) {
    auto offsetOf = [&](const Index &row, int64_t rowCount) {
      return (slab * rowCount + row) * inner + firstColumn +
             Index::lane(columns);
    };
    builder.loop(rows, [&](const Index &row) {
      emitStore(op.getInput(), offsetOf(row, rows), columns,
                offsetOf(row, rows));
    });
    builder.loop(count, [&](const Index &position) {
      Index target = offsetOf(indexAt(op.getIndices(), position, rows), rows);
      Value update = scoped(columns, [&] {
        return at(op.getUpdates(), offsetOf(position, count));
      });
      Value sum = math.binary(prim::BinaryKind::Add,
                              math.fromStorage(builder.load(
                                  resultBuffers.front(), target, columns)),
                              update);
      builder.store(math.toStorage(sum), resultBuffers.front(), target);
    });
  };

  int64_t block =
              llvm::divideCeilSigned(operationsPerTask, (rows + count) * width),
          vectors = llvm::divideCeilSigned(inner, width);
  builder.addTasks(
      {llvm::divideCeilSigned(outer, block), vectors},
      [&](ArrayRef<Index> task) {
        builder.loopOverBlock(task[0], block, outer, [&](const Index &slab) {
          builder.split(
              task[1], inner / width, vectors,
              [&](const Index &vector) {
                emitColumns(slab, vector * width, width);
              },
              [&](const Index &) {
                emitColumns(slab, inner - inner % width, inner % width);
              });
        });
      });
}
