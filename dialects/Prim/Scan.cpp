//===- Scan.cpp - The loop over sequences ---------------------------------===//

#include "Prim/Ops.h"

using namespace mlir;
using namespace graft;
using namespace graft::prim;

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
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getValues().getTypes() != TypeRange(yielded)) // (C3)
    return emitOpError("body must yield ") << yielded;
  return success();
}
