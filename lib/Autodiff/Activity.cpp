//===- Activity.cpp - Which values need a gradient ------------------------===//

#include "Activity.h"

#include "Rules.h"

using namespace mlir;
using namespace graft;
using namespace graft::autodiff;

static bool isLossHead(Operation *op) {
  auto custom = dyn_cast<prim::CustomGradientOp>(op);
  return custom && !custom.getRule().empty() &&
         custom.getRule().getArgument(0).use_empty();
}

bool autodiff::hasLossHead(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isLossHead(inner) ? WalkResult::interrupt()
                                 : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
/// Which values vary with which.
struct Dependences {
  using Edges = DenseMap<Value, SmallVector<Value, 2>>;

  void add(Value from, Value to) {
    if (getElementTypeOrSelf(from).isInteger(1) ||
        getElementTypeOrSelf(to).isInteger(1))
      return;
    forwards[from].push_back(to);
    backwards[to].push_back(from);
  }

  void addPairs(ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip(from, to))
      add(source, target);
  }

  void addOp(Operation *op);

  Edges forwards;
  Edges backwards;
};
} // namespace

void Dependences::addOp(Operation *op) {
  if (isa<prim::CaseOp, prim::LoopOp, prim::ScanOp>(op)) {
    for (Region &region : op->getRegions()) {
      addPairs(region.front().getTerminator()->getOperands(), op->getResults());
      addPairs(op->getOperands(), region.getArguments());
    }
    auto scan = dyn_cast<prim::ScanOp>(op);
    ValueRange state = op->getRegion(0).getArguments();
    state = scan ? state.take_front(scan.getState().size()) : state;
    addPairs(state, op->getResults());
    addPairs(op->getResults(), state);
    return;
  }
  for (OpOperand &operand : op->getOpOperands())
    if (carriesGradient(operand))
      for (Value result : op->getResults())
        add(operand.get(), result);
}

static DenseSet<Value> reach(SmallVector<Value> pending,
                             const Dependences::Edges &edges) {
  DenseSet<Value> reached;
  while (!pending.empty())
    if (Value value = pending.pop_back_val(); reached.insert(value).second)
      pending.append(edges.lookup(value));
  return reached;
}

Activity::Activity(Block &block, ValueRange inputs, ValueRange outputs) {
  Dependences dependences;
  SmallVector<Value> roots(outputs);
  block.walk<WalkOrder::PreOrder>([&](Operation *op) {
    dependences.addOp(op);
    auto custom = dyn_cast<prim::CustomGradientOp>(op);
    if (isLossHead(op))
      llvm::append_range(roots, custom.getInputs());
    return custom ? WalkResult::skip() : WalkResult::advance();
  });
  varied = reach(inputs, dependences.forwards);
  useful = reach(roots, dependences.backwards);
}
