//===- Calls.cpp - Who calls whom -----------------------------------------===//

#include "Calls.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace graft;

Calls::Calls(ModuleOp module) : symbols(module) {
  for (func::FuncOp function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !callCounts.contains(function))
      visit(function);
}

void Calls::visit(func::FuncOp function) {
  callCounts[function] = 0;
  function.walk([&](func::CallOp call) {
    func::FuncOp target = callee(call);
    if (!callCounts.contains(target))
      visit(target);
    else if (!postOrder.contains(target))
      cycleHeads.insert(target);
    ++callCounts[target];
  });
  postOrder.insert(function);
}

void graft::eraseDeadCode(func::FuncOp function) {
  function.getBody().walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (op->use_empty() && !op->hasTrait<OpTrait::IsTerminator>())
          op->erase();
      });
}
