//===- ExpandOperators.cpp - Infer types and expand operators -------------===//
//
// An operator's results get their types from its expansion, which needs its
// inputs' types. Where those are unknown, operators say what they must be, and
// that can flow backwards. So inference and expansion run together, in sweeps
// that alternate in direction until nothing changes.
//
//   %y = graft.operator "mxnet.Activation"(%x) {act_type = "tanh"}
//     =>  %y = prim.unary tanh %x
//
// Ensures: each operator that remains has a type that could not be inferred.
//
//===----------------------------------------------------------------------===//

#include "graft/Specialize/Passes.h"

#include "Rewrites.h"
#include "graft/Operators/Dimensions.h"
#include "graft/Operators/TensorScope.h"
#include "mlir/IR/IRMapping.h"

#include <list>

namespace graft {
#define GEN_PASS_DEF_EXPANDOPERATORS
#include "graft/Specialize/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {
class Expander {
public:
  explicit Expander(unsigned &measuredSizes) : measuredSizes(measuredSizes) {}

  LogicalResult run(func::FuncOp function);
  /// Fails unless all of `ops` can be expanded.
  LogicalResult run(ArrayRef<OperatorOp> ops);

private:
  struct Pending {
    OperatorOp op;
    Node node;
  };

  LogicalResult refine(Value value, const PartialSpec &spec, Operation *blamed);
  /// Says whether the operator was expanded, and so erased.
  FailureOr<bool> visit(Pending &item);
  LogicalResult expand(Pending &item);
  /// Works on `added` and on what is left from before, until nothing changes.
  LogicalResult settle(ArrayRef<OperatorOp> added = {});
  /// Expands a copy as far as it goes, only for what that says of `variables`.
  static LogicalResult inferSubgraph(Region &subgraph,
                                     MutableArrayRef<PartialSpec> variables);

  unsigned &measuredSizes;
  std::list<Pending> pending;
  bool changed = false;
};
} // namespace

LogicalResult Expander::refine(Value value, const PartialSpec &spec,
                               Operation *blamed) {
  PartialSpec before = knowledgeOf(value.getType());
  std::optional<PartialSpec> after = before.meet(spec);
  if (!after)
    return emitError(blamed->getLoc(),
                     formatv("one tensor cannot have both the type {0} and, as "
                             "its readers need, {1}",
                             spec, before));
  if (*after != before) {
    value.setType(getTypeFor(value.getContext(), *after));
    changed = true;
  }
  return success();
}

LogicalResult Expander::expand(Pending &item) {
  FailureOr<SmallVector<Value>> values =
      expandOperator(item.op, item.node, measuredSizes);
  if (failed(values))
    return failure();
  OpBuilder builder(item.op);
  TensorScope scope(builder, item.op.getLoc());
  for (auto [result, value] : llvm::zip_equal(item.op.getResults(), *values)) {
    bool wasKnown = isa<RankedTensorType>(result.getType());
    if (failed(refine(result, knowledgeOf(value.getType()), item.op)))
      return failure();
    // Readers may have been expanded for sizes that are spelt otherwise.
    if (wasKnown && result.getType() != value.getType())
      value = TensorScope::unwrap(
          conform(TensorScope::wrap(value), prim::shapeOf(result)));
  }
  item.op.replaceAllUsesWith(*values);
  item.op.erase();
  changed = true;
  return success();
}

LogicalResult Expander::inferSubgraph(Region &subgraph,
                                      MutableArrayRef<PartialSpec> variables) {
  OwningOpRef<Operation *> copy(subgraph.getParentOp()->clone());
  Region &body = copy.get()->getRegion(subgraph.getRegionNumber());
  for (auto [argument, spec] : llvm::zip(body.getArguments(), variables))
    argument.setType(getTypeFor(subgraph.getContext(), spec));
  unsigned measuredSizes = 0;
  Expander inner(measuredSizes);
  if (failed(inner.settle(llvm::to_vector(body.getOps<OperatorOp>()))))
    return failure();
  for (auto [argument, spec] : llvm::zip(body.getArguments(), variables))
    spec = knowledgeOf(argument.getType());
  return success();
}

FailureOr<bool> Expander::visit(Pending &item) {
  auto inputs = llvm::map_to_vector<4>(item.op.getOperandTypes(), knowledgeOf);
  auto results = llvm::map_to_vector<4>(item.op.getResultTypes(), knowledgeOf);
  bool hasReported = false;
  Expected<bool> isReady = item.node.infer(
      inputs, results,
      [&](size_t index, MutableArrayRef<PartialSpec> variables) {
        hasReported =
            failed(inferSubgraph(item.op->getRegion(index), variables));
        return !hasReported;
      });
  if (!isReady) {
    std::string message = llvm::toString(isReady.takeError());
    return hasReported ? failure() : emitError(item.op.getLoc(), message);
  }
  for (auto [value, spec] : llvm::zip_equal(item.op.getInputs(), inputs))
    if (failed(refine(value, spec, item.op)))
      return failure();
  for (auto [value, spec] : llvm::zip_equal(item.op.getResults(), results))
    if (failed(refine(value, spec, item.op)))
      return failure();
  if (*isReady && failed(expand(item)))
    return failure();
  return *isReady;
}

LogicalResult Expander::settle(ArrayRef<OperatorOp> added) {
  for (OperatorOp op : added) {
    FailureOr<Node> node = configureNode(op);
    if (failed(node))
      return failure();
    pending.push_back({op, std::move(*node)});
  }
  do {
    changed = false;
    // Forwards, then backwards.
    for (int sweep = 0; sweep < 2; ++sweep, pending.reverse()) {
      for (auto item = pending.begin(); item != pending.end();) {
        FailureOr<bool> isExpanded = visit(*item);
        if (failed(isExpanded))
          return failure();
        item =
            isExpanded.value_or(false) ? pending.erase(item) : std::next(item);
      }
    }
  } while (changed);
  return success();
}

LogicalResult Expander::run(func::FuncOp function) {
  if (failed(settle(llvm::to_vector(function.getOps<OperatorOp>()))))
    return failure();

  // As in MXNet, a variable holds f32 unless something says otherwise.
  SmallVector<Value> variables(function.getArguments());
  for (UnboundOp op : function.getOps<UnboundOp>())
    variables.push_back(op);
  for (Value variable : variables) {
    PartialSpec spec = knowledgeOf(variable.getType());
    if (spec.element || !isa<PartialType>(variable.getType()))
      continue;
    spec.element = ElementType::F32;
    variable.setType(getTypeFor(function.getContext(), spec));
    if (failed(settle()))
      return failure();
  }

  Block &body = function.front();
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
  return success();
}

LogicalResult Expander::run(ArrayRef<OperatorOp> ops) {
  if (failed(settle(ops)))
    return failure();
  return pending.empty() ? success() : rejectOperator(pending.front().op);
}

FailureOr<SmallVector<Value>> graft::expandSubgraph(OpBuilder &builder,
                                                    Region &subgraph,
                                                    ValueRange inputs,
                                                    unsigned &measuredSizes) {
  if (inputs.size() != subgraph.getNumArguments())
    return emitError(subgraph.getLoc(),
                     formatv("subgraph {0} has {1} variables, but is given {2}",
                             subgraph.getRegionNumber(),
                             subgraph.getNumArguments(), inputs.size()));
  IRMapping mapping;
  mapping.map(subgraph.getArguments(), inputs);
  SmallVector<OperatorOp> copies;
  for (OperatorOp op : subgraph.getOps<OperatorOp>())
    copies.push_back(mlir::cast<OperatorOp>(builder.clone(*op, mapping)));
  // Its operands follow the heads as those are replaced.
  OwningOpRef<Operation *> heads(
      builder.clone(*subgraph.front().getTerminator(), mapping));
  if (failed(Expander(measuredSizes).run(copies)))
    return failure();
  return SmallVector<Value>(heads.get()->getOperands());
}

LogicalResult graft::expandOperators(func::FuncOp function,
                                     unsigned &measuredSizes) {
  return Expander(measuredSizes).run(function);
}

namespace {
struct ExpandOperators : graft::impl::ExpandOperatorsBase<ExpandOperators> {
  void runOnOperation() override {
    unsigned measuredSizes = 0;
    if (!getOperation().isExternal() &&
        failed(expandOperators(getOperation(), measuredSizes)))
      signalPassFailure();
  }
};
} // namespace
