//===- Regions.cpp - Constraints of the ops that have regions -------------===//

#include "Prim/Ops.h"

using namespace mlir;
using namespace graft;
using namespace graft::prim;

static bool yields(Region &region, TypeRange types) {
  auto yield = region.front().empty()
                   ? nullptr
                   : dyn_cast<YieldOp>(region.front().back());
  return yield && yield.getOperandTypes() == types;
}

SmallVector<Region *> ScanOp::getLoopRegions() { return {&getBodyRegion()}; }

/// Appends the type of one step of each of `sequences`. Fails unless each has
/// `length` steps.
static LogicalResult appendStepTypes(ValueRange sequences, Dim length,
                                     SmallVectorImpl<Type> &types) {
  for (Value sequence : sequences) {
    auto [element, shape] = specOf(sequence);
    if (shape.empty() || shape.front() != length)
      return failure();
    types.push_back(
        getTensorType(sequence.getContext(), {element, shape.from(1)}));
  }
  return success();
}

LogicalResult ScanOp::verifyRegions() {
  if (getSequences().empty() || shapeOf(getSequences().front()).empty()) // (C1)
    return emitOpError("needs a sequence of rank 1 or more");
  Dim length = shapeOf(getSequences().front()).front();

  SmallVector<Type> stateTypes(getState().getTypes());
  SmallVector<Type> taken = stateTypes, yielded = stateTypes;
  if (failed(appendStepTypes(getSequences(), length, taken)))
    return emitOpError(formatv("sequences must all have {0} steps", length));
  if (getBody()->getArgumentTypes() != TypeRange(taken)) // (C2)
    return emitOpError("body must take ") << taken;

  if (getNumResults() < stateTypes.size() ||
      getResults().take_front(stateTypes.size()).getTypes() !=
          TypeRange(stateTypes) ||
      failed(appendStepTypes(getResults().drop_front(stateTypes.size()), length,
                             yielded)))
    return emitOpError(formatv(
        "results must be the state, then outputs of {0} steps", length));
  if (!yields(getBodyRegion(), yielded)) // (C3)
    return emitOpError("body must yield ") << yielded;
  return success();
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

LogicalResult GradOp::verifyRegions() {
  TypeRange inputs = getInputs().getTypes(), results = getResultTypes();
  if (TypeRange(getBody()->getArguments()) != inputs) // (C1)
    return emitOpError("body must take ") << inputs;
  size_t gradients = inputs.size() + getParameters().size();
  if (results.size() < gradients ||
      results.take_front(inputs.size()) != inputs ||
      !yields(getBodyRegion(), results.drop_front(gradients))) // (C3)
    return emitOpError(
        "results must be the gradients, then what the body yields");
  if (results.drop_front(gradients).take_front(getSeeds().size()) !=
      getSeeds().getTypes()) // (C2)
    return emitOpError("body must begin by yielding ") << getSeeds().getTypes();
  return success();
}

LogicalResult CustomGradientOp::verifyRegions() {
  if (getRule().empty())
    return success();
  if (!llvm::equal(getRule().getArgumentTypes(),
                   SmallVector<Type>(2, getType()))) // (C1)
    return emitOpError("rule must take two values of type ") << getType();
  if (!yields(getRule(), getInputs().getTypes())) // (C2)
    return emitOpError("rule must yield ") << getInputs().getTypes();
  return success();
}
