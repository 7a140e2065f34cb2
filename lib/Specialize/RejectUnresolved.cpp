//===- RejectUnresolved.cpp - Explain what expansion had to leave ---------===//
//
// One cause leaves many unknowns behind it, so only the likeliest kind of cause
// is reported: inputs without shapes, then missing weights, then operators.
//
// Ensures: no operator or unbound variable remains.
//
//===----------------------------------------------------------------------===//

#include "graft/Specialize/Passes.h"

#include "Rewrites.h"
#include "graft/Support/Messages.h"
#include "mlir/IR/Iterators.h"

namespace graft {
#define GEN_PASS_DEF_REJECTUNRESOLVED
#include "graft/Specialize/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

static SmallVector<UnboundOp> unboundVariables(func::FuncOp function) {
  SmallVector<UnboundOp> variables;
  function.walk([&](UnboundOp op) { variables.push_back(op); });
  return variables;
}

static LogicalResult rejectInputs(func::FuncOp function) {
  LogicalResult result = success();
  for (BlockArgument input : function.getArguments())
    if (isa<PartialType>(input.getType()))
      result = emitError(input.getLoc(),
                         formatv("cannot infer this input's type beyond {0}; "
                                 "give its shape with --shape",
                                 knowledgeOf(input.getType())));
  for (UnboundOp op : unboundVariables(function)) {
    if (op.getWeight())
      continue;
    if (op.getImported()) {
      result = emitError(op.getLoc(),
                         "this variable has no value; name it in the import's "
                         "'inputs', or put it in its 'params'");
      continue;
    }
    std::optional<Shape> shape = knowledgeOf(op.getType()).completeShape();
    std::string sizes =
        shape ? StringRef(formatv("{0}", *shape).str()).trim("[]").str()
              : "SIZES";
    result =
        emitError(op.getLoc(),
                  formatv("this variable has no value; make it an input with "
                          "--shape {0}={1} or --inputs, or put it in --params",
                          printable(op.getVariable()), sizes));
  }
  return result;
}

static LogicalResult rejectWeights(func::FuncOp function) {
  constexpr size_t mostReported = 5;
  auto missing = unboundVariables(function);
  for (auto [index, op] :
       llvm::enumerate(MutableArrayRef(missing).take_front(mostReported))) {
    InFlightDiagnostic error = emitError(
        op.getLoc(),
        formatv("this weight is missing from {0}; it must have type {1}",
                op.getImported() ? "the import's 'params'" : "--params",
                knowledgeOf(op.getType())));
    if (index + 1 == mostReported && missing.size() > mostReported)
      error << " (" << missing.size() - mostReported << " more are missing)";
  }
  return success(missing.empty());
}

LogicalResult graft::rejectOperator(OperatorOp op) {
  InFlightDiagnostic error = emitError(
      op.getLoc(), formatv("cannot infer the output's type beyond {0}",
                           knowledgeOf(op.getType(0))));
  if (op.getInputs().empty() && isa<func::FuncOp>(op->getParentOp()))
    error << "; give its shape with --shape and this node's name";
  return error;
}

static LogicalResult rejectOperators(func::FuncOp function) {
  auto left = function.getOps<OperatorOp>();
  return left.empty() ? success() : rejectOperator(*left.begin());
}

LogicalResult graft::rejectUnresolved(func::FuncOp function) {
  // A variable that nothing reads need not be given, nor one that only leads to
  // such a label. But operators that are left hold back a gradient.
  bool awaitsGradient = function->hasAttr(GraftDialect::gradientsAttr);
  function.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (isOpTriviallyDead(op) ||
        (isa<OperatorOp>(op) && op->use_empty() && !awaitsGradient &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<RefType>)))
      op->erase();
  });
  return success(succeeded(rejectInputs(function)) &&
                 succeeded(rejectWeights(function)) &&
                 succeeded(rejectOperators(function)));
}

namespace {
struct RejectUnresolved : graft::impl::RejectUnresolvedBase<RejectUnresolved> {
  void runOnOperation() override {
    if (failed(rejectUnresolved(getOperation())))
      signalPassFailure();
  }
};
} // namespace
