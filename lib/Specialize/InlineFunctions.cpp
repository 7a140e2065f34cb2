//===- InlineFunctions.cpp - Inline all that can be -----------------------===//
//
// Fusion and folding work within a function, so calls are inlined, callees
// first. One function of each cycle stays, and thereby calls itself. So does a
// large function with many callers, lest a graph of calls unfold into a huge
// tree.
//
// Requires: mutations are ordered.
//
//===----------------------------------------------------------------------===//

#include "graft/Specialize/Passes.h"

#include "Calls.h"
#include "Graft/Ops.h"
#include "mlir/IR/IRMapping.h"

namespace graft {
#define GEN_PASS_DEF_INLINEFUNCTIONS
#include "graft/Specialize/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

static void inlineCall(func::CallOp call, func::FuncOp callee) {
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  OpBuilder builder(call);
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping);
  call.replaceAllUsesWith(llvm::map_to_vector(
      callee.front().getTerminator()->getOperands(),
      [&](Value result) { return mapping.lookup(result); }));
  call.erase();
}

namespace {
struct InlineFunctions : graft::impl::InlineFunctionsBase<InlineFunctions> {
  void runOnOperation() override {
    constexpr size_t largeSize = 2000;
    Calls calls(getOperation());
    DenseSet<func::FuncOp> inlinable;
    for (func::FuncOp function : calls.postOrder) {
      eraseDeadCode(function);
      function.walk([&](func::CallOp call) {
        if (inlinable.contains(calls.callee(call)))
          inlineCall(call, calls.callee(call));
      });
      eraseDeadCode(function);
      size_t size = 0;
      function.walk([&](Operation *) { ++size; });
      if (!function.isExternal() && !calls.cycleHeads.contains(function) &&
          (size < largeSize || calls.callCounts[function] == 1))
        inlinable.insert(function);
    }

    Calls remaining(getOperation());
    for (func::FuncOp function :
         llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>()))
      if (!remaining.postOrder.contains(function))
        function.erase();
  }
};
} // namespace
