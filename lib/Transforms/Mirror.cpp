//===- Mirror.cpp - Computing forward values again ------------------------===//

#include "Mirror.h"

#include "Prim/Marks.h"
#include "Prim/Ops.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace graft;

static bool isView(Operation *op) {
  auto fusible = dyn_cast<prim::FusibleOpInterface>(op);
  return fusible && fusible.getFusionRole() == prim::FusionRole::View;
}

/// A view has no memory of its own, so it is dropped exactly if its input is.
static DenseSet<Operation *>
findDropped(Block &block, llvm::function_ref<bool(Operation *)> isDropped) {
  DenseSet<Operation *> dropped;
  for (Operation &op : block.without_terminator())
    if (op.getNumOperands() > 0 &&
        !prim::hasMark(op.getLoc(), prim::Mark::Backward) &&
        (isView(&op) ? dropped.contains(op.getOperand(0).getDefiningOp())
                     : isDropped(&op)))
      dropped.insert(&op);
  return dropped;
}

void graft::mirror(Block &block, function_ref<bool(Operation *)> isDropped) {
  DenseSet<Operation *> dropped = findDropped(block, isDropped),
                        uncopied = dropped;
  if (dropped.empty())
    return;
  DenseMap<Operation *, size_t> positions;
  for (auto [position, op] : llvm::enumerate(block))
    positions[&op] = position;

  IRMapping copies;
  for (Operation &reader : block) {
    if (!prim::hasMark(reader.getLoc(), prim::Mark::Backward))
      continue;
    SmallVector<Operation *> needed{&reader};
    for (size_t next = 0; next < needed.size(); ++next)
      needed[next]->walk([&](Operation *op) {
        for (Value operand : op->getOperands())
          if (uncopied.erase(operand.getDefiningOp()))
            needed.push_back(operand.getDefiningOp());
      });
    llvm::sort(needed, [&](Operation *lhs, Operation *rhs) {
      return positions[lhs] < positions[rhs];
    });
    OpBuilder builder(&reader);
    for (Operation *op : ArrayRef(needed).drop_back())
      builder.clone(*op, copies)
          ->setLoc(prim::withMark(op->getLoc(), prim::Mark::Backward));
    reader.walk([&](Operation *op) {
      for (OpOperand &operand : op->getOpOperands())
        operand.set(copies.lookupOrDefault(operand.get()));
    });
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (dropped.contains(&op) && op.use_empty())
      op.erase();
}
