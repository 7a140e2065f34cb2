//===- OrderMutations.cpp - Parameters as a flow of values ----------------===//
//
// A read becomes the value that was assigned last, so it sees earlier writes;
// an assignment makes a new value, so it cannot disturb earlier reads. That is
// the order which NNVM's OrderMutation keeps with control edges.
//
//   %a = graft.read "p"
//   graft.assign "p", %b       =>    func @f(%p) -> (..., %b)
//   %c = graft.read "p"              with %p for %a, and %b for %c
//
// A function takes the state that it or its callees use, and also returns what
// they assign. A parameter that nothing assigns is a weight.
//
// Requires: tuples and closures are removed.
// Ensures:  no op has a side effect. Entries mark their state.
//
//===----------------------------------------------------------------------===//

#include "graft/Specialize/Passes.h"

#include "Calls.h"
#include "Graft/Ops.h"

#include <map>

namespace graft {
#define GEN_PASS_DEF_ORDERMUTATIONS
#include "graft/Specialize/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {
/// Sorted by key, so that callers and callees agree on the order.
using Parameters = std::map<StringRef, Type>;
using State = llvm::DenseMap<StringRef, Value>;

struct Effects {
  Parameters used;
  Parameters assigned;
};

class Threader {
public:
  explicit Threader(ModuleOp module) : calls(module) {}

  void run();

private:
  Effects effectsWithin(Operation *root);
  void thread(func::FuncOp function);
  /// Threads `state` through `block`, and adds the last values of `assigned` to
  /// its terminator.
  void thread(Block &block, State state, const Parameters &assigned);
  /// Replaces `op` by a copy that also gives the new values of `assigned`.
  static void addResults(Operation *op, const Parameters &assigned,
                         State &state);

  Calls calls;
  llvm::DenseSet<StringRef> everAssigned;
  llvm::DenseMap<func::FuncOp, Effects> effects;
};
} // namespace

Effects Threader::effectsWithin(Operation *root) {
  Effects found;
  root->walk([&](Operation *op) {
    if (auto read = dyn_cast<ReadOp>(op);
        read && everAssigned.contains(read.getKey())) {
      found.used[read.getKey()] = read.getType();
    } else if (auto assign = dyn_cast<AssignOp>(op)) {
      found.used[assign.getKey()] = found.assigned[assign.getKey()] =
          assign.getValue().getType();
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      const Effects &inner = effects[calls.callee(call)];
      found.used.insert(inner.used.begin(), inner.used.end());
      found.assigned.insert(inner.assigned.begin(), inner.assigned.end());
    }
  });
  return found;
}

void Threader::addResults(Operation *op, const Parameters &assigned,
                          State &state) {
  OperationState larger(op->getLoc(), op->getName(), op->getOperands(),
                        op->getResultTypes(), op->getAttrs());
  llvm::append_range(larger.types, llvm::make_second_range(assigned));
  for (Region &region : op->getRegions())
    larger.addRegion()->takeBody(region);
  ResultRange results = OpBuilder(op).create(larger)->getResults();
  for (auto [key, value] : llvm::zip_equal(llvm::make_first_range(assigned),
                                           results.take_back(assigned.size())))
    state[key] = value;
  op->replaceAllUsesWith(results.drop_back(assigned.size()));
  op->erase();
}

void Threader::thread(Block &block, State state, const Parameters &assigned) {
  auto pass = [&](Operation *op, const Parameters &parameters) {
    op->insertOperands(
        op->getNumOperands(),
        llvm::map_to_vector(llvm::make_first_range(parameters),
                            [&](StringRef key) { return state[key]; }));
  };
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto read = dyn_cast<ReadOp>(op)) {
      OpBuilder builder(read);
      Value present = state.lookup(read.getKey());
      read.replaceAllUsesWith(
          present ? present
                  : prim::WeightOp::create(builder, read.getLoc(),
                                           read.getType(), read.getKey()));
      read.erase();
    } else if (auto assign = dyn_cast<AssignOp>(op)) {
      state[assign.getKey()] = assign.getValue();
      assign.erase();
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      const Effects &inner = effects[calls.callee(call)];
      pass(call, inner.used);
      addResults(call, inner.assigned, state);
    } else if (isa<prim::CaseOp>(op)) {
      Parameters changed = effectsWithin(&op).assigned;
      for (Region &branch : op.getRegions())
        thread(branch.front(), state, changed);
      addResults(&op, changed, state);
    }
  }
  pass(block.getTerminator(), assigned);
}

void Threader::thread(func::FuncOp function) {
  Effects own = effects[function];
  Builder builder(function);
  SmallVector<DictionaryAttr> inputs, outputs;
  function.getAllArgAttrs(inputs);
  function.getAllResultAttrs(outputs);
  auto mark = [&](StringRef key) {
    return builder.getDictionaryAttr(builder.getNamedAttr(
        GraftDialect::stateAttr, builder.getStringAttr(key)));
  };

  Block &body = function.front();
  State state;
  for (auto [key, type] : own.used) {
    state[key] = body.addArgument(type, function.getLoc());
    inputs.push_back(mark(key));
  }
  llvm::append_range(
      outputs, llvm::map_range(llvm::make_first_range(own.assigned), mark));
  thread(body, state, own.assigned);
  function.setFunctionType(builder.getFunctionType(
      body.getArgumentTypes(), body.getTerminator()->getOperandTypes()));
  if (function.isPublic()) {
    function.setAllArgAttrs(inputs);
    function.setAllResultAttrs(outputs);
  }
}

void Threader::run() {
  auto defined =
      llvm::filter_to_vector(calls.postOrder, [](func::FuncOp function) {
        return !function.isExternal();
      });
  for (func::FuncOp function : defined)
    function.walk(
        [&](AssignOp assign) { everAssigned.insert(assign.getKey()); });
  // Around a cycle, effects take several rounds to reach every function.
  for (bool changed = !everAssigned.empty(); changed;) {
    changed = false;
    for (func::FuncOp function : defined) {
      Effects found = effectsWithin(function);
      changed |= found.used != effects[function].used ||
                 found.assigned != effects[function].assigned;
      effects[function] = std::move(found);
    }
  }
  for (func::FuncOp function : defined)
    thread(function);
}

namespace {
struct OrderMutations : graft::impl::OrderMutationsBase<OrderMutations> {
  void runOnOperation() override { Threader(getOperation()).run(); }
};
} // namespace
