//===- Replay.cpp - Effects in forward work that is done again ------------===//

#include "Replay.h"

#include "Prim/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace graft;

static constexpr StringRef replayedAttr = "graft.replayed";

static bool happensOnce(Operation *op) {
  auto effect = dyn_cast<prim::EffectOp>(op);
  return effect && effect.getOnce();
}

void autodiff::markReplayed(Block &block) {
  block.walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isa<func::CallOp>(op) || happensOnce(op))
      op->setAttr(replayedAttr, UnitAttr::get(op->getContext()));
    // A rule has not run yet.
    return isa<prim::CustomGradientOp>(op) ? WalkResult::skip()
                                           : WalkResult::advance();
  });
}

LogicalResult autodiff::dropReplayedEffects(ModuleOp module,
                                            SymbolTable &symbols) {
  SmallVector<Operation *> pending;
  bool hasEffects = false;
  auto collect = [&](Operation *op) {
    hasEffects |= happensOnce(op);
    if (op->removeAttr(replayedAttr))
      pending.push_back(op);
  };
  module.walk(collect);

  DenseMap<Operation *, func::FuncOp> silentCopies;
  while (hasEffects && !pending.empty()) {
    Operation *op = pending.pop_back_val();
    auto call = dyn_cast<func::CallOp>(op);
    if (!call) {
      if (op->getNumResults() != 0)
        return emitError(
            op->getLoc(),
            "cannot stand in a branch, a loop or a recursion whose gradient is "
            "taken, since that runs again; pass its result in");
      op->erase();
      continue;
    }
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (callee.isExternal())
      continue;
    func::FuncOp &copy = silentCopies[callee];
    if (!copy) {
      copy = callee.clone();
      copy.setPrivate();
      symbols.insert(copy);
      markReplayed(copy.front());
      copy.walk(collect);
    }
    call.setCallee(copy.getName());
  }
  return success();
}
