//===- ControlFlow.cpp - Branches and loops that end at run time ----------===//

#include "Prim/Ops.h"

#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace graft;
using namespace graft::prim;

static bool yields(Region &region, TypeRange types) {
  auto yield = region.front().empty()
                   ? nullptr
                   : dyn_cast<YieldOp>(region.front().back());
  return yield && yield.getOperandTypes() == types;
}

LogicalResult CaseOp::verifyRegions() {
  if (specOf(getIndex()) != TensorSpec{ElementType::I64, {}} ||
      getBranches().empty()) // (C1)
    return emitOpError("needs a scalar index of type i64, and a branch");
  for (Region &branch : getBranches())
    if (branch.getNumArguments() != 0 ||
        !yields(branch, getResultTypes())) // (C2)
      return emitOpError("branches must take nothing and yield ")
             << getResultTypes();
  return success();
}

/// Replaces `op` by one with the same regions, and with only the results that
/// have no entry in `known`.
template <typename Op, typename... Args>
static void keepResults(Op op, ArrayRef<Value> known, PatternRewriter &rewriter,
                        Args... args) {
  SmallVector<Type> types;
  for (auto [result, value] : llvm::zip_equal(op.getResults(), known))
    if (!value)
      types.push_back(result.getType());
  auto smaller = Op::create(rewriter, op.getLoc(), types, args...);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), smaller->getRegions()))
    rewriter.inlineRegionBefore(from, to, to.end());
  unsigned next = 0;
  rewriter.replaceOp(op, llvm::map_to_vector(known, [&](Value value) -> Value {
                       return value ? value : smaller.getResult(next++);
                     }));
}

static llvm::BitVector knownPositions(ArrayRef<Value> known) {
  llvm::BitVector positions;
  for (Value value : known)
    positions.push_back(value != nullptr);
  return positions;
}

/// What all branches yield alike needs no result, and so no copy.
LogicalResult CaseOp::canonicalize(CaseOp op, PatternRewriter &rewriter) {
  auto yieldOf = [](Region &branch) { return branch.front().getTerminator(); };
  SmallVector<Value> common(yieldOf(op.getBranches().front())->getOperands());
  for (Region &branch : op.getBranches())
    for (auto [value, yielded] :
         llvm::zip_equal(common, yieldOf(branch)->getOperands()))
      if (value != yielded || yielded.getParentRegion() == &branch)
        value = nullptr;
  llvm::BitVector dropped = knownPositions(common);
  if (dropped.none())
    return rewriter.notifyMatchFailure(op,
                                       "the branches differ in every result");
  for (Region &branch : op.getBranches())
    rewriter.modifyOpInPlace(yieldOf(branch),
                             [&] { yieldOf(branch)->eraseOperands(dropped); });
  keepResults(op, common, rewriter, op.getIndex(), op->getNumRegions());
  return success();
}

SmallVector<Region *> LoopOp::getLoopRegions() { return {&getBodyRegion()}; }

LogicalResult LoopOp::verifyRegions() {
  SmallVector<Type> yielded(getResultTypes());
  yielded.push_back(getTensorType(getContext(), {ElementType::Bool, {}}));
  if (getState().getTypes() != getResultTypes() ||
      getBody()->getArgumentTypes() != getResultTypes()) // (C1)
    return emitOpError("the state, the body's arguments and the results must "
                       "have the same types");
  if (!yields(getBodyRegion(), yielded)) // (C2)
    return emitOpError("body must yield ") << yielded;
  return success();
}

/// State that no step changes is just its initial value.
LogicalResult LoopOp::canonicalize(LoopOp op, PatternRewriter &rewriter) {
  Operation *yield = op.getBody()->getTerminator();
  SmallVector<Value> invariant, changing;
  for (auto [initial, argument, next] : llvm::zip(
           op.getState(), op.getBody()->getArguments(), yield->getOperands())) {
    invariant.push_back(next == argument ? initial : Value());
    if (next != argument)
      changing.push_back(initial);
  }
  llvm::BitVector dropped = knownPositions(invariant);
  if (dropped.none())
    return rewriter.notifyMatchFailure(op, "all of the state changes");
  for (unsigned position : dropped.set_bits())
    rewriter.replaceAllUsesWith(op.getBody()->getArgument(position),
                                invariant[position]);
  op.getBody()->eraseArguments(dropped);
  dropped.push_back(false);
  rewriter.modifyOpInPlace(yield, [&] { yield->eraseOperands(dropped); });
  keepResults(op, invariant, rewriter, ValueRange(changing));
  return success();
}
