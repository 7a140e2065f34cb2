//===- Folders.cpp - Simplifications that are always exact ----------------===//
//
// None of these changes a bit of any result.
//
//===----------------------------------------------------------------------===//

#include "Prim/Ops.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace graft;
using namespace graft::prim;

/// The input of an op that has no effect when it keeps its type.
template <typename Op>
static OpFoldResult inputIfSameType(Op op) {
  return op.getInput().getType() == op.getType() ? op.getInput()
                                                 : OpFoldResult();
}

static bool isAllOnes(Value value) {
  if (auto broadcast = value.getDefiningOp<BroadcastOp>())
    value = broadcast.getInput();
  return matchPattern(value, m_OneFloat()) || matchPattern(value, m_One());
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }
OpFoldResult CastOp::fold(FoldAdaptor) { return inputIfSameType(*this); }
OpFoldResult PadOp::fold(FoldAdaptor) { return inputIfSameType(*this); }
OpFoldResult ReduceOp::fold(FoldAdaptor) { return inputIfSameType(*this); }

OpFoldResult BinaryOp::fold(FoldAdaptor) {
  if ((getKind() == BinaryKind::Mul || getKind() == BinaryKind::Div) &&
      isAllOnes(getRhs()))
    return getLhs();
  if (getKind() == BinaryKind::Mul && isAllOnes(getLhs()))
    return getRhs();
  return {};
}

OpFoldResult SliceOp::fold(FoldAdaptor) {
  return llvm::all_of(getStrides(), [](int64_t stride) { return stride == 1; })
             ? inputIfSameType(*this)
             : OpFoldResult();
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? getInputs().front() : OpFoldResult();
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<BroadcastOp>();
  if (!inner || getInput().getType() == getType())
    return inputIfSameType(*this);
  setAxes(pick(getAxes(), inner.getAxes()));
  getInputMutable().assign(inner.getInput());
  return getResult();
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner || getInput().getType() == getType())
    return inputIfSameType(*this);
  if (inner.getInput().getType() == getType())
    return inner.getInput();
  getInputMutable().assign(inner.getInput());
  return getResult();
}

OpFoldResult ReinterpretOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<ReinterpretOp>();
  return inner && inner.getInput().getType() == getType() ? inner.getInput()
                                                          : OpFoldResult();
}

/// A reshaped broadcast of a scalar is a broadcast of that scalar.
LogicalResult ReshapeOp::canonicalize(ReshapeOp op, PatternRewriter &rewriter) {
  auto splat = op.getInput().getDefiningOp<BroadcastOp>();
  if (!splat || !splat.getAxes().empty())
    return rewriter.notifyMatchFailure(op,
                                       "the input is not a broadcast scalar");
  rewriter.replaceOpWithNewOp<BroadcastOp>(op, op.getType(), splat.getInput(),
                                           splat.getAxes());
  return success();
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (llvm::is_sorted(getPermutation()))
    return getInput();
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner)
    return {};
  Ints combined = pick(inner.getPermutation(), getPermutation());
  if (llvm::is_sorted(combined))
    return inner.getInput();
  setPermutation(combined);
  getInputMutable().assign(inner.getInput());
  return getResult();
}

/// A transposed broadcast is a broadcast, as long as the input's own axes stay
/// in order.
LogicalResult TransposeOp::canonicalize(TransposeOp op,
                                        PatternRewriter &rewriter) {
  auto broadcast = op.getInput().getDefiningOp<BroadcastOp>();
  if (!broadcast)
    return rewriter.notifyMatchFailure(op, "the input is not a broadcast");
  Ints axes = pick(inverse(op.getPermutation()), broadcast.getAxes());
  if (!llvm::is_sorted(axes))
    return rewriter.notifyMatchFailure(
        op, "the broadcast's input would be transposed");
  rewriter.replaceOpWithNewOp<BroadcastOp>(op, op.getType(),
                                           broadcast.getInput(), axes);
  return success();
}
