//===- LoopNest.cpp - The general schedule --------------------------------===//

#include "Schedules.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using prim::FusibleOpInterface;
using prim::shapeOf;

/// Adds the size of each trailing group of axes that `op` tells apart from the
/// axis before it.
static void addCuts(Operation *op, Shape &cuts) {
  Shape sizes = shapeOf(op->getResult(0));
  auto broadcast = dyn_cast<prim::BroadcastOp>(op);
  for (int64_t axis = 1; axis < sizes.rank(); ++axis)
    if (!broadcast || llvm::is_contained(broadcast.getAxes(), axis) !=
                          llvm::is_contained(broadcast.getAxes(), axis - 1))
      cuts.push_back(sizes.from(axis).numElements());
}

/// The fewest, longest loops over `total` neighbouring elements of `tensor`
/// that spare its producers from dividing at run time.
static Shape chooseLoops(Value tensor, Shape cuts, Dim total) {
  llvm::SetVector<Value> aligned;
  aligned.insert(tensor);
  for (size_t next = 0; next < aligned.size(); ++next) {
    auto op = aligned[next].getDefiningOp<FusibleOpInterface>();
    if (op && op.getOperandAccess() == prim::OperandAccess::Aligned)
      aligned.insert_range(op->getOperands());
    else if (op)
      addCuts(op, cuts);
  }

  // With names as large as this, a size sorts after each of its divisors.
  constexpr int64_t largeSize = 1 << 12;
  std::ranges::sort(cuts, {}, [](Dim cut) {
    return cut.substitute([](StringRef) { return largeSize; }).value();
  });
  Dim inner = 1;
  Shape loops;
  for (Dim cut : cuts)
    if (cut != inner && cut != total && divideExactly(cut, inner) &&
        divideExactly(total, cut))
      loops.push_back(floorDiv(cut, std::exchange(inner, cut)));
  loops.push_back(floorDiv(total, inner));
  return Shape(llvm::reverse(loops));
}

/// Roughly how many operations one element of the kernel's result takes.
static int64_t workPerElement(Value result) {
  int64_t work = 1;
  for (auto op : result.getParentBlock()->getOps<FusibleOpInterface>())
    if (op.getFusionRole() != prim::FusionRole::View)
      work += op.getTermCount().estimate();
  return work;
}

/// Calls `visit` with the offset of each vector in a tensor of the shape
/// `loops`.
static void forEachVector(KernelBuilder &builder, Shape loops, int64_t lanes,
                          int64_t work, KernelBuilder::VectorBody visit) {
  Dim rowSize = loops.back();
  loops.back() = ceilDiv(rowSize, lanes);

  // A task is a block of one loop, with all the loops inside it.
  int64_t blocked = loops.rank() - 1;
  int64_t block = llvm::divideCeilSigned(
      operationsPerTask, work * std::min(lanes, rowSize.estimate()));
  for (; blocked > 0 && loops[blocked].isFixed() &&
         block > loops[blocked].value();
       --blocked)
    block = llvm::divideCeilSigned(block, loops[blocked].value());
  // If that loop turns out shorter than a block, a task takes it several times.
  Shape outer = loops.slice(0, blocked);
  Dim repeats = loops[blocked].isFixed() || outer.empty()
                    ? 1
                    : ceilDiv(block, loops[blocked]);

  SmallVector<Index, 4> position;
  std::function<void(int64_t, const Index &)> nest = [&](int64_t axis,
                                                         const Index &index) {
    position[axis] = index;
    if (axis + 1 < loops.rank())
      return builder.loop(loops[axis + 1],
                          [&](const Index &inner) { nest(axis + 1, inner); });
    Index row =
        Index::flatten(ArrayRef(position).drop_back(), loops.dropBack()) *
        rowSize;
    builder.visitVector(index, rowSize, lanes,
                        [&](const Index &column, int64_t count) {
                          visit(row + column, count);
                        });
  };
  builder.addTasks(
      {ceilDiv(outer.numElements(), repeats), ceilDiv(loops[blocked], block)},
      [&](ArrayRef<Index> task) {
        builder.loopOverBlock(
            task[0], repeats, outer.numElements(), [&](const Index &number) {
              position = number.unflatten(builder, outer, 1);
              position.resize(loops.size());
              builder.loopOverBlock(
                  task[1], block, loops[blocked],
                  [&](const Index &index) { nest(blocked, index); });
            });
      });
}

/// The same for `share` of `tensor`.
static void forEachVector(KernelBuilder &builder, Value tensor, Shape cuts,
                          int64_t lanes, const Share &share,
                          KernelBuilder::VectorBody visit) {
  Dim lineSize =
      share.band.partsPerLine(shapeOf(tensor).numElements()).value_or(0);
  Shape loops = chooseLoops(tensor, std::move(cuts), lineSize);
  std::function<void(int64_t, const Index &)> nest = [&](int64_t axis,
                                                         const Index &outer) {
    if (axis + 1 < loops.rank())
      return builder.loop(loops[axis], [&](const Index &inner) {
        nest(axis + 1, outer * loops[axis] + inner);
      });
    builder.forEachVector(loops.back(), lanes,
                          [&](const Index &column, int64_t count) {
                            visit(outer * loops.back() + column, count);
                          });
  };
  builder.loopBetween(share.first, share.end, share.band.height,
                      [&](const Index &line) {
                        nest(0, share.image * share.band.height + line);
                      });
}

void cpu::emitLoopNest(ElementEmitter &elements, int64_t lanes,
                       const Share *share) {
  KernelBuilder &builder = elements.getBuilder();
  Value result = elements.getResult();
  if (shapeOf(result).numElements() == 0)
    return;

  auto store = [&](const Index &offset, int64_t count) {
    elements.emitStore(result, offset, count, offset);
  };
  Shape cuts{elements.getRunLength()};
  if (share)
    return forEachVector(builder, result, cuts, lanes, *share, store);
  auto concat = result.getDefiningOp<prim::ConcatOp>();
  if (!concat)
    return forEachVector(
        builder, chooseLoops(result, cuts, shapeOf(result).numElements()),
        lanes, workPerElement(result), store);

  // Seen as matrices that are cut just before the axis, the inputs lie side by
  // side.
  auto rowSizeOf = [&](Value tensor) {
    return shapeOf(tensor).from(concat.getAxis()).numElements();
  };
  Dim firstColumn = 0;
  for (Value input : concat.getInputs()) {
    Dim rowSize = rowSizeOf(input);
    if (rowSize == 0)
      continue;
    forEachVector(builder,
                  chooseLoops(input, {rowSize}, shapeOf(input).numElements()),
                  lanes, /*work=*/2, [&](const Index &offset, int64_t count) {
                    auto [row, column] = offset.divide(builder, rowSize, count);
                    elements.emitStore(input, offset, count,
                                       row * rowSizeOf(result) + column +
                                           Index::of(builder, firstColumn));
                  });
    firstColumn = firstColumn + rowSize;
  }
}
