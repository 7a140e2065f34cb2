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
// A parameter's gradient is the sum over its reads, whichever values they saw.
// So a `prim.grad` takes one more input for it, its *origin*, to which each
// read within sends its gradient. Origins are passed to callees as state is.
//
// Requires: tuples and closures are removed.
// Ensures:  no op reads or assigns a parameter. Entries mark their state.
//
//===----------------------------------------------------------------------===//

#include "graft/Specialize/Passes.h"

#include "Calls.h"
#include "Graft/Ops.h"
#include "graft/Operators/Gradients.h"
#include "graft/Operators/TensorScope.h"
#include "graft/Support/Messages.h"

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
using Values = llvm::DenseMap<StringRef, Value>;

struct State {
  Values values;
  Values origins;
};

struct Effects {
  Parameters used;
  Parameters assigned;
  /// What is read and, somewhere, differentiated.
  Parameters traced;

  bool operator==(const Effects &) const = default;
};

class Threader {
public:
  explicit Threader(ModuleOp module) : calls(module) {}

  LogicalResult run();

private:
  Effects effectsWithin(Operation *root);
  void thread(func::FuncOp function);
  /// Threads `state` through `block`, and adds the last values of `assigned` to
  /// its terminator.
  void thread(Block &block, State state, const Parameters &assigned);
  void thread(prim::GradOp op, State &state);
  void threadRule(prim::CustomGradientOp op, const State &state);
  /// Puts what a scan or a loop assigns before the rest of its state.
  void threadLoop(Operation *op, MutableOperandRange carried, State &state);

  /// Replaces `op` by a copy that also gives the new values of `assigned`,
  /// after its own results or before them.
  static void addResults(Operation *op, const Parameters &assigned,
                         State &state, bool atFront = false);

  Calls calls;
  bool hasFailed = false;
  llvm::DenseSet<StringRef> everAssigned;
  llvm::DenseSet<StringRef> everDifferentiated;
  llvm::DenseMap<func::FuncOp, Effects> effects;
};
} // namespace

Effects Threader::effectsWithin(Operation *root) {
  Effects found;
  root->walk([&](Operation *op) {
    if (auto read = dyn_cast<ReadOp>(op)) {
      if (everAssigned.contains(read.getKey()))
        found.used[read.getKey()] = read.getType();
      if (everDifferentiated.contains(read.getKey()))
        found.traced[read.getKey()] = read.getType();
    } else if (auto assign = dyn_cast<AssignOp>(op)) {
      found.used[assign.getKey()] = found.assigned[assign.getKey()] =
          assign.getValue().getType();
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      const Effects &inner = effects[calls.callee(call)];
      found.used.insert(inner.used.begin(), inner.used.end());
      found.assigned.insert(inner.assigned.begin(), inner.assigned.end());
      found.traced.insert(inner.traced.begin(), inner.traced.end());
    }
  });
  return found;
}

void Threader::addResults(Operation *op, const Parameters &assigned,
                          State &state, bool atFront) {
  OperationState larger(op->getLoc(), op->getName(), op->getOperands(),
                        op->getResultTypes(), op->getAttrs());
  auto types = llvm::make_second_range(assigned);
  larger.types.insert(atFront ? larger.types.begin() : larger.types.end(),
                      types.begin(), types.end());
  for (Region &region : op->getRegions())
    larger.addRegion()->takeBody(region);
  ResultRange results = OpBuilder(op).create(larger)->getResults();
  for (auto [key, value] :
       llvm::zip(llvm::make_first_range(assigned),
                 results.drop_front(atFront ? 0 : op->getNumResults())))
    state.values[key] = value;
  op->replaceAllUsesWith(
      results.slice(atFront ? assigned.size() : 0, op->getNumResults()));
  op->erase();
}

/// The parameter's value at `user`.
static Value valueOf(StringRef key, Type type, const State &state,
                     Operation *user) {
  OpBuilder builder(user);
  Value present = state.values.lookup(key);
  return present ? present
                 : prim::WeightOp::create(builder, user->getLoc(), type, key);
}

/// Outside all gradients nothing flows to an origin, so any value of its type
/// serves.
static Value originOf(StringRef key, Type type, const State &state,
                      Operation *user) {
  Value origin = state.origins.lookup(key);
  return origin ? origin : valueOf(key, type, state, user);
}

static Value read(ReadOp op, const State &state) {
  Value present = valueOf(op.getKey(), op.getType(), state, op),
        origin = state.origins.lookup(op.getKey());
  if (!origin)
    return present;
  OpBuilder builder(op);
  TensorScope scope(builder, op.getLoc());
  return TensorScope::unwrap(
      straightThrough(TensorScope::wrap(present), TensorScope::wrap(origin)));
}

void Threader::thread(prim::GradOp op, State &state) {
  State inside = state;
  for (StringRef key : op.getParameters().getAsValueRange<StringAttr>()) {
    Type type = op.getResult(op.getInputs().size()).getType();
    op.getInputsMutable().append(originOf(key, type, state, op));
    inside.origins[key] = op.getBody()->addArgument(type, op.getLoc());
  }
  op.setParametersAttr(ArrayAttr::get(op.getContext(), {}));
  Parameters changed = effectsWithin(op).assigned;
  thread(*op.getBody(), inside, changed);
  addResults(op, changed, state);
}

void Threader::threadLoop(Operation *op, MutableOperandRange carried,
                          State &state) {
  Parameters changed = effectsWithin(op).assigned;
  Block &body = op->getRegion(0).front();
  State inside = state;
  SmallVector<Value> initial;
  for (auto [key, type] : changed) {
    inside.values[key] =
        body.insertArgument(initial.size(), type, op->getLoc());
    initial.push_back(valueOf(key, type, state, op));
  }
  thread(body, inside, changed);
  if (changed.empty())
    return;
  SmallVector<Value> yielded(body.getTerminator()->getOperands());
  std::rotate(yielded.begin(), yielded.end() - changed.size(), yielded.end());
  body.getTerminator()->setOperands(yielded);
  llvm::append_range(initial, carried.getAsOperandRange());
  carried.assign(initial);
  addResults(op, changed, state, /*atFront=*/true);
}

void Threader::threadRule(prim::CustomGradientOp op, const State &state) {
  if (Parameters changed = effectsWithin(op).assigned; !changed.empty()) {
    emitError(op.getLoc(), "a gradient rule must neither assign parameters nor "
                           "draw random numbers, but it changes " +
                               quote(changed.begin()->first));
    hasFailed = true;
  }
  // Most rules are only primitives, and need no copy of the state.
  if (op.getRule()
          .walk([](Operation *inner) {
            return isa<ReadOp, func::CallOp>(inner) ? WalkResult::interrupt()
                                                    : WalkResult::advance();
          })
          .wasInterrupted())
    thread(op.getRule().front(), state, {});
}

void Threader::thread(Block &block, State state, const Parameters &assigned) {
  auto pass = [&](Operation *op, const Parameters &parameters, auto find) {
    for (auto [key, type] : parameters)
      op->insertOperands(op->getNumOperands(), find(key, type, state, op));
  };
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto reading = dyn_cast<ReadOp>(op)) {
      reading.replaceAllUsesWith(read(reading, state));
      reading.erase();
    } else if (auto assign = dyn_cast<AssignOp>(op)) {
      state.values[assign.getKey()] = assign.getValue();
      assign.erase();
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      const Effects &inner = effects[calls.callee(call)];
      pass(call, inner.used, valueOf);
      pass(call, inner.traced, originOf);
      addResults(call, inner.assigned, state);
    } else if (auto gradient = dyn_cast<prim::GradOp>(op)) {
      thread(gradient, state);
    } else if (auto scan = dyn_cast<prim::ScanOp>(op)) {
      threadLoop(scan, scan.getStateMutable(), state);
    } else if (auto loop = dyn_cast<prim::LoopOp>(op)) {
      threadLoop(loop, loop.getStateMutable(), state);
    } else if (isa<prim::CaseOp>(op)) {
      Parameters changed = effectsWithin(&op).assigned;
      for (Region &branch : op.getRegions())
        thread(branch.front(), state, changed);
      addResults(&op, changed, state);
    } else if (auto custom = dyn_cast<prim::CustomGradientOp>(op);
               custom && !custom.getRule().empty()) {
      threadRule(custom, state);
    }
  }
  pass(block.getTerminator(), assigned, valueOf);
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
    state.values[key] = body.addArgument(type, function.getLoc());
    inputs.push_back(mark(key));
  }
  if (!function.isPublic())
    for (auto [key, type] : own.traced)
      state.origins[key] = body.addArgument(type, function.getLoc());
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

LogicalResult Threader::run() {
  auto defined =
      llvm::filter_to_vector(calls.postOrder, [](func::FuncOp function) {
        return !function.isExternal();
      });
  for (func::FuncOp function : defined) {
    function.walk([&](AssignOp op) { everAssigned.insert(op.getKey()); });
    function.walk([&](prim::GradOp op) {
      everDifferentiated.insert_range(
          op.getParameters().getAsValueRange<StringAttr>());
    });
  }
  // Around a cycle, effects take several rounds to reach every function.
  for (bool changed = !everAssigned.empty() || !everDifferentiated.empty();
       changed;) {
    changed = false;
    for (func::FuncOp function : defined) {
      Effects found = effectsWithin(function);
      changed |= found != effects[function];
      effects[function] = std::move(found);
    }
  }
  for (func::FuncOp function : defined)
    thread(function);
  return failure(hasFailed);
}

namespace {
struct OrderMutations : graft::impl::OrderMutationsBase<OrderMutations> {
  void runOnOperation() override {
    if (failed(Threader(getOperation()).run()))
      signalPassFailure();
  }
};
} // namespace
