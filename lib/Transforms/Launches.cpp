//===- Launches.cpp - Questions about a program of kernels ----------------===//

#include "graft/Transforms/Launches.h"

#include "Prim/Ops.h"

using namespace mlir;
using namespace graft;

func::FuncOp graft::kernelOf(Operation *op, const SymbolTable &symbols) {
  auto call = dyn_cast_if_present<func::CallOp>(op);
  auto callee =
      call ? symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr())
           : nullptr;
  return callee && callee->hasAttr(prim::PrimDialect::kernelAttr) ? callee
                                                                  : nullptr;
}

Value graft::baseOf(Operation *launch, const SymbolTable &symbols) {
  func::FuncOp kernel = kernelOf(launch, symbols);
  if (!kernel || kernel.isExternal() || kernel.getNumResults() == 0)
    return nullptr;
  Operation *last =
      kernel.front().getTerminator()->getOperand(0).getDefiningOp();
  auto insert = dyn_cast_if_present<prim::InsertOp>(last);
  Value base = insert ? insert.getBase() : baseOf(last, symbols);
  return base ? launch->getOperand(
                    cast<BlockArgument>(storageOf(base)).getArgNumber())
              : nullptr;
}

bool graft::isAlias(Operation *op) {
  return isa_and_present<prim::ReshapeOp, prim::ReinterpretOp>(op);
}

Value graft::storageOf(Value tensor) {
  while (isAlias(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

SmallVector<OpOperand *> graft::readersOf(Value tensor) {
  SmallVector<OpOperand *> readers;
  for (OpOperand &use : tensor.getUses()) {
    if (isAlias(use.getOwner()))
      readers.append(readersOf(use.getOwner()->getResult(0)));
    else
      readers.push_back(&use);
  }
  return readers;
}

void graft::moveAliases(Value tensor, Operation *op) {
  for (Operation *user : tensor.getUsers())
    if (isAlias(user) &&
        op->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(op)) {
      moveAliases(user->getResult(0), op);
      user->moveAfter(op);
    }
}

int64_t graft::workspaceBytes(ValueRange tensors) {
  auto isReturn = [](OpOperand *use) {
    return isa<func::ReturnOp>(use->getOwner());
  };
  int64_t bytes = 0;
  for (Value tensor : tensors)
    if (isa<OpResult>(tensor) && !tensor.getDefiningOp<prim::WeightOp>() &&
        llvm::none_of(readersOf(tensor), isReturn))
      bytes += prim::specOf(tensor).sizeInBytes().estimate();
  return bytes;
}

void graft::forEachHostBlock(ModuleOp module,
                             function_ref<void(Block &)> visit) {
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (!function->hasAttr(prim::PrimDialect::kernelAttr))
      function.walk([&](Block *block) { visit(*block); });
}
