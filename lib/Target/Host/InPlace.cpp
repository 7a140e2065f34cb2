//===- InPlace.cpp - Writing a result over an input -----------------------===//

#include "InPlace.h"

#include "Host/Ops.h"
#include "Prim/Ops.h"
#include "graft/Transforms/Launches.h"

using namespace mlir;
using namespace graft;
using namespace graft::host;

static bool isReadInStep(Value argument, const SymbolTable &symbols);

static bool isInStep(OpOperand &use, Value argument,
                     const SymbolTable &symbols) {
  Operation *reader = use.getOwner();
  // Of the stages that a kernel calls, only one that makes all its results is
  // in step with them.
  if (func::FuncOp stage = kernelOf(reader, symbols))
    return llvm::all_of(reader->getBlock()->getOps<func::CallOp>(),
                        [&](func::CallOp call) {
                          return (call == reader) ==
                                 llvm::any_of(call->getUsers(),
                                              llvm::IsaPred<func::ReturnOp>);
                        }) &&
           isReadInStep(stage.getArgument(use.getOperandNumber()), symbols);
  // A scatter begins with a copy of its input, and leaves that out when it
  // works in place. An insertion never reads its base.
  if ((isa<prim::ScatterOp>(reader) && use.getOperandNumber() == 0) ||
      (isa<prim::InsertOp>(reader) && use.getOperandNumber() == 1))
    return storageOf(use.get()) == argument;
  auto op = dyn_cast<prim::FusibleOpInterface>(reader);
  return !op || op.getOperandAccess() == prim::OperandAccess::Aligned;
}

/// Whether a kernel reads each element of `argument` only to compute its
/// results at the same place.
static bool isReadInStep(Value argument, const SymbolTable &symbols) {
  llvm::SetVector<Value> values;
  values.insert(argument);
  for (size_t next = 0; next < values.size(); ++next)
    for (OpOperand &use : values[next].getUses()) {
      if (!isInStep(use, argument, symbols))
        return false;
      values.insert_range(use.getOwner()->getResults());
    }
  return true;
}

/// Whether `reader` runs before `launch` or never in the same pass through the
/// block that holds both. Only branches lie between `launch` and that.
static bool cannotFollow(Operation *reader, Operation *launch) {
  for (Operation *outer = launch;; outer = outer->getParentOp())
    if (Operation *peer = outer->getBlock()->findAncestorOpInBlock(*reader))
      return !outer->isBeforeInBlock(peer);
}

bool host::allowOverwrite(Value old, Operation *launch,
                          const SymbolTable &symbols) {
  func::FuncOp kernel = kernelOf(launch, symbols);
  if (!kernel || kernel.isExternal())
    return false;
  // In an inner loop, the next step would read it again.
  for (Operation *outer = launch; outer->getBlock() != old.getParentBlock();
       outer = outer->getParentOp())
    if (!isa<prim::CaseOp>(outer->getParentOp()))
      return false;

  SmallVector<unsigned> overlapping;
  for (OpOperand *use : readersOf(old)) {
    Operation *reader = use->getOwner();
    // A size is measured again after recursion.
    if (isa<prim::MeasureOp>(reader))
      return false;
    if (reader == launch
            ? !isReadInStep(kernel.getArgument(use->getOperandNumber()),
                            symbols)
            : !cannotFollow(reader, launch))
      return false;
    if (reader == launch)
      overlapping.push_back(use->getOperandNumber());
  }
  for (unsigned position : overlapping)
    kernel.setArgAttr(position, HostDialect::inPlaceAttr,
                      UnitAttr::get(kernel.getContext()));
  return true;
}
