//===- LoopNest.cpp - The schedule that suits any kernel ------------------===//

#include "Schedules.h"

#include "llvm/ADT/SetVector.h"

#include <set>

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using prim::FusibleOpInterface;

/// Adds the size of each trailing group of axes that `op` tells apart from the
/// axis before it.
static void addCuts(Operation *op, std::set<int64_t> &cuts) {
  ArrayRef<int64_t> sizes = sizesOf(op->getResult(0));
  auto broadcast = dyn_cast<prim::BroadcastOp>(op);
  for (int64_t axis = 1; axis < std::ssize(sizes); ++axis)
    if (!broadcast || llvm::is_contained(broadcast.getAxes(), axis) !=
                          llvm::is_contained(broadcast.getAxes(), axis - 1))
      cuts.insert(llvm::product_of(sizes.drop_front(axis)));
}

/// The fewest, longest loops over `tensor` that spare its producers from
/// dividing at run time.
static Ints chooseLoops(Value tensor, std::set<int64_t> cuts) {
  llvm::SetVector<Value> aligned;
  aligned.insert(tensor);
  for (size_t next = 0; next < aligned.size(); ++next) {
    auto op = aligned[next].getDefiningOp<FusibleOpInterface>();
    if (op && op.getOperandAccess() == prim::OperandAccess::Aligned)
      aligned.insert_range(op->getOperands());
    else if (op)
      addCuts(op, cuts);
  }

  int64_t total = llvm::product_of(sizesOf(tensor)), inner = 1;
  Ints loops;
  for (int64_t cut : cuts)
    if (cut > inner && cut < total && cut % inner == 0 && total % cut == 0)
      loops.push_back(cut / std::exchange(inner, cut));
  loops.push_back(total / inner);
  return Ints(llvm::reverse(loops));
}

/// Roughly how many operations one element of the kernel's result takes.
static int64_t workPerElement(Value result) {
  int64_t work = 1;
  for (auto op : result.getParentBlock()->getOps<FusibleOpInterface>())
    if (op.getFusionRole() != prim::FusionRole::View)
      work += op.getTermCount();
  return work;
}

/// Calls `visit` with the offset of each vector in a tensor of the shape
/// `loops`.
static void forEachVector(
    KernelBuilder &builder, Ints loops, int64_t lanes, int64_t work,
    llvm::function_ref<void(const Index &offset, int64_t lanes)> visit) {
  int64_t rowSize = loops.back(), tail = rowSize % lanes;
  loops.back() = llvm::divideCeilSigned(rowSize, lanes);

  // A task is a block of one loop, with all the loops inside it.
  size_t blocked = loops.size() - 1;
  int64_t block = llvm::divideCeilSigned(operationsPerTask,
                                         work * std::min(lanes, rowSize));
  for (; blocked > 0 && block > loops[blocked]; --blocked)
    block = llvm::divideCeilSigned(block, loops[blocked]);
  Ints grid(loops.begin(), loops.begin() + blocked);
  grid.push_back(llvm::divideCeilSigned(loops[blocked], block));

  builder.addTasks(grid, [&](ArrayRef<Index> task) {
    SmallVector<Index, 4> position(task);
    position.resize(loops.size());
    std::function<void(size_t, const Index &)> nest = [&](size_t axis,
                                                          const Index &index) {
      position[axis] = index;
      if (axis + 1 < loops.size())
        return builder.loop(loops[axis + 1],
                            [&](const Index &inner) { nest(axis + 1, inner); });
      Index row = Index::flatten(ArrayRef(position).drop_back(),
                                 ArrayRef(loops).drop_back()) *
                  rowSize;
      builder.split(
          index, rowSize / lanes, loops.back(),
          [&](const Index &vector) {
            visit(row + vector * lanes + Index::lane(lanes), lanes);
          },
          [&](const Index &) {
            visit(row + (rowSize - tail) + Index::lane(tail), tail);
          });
    };
    builder.loopOverBlock(task.back(), block, loops[blocked],
                          [&](const Index &index) { nest(blocked, index); });
  });
}

void cpu::emitLoopNest(ElementEmitter &elements, int64_t lanes) {
  KernelBuilder &builder = elements.getBuilder();
  Value result = elements.getResult();
  if (llvm::is_contained(sizesOf(result), 0))
    return;
  int64_t work = workPerElement(result);
  auto concat = result.getDefiningOp<prim::ConcatOp>();
  if (!concat)
    return forEachVector(builder, chooseLoops(result, {}), lanes, work,
                         [&](const Index &offset, int64_t count) {
                           elements.emitStore(result, offset, count, offset);
                         });

  // Seen as matrices that are cut just before the axis, the inputs lie side by
  // side.
  auto rowSizeOf = [&](Value tensor) {
    return llvm::product_of(sizesOf(tensor).drop_front(concat.getAxis()));
  };
  int64_t firstColumn = 0;
  for (Value input : concat.getInputs()) {
    int64_t rowSize = rowSizeOf(input);
    if (rowSize == 0)
      continue;
    forEachVector(builder, chooseLoops(input, {rowSize}), lanes, /*work=*/2,
                  [&](const Index &offset, int64_t count) {
                    auto [row, column] = offset.divide(builder, rowSize, count);
                    elements.emitStore(input, offset, count,
                                       row * rowSizeOf(result) + column +
                                           firstColumn);
                  });
    firstColumn += rowSize;
  }
}
