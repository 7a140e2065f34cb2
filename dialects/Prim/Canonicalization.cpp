//===- Canonicalization.cpp - Smaller branches and loops ------------------===//
//
// Each result of a branch or a loop costs a buffer and copies, so those that
// are known beforehand or never read are dropped.
//
//===----------------------------------------------------------------------===//

#include "Prim/Ops.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace graft;
using namespace graft::prim;
using llvm::BitVector;

template <typename Range>
static auto without(Range &&range, const BitVector &dropped) {
  SmallVector<std::remove_cvref_t<decltype(*range.begin())>> kept;
  for (auto [position, item] : llvm::enumerate(range))
    if (!dropped[position])
      kept.push_back(item);
  return kept;
}

/// Replaces `op` by one that `args` build, with the same regions but without
/// the `dropped` results. Those that something reads must have been replaced.
template <typename Op, typename... Args>
static void dropResults(Op op, const BitVector &dropped,
                        PatternRewriter &rewriter, Args... args) {
  auto smaller = Op::create(rewriter, op.getLoc(),
                            without(op.getResultTypes(), dropped), args...);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), smaller->getRegions())) {
    Operation *yield = from.front().getTerminator();
    BitVector operands = dropped;
    operands.resize(yield->getNumOperands());
    rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(operands); });
    rewriter.inlineRegionBefore(from, to, to.end());
  }
  for (auto [before, after] :
       llvm::zip_equal(without(op.getResults(), dropped), smaller.getResults()))
    rewriter.replaceAllUsesWith(before, after);
  rewriter.eraseOp(op);
}

LogicalResult CaseOp::canonicalize(CaseOp op, PatternRewriter &rewriter) {
  BitVector dropped(op.getNumResults());
  for (auto [position, result] : llvm::enumerate(op.getResults())) {
    auto yieldedBy = [index = position](Region &branch) {
      return branch.front().getTerminator()->getOperand(index);
    };
    Value first = yieldedBy(op.getBranches().front());
    if (first.getParentRegion() != &op.getBranches().front() &&
        llvm::all_equal(llvm::map_to_vector(op.getBranches(), yieldedBy)))
      rewriter.replaceAllUsesWith(result, first);
    dropped[position] = result.use_empty();
  }
  if (dropped.none())
    return rewriter.notifyMatchFailure(
        op, "every result is read, and differs between the branches");
  dropResults(op, dropped, rewriter, op.getIndex(), op->getNumRegions());
  return success();
}

/// The results of `loop` that neither its readers nor its own progress depend
/// on.
static BitVector findDeadResults(Operation *loop, size_t stateSize) {
  Block &body = loop->getRegion(0).front();
  ValueRange yielded = body.getTerminator()->getOperands();
  BitVector dead(loop->getNumResults(), true);
  SmallVector<Value> pending(yielded.drop_front(dead.size()));
  auto revive = [&](size_t position) {
    if (dead[position])
      pending.push_back(yielded[position]);
    dead.reset(position);
  };
  for (OpResult result : loop->getResults())
    if (!result.use_empty())
      revive(result.getResultNumber());

  // A measurement is read through types, and a call may hold one.
  for (Operation &op : body)
    if (!isMemoryEffectFree(&op))
      op.walk([&](Operation *inner) {
        llvm::append_range(pending, inner->getOperands());
      });

  DenseSet<Operation *> visited;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    if (value.getParentBlock() != &body)
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (argument.getArgNumber() < stateSize)
        revive(argument.getArgNumber());
    } else if (visited.insert(value.getDefiningOp()).second) {
      value.getDefiningOp()->walk([&](Operation *op) {
        llvm::append_range(pending, op->getOperands());
      });
    }
  }
  return dead;
}

/// Puts the initial value in the place of the state that is dead or that no
/// step changes. Says which results can go.
static BitVector bypassState(Operation *loop, ValueRange initial,
                             PatternRewriter &rewriter) {
  Block &body = loop->getRegion(0).front();
  BitVector dropped = findDeadResults(loop, initial.size()),
            arguments(body.getNumArguments());
  for (auto [position, first] : llvm::enumerate(initial)) {
    BlockArgument argument = body.getArgument(position);
    if (!dropped[position] &&
        body.getTerminator()->getOperand(position) != argument)
      continue;
    dropped[position] = arguments[position] = true;
    rewriter.replaceAllUsesWith(argument, first);
    rewriter.replaceAllUsesWith(loop->getResult(position), first);
  }
  body.eraseArguments(arguments);
  return dropped;
}

LogicalResult LoopOp::canonicalize(LoopOp op, PatternRewriter &rewriter) {
  BitVector dropped = bypassState(op, op.getState(), rewriter);
  if (dropped.none())
    return rewriter.notifyMatchFailure(op,
                                       "all of the state changes and is read");
  dropResults(op, dropped, rewriter,
              ValueRange(without(op.getState(), dropped)));
  return success();
}

LogicalResult ScanOp::canonicalize(ScanOp op, PatternRewriter &rewriter) {
  // One sequence must stay, since it gives the number of steps.
  for (auto [position, step] : llvm::enumerate(
           op.getBody()->getArguments().drop_front(op.getState().size()))) {
    if (!step.use_empty() || op.getSequences().size() == 1)
      continue;
    rewriter.modifyOpInPlace(op, [&, index = position] {
      op.getBody()->eraseArgument(op.getState().size() + index);
      op.getSequencesMutable().erase(index);
    });
    return success();
  }
  BitVector dropped = bypassState(op, op.getState(), rewriter);
  if (dropped.none())
    return rewriter.notifyMatchFailure(
        op, "all of the state changes, and every result is read");
  dropResults(op, dropped, rewriter,
              ValueRange(without(op.getState(), dropped)),
              ValueRange(op.getSequences()), op.getReverse());
  return success();
}
