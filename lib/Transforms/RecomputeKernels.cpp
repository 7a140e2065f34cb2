//===- RecomputeKernels.cpp - Choose what to compute again ----------------===//
//
// Each forward kernel's result is either kept for the backward pass, or dropped
// and computed once more. A local search makes that choice: it flips one kernel
// at a time, replays the program's use of memory, and keeps the flip if the
// peak falls by more than the added time is worth.
//
// Requires: kernels are formed and scheduled.
//
//===----------------------------------------------------------------------===//

#include "graft/Transforms/Passes.h"

#include "Mirror.h"
#include "Prim/Marks.h"
#include "Prim/Ops.h"
#include "graft/Transforms/Launches.h"

namespace graft {
#define GEN_PASS_DEF_RECOMPUTEKERNELS
#include "graft/Transforms/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

/// Roughly in cycles, of a core that does 16 multiply-adds or moves 4 bytes in
/// each.
static double costOf(func::FuncOp kernel, const SymbolTable &symbols) {
  double cycles = 0;
  for (auto stage : kernel.getOps<func::CallOp>())
    cycles += costOf(kernelOf(stage, symbols), symbols);
  if (cycles > 0)
    return cycles;
  for (Type type : llvm::concat<const Type>(kernel.getArgumentTypes(),
                                            kernel.getResultTypes()))
    cycles +=
        static_cast<double>(prim::specOf(type).sizeInBytes().estimate()) / 4;
  for (auto op : kernel.getOps<prim::FusibleOpInterface>())
    if (op.getFusionRole() != prim::FusionRole::View)
      cycles += static_cast<double>(
                    prim::shapeOf(op->getResult(0)).numElements().estimate()) *
                static_cast<double>(op.getTermCount().estimate()) / 16;
  return cycles;
}

namespace {
class Search {
public:
  Search(Block &block, const SymbolTable &symbols);

  /// The kernels to drop.
  DenseSet<Operation *> run();

private:
  struct Step {
    Operation *op;
    double bytes = 0;
    /// Of the results that nothing reads.
    double scratchBytes = 0;
    double cost = 0;
    SmallVector<size_t, 4> inputs = {};
    bool isBackward = false;
    bool canDrop = false;
    bool isDropped = false;
  };

  struct Outcome {
    double peak;
    double addedCost;
  };

  /// What the program would need after `mirror` with the present choice.
  Outcome replay() const;

  /// The most time that may be added, as a share of the whole.
  static constexpr double timeLimit = 0.3;
  /// By what share the peak must fall to be worth doubling the time.
  static constexpr double priceOfTime = 0.3;
  /// These keep the search quick on very large programs.
  static constexpr size_t maxCandidates = 600;
  static constexpr int maxRounds = 8;

  std::vector<Step> steps;
  double totalCost = 0;
};
} // namespace

Search::Search(Block &block, const SymbolTable &symbols) {
  DenseMap<Operation *, size_t> positions;
  for (Operation &op : block) {
    if (isAlias(&op) || isa<prim::WeightOp>(op))
      continue;
    SmallVector<Value> read, unread;
    for (Value result : op.getResults())
      (result.use_empty() ? unread : read).push_back(result);
    Step step{.op = &op,
              .bytes = static_cast<double>(workspaceBytes(read)),
              .scratchBytes = static_cast<double>(workspaceBytes(unread)),
              .isBackward = prim::hasMark(op.getLoc(), prim::Mark::Backward)};
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (auto producer = positions.find(storageOf(operand).getDefiningOp());
            producer != positions.end())
          step.inputs.push_back(producer->second);
    });
    if (func::FuncOp kernel = kernelOf(&op, symbols)) {
      step.cost = costOf(kernel, symbols);
      step.isDropped = step.canDrop =
          !step.isBackward && read.size() == 1 && step.bytes > 0;
    }
    totalCost += step.cost;
    positions[&op] = steps.size();
    steps.push_back(step);
  }
  // The search begins with the program as it is, which keeps just what the
  // backward pass reads.
  for (const Step &step : steps)
    if (step.isBackward)
      for (size_t input : step.inputs)
        steps[input].isDropped = false;
}

Search::Outcome Search::replay() const {
  struct Run {
    const Step *step;
    size_t lastReader;
  };
  SmallVector<Run> runs;
  std::vector<size_t> original(steps.size()), latest(steps.size());
  auto execute = [&](size_t position, const std::vector<size_t> &sources) {
    for (size_t input : steps[position].inputs)
      runs[sources[input]].lastReader = runs.size();
    latest[position] = runs.size();
    runs.push_back({&steps[position], runs.size()});
  };

  double addedCost = 0;
  std::vector<bool> isCopied(steps.size());
  for (auto [position, step] : llvm::enumerate(steps)) {
    SmallVector<size_t> needed{position};
    for (size_t next = 0; step.isBackward && next < needed.size(); ++next)
      for (size_t input : steps[needed[next]].inputs)
        if (steps[input].isDropped && !isCopied[input]) {
          isCopied[input] = true;
          addedCost += steps[input].cost;
          needed.push_back(input);
        }
    llvm::sort(needed);
    for (size_t each : needed)
      execute(each, step.isBackward ? latest : original);
    original[position] = latest[position];
  }

  // A high norm in place of the maximum, so that to lower one of several equal
  // peaks counts as progress.
  constexpr double norm = 16;
  std::vector<double> freed(runs.size());
  double live = 0, sum = 0;
  for (auto [time, run] : llvm::enumerate(runs)) {
    live += run.step->bytes;
    sum += std::pow(live + run.step->scratchBytes, norm);
    freed[run.lastReader] += run.step->bytes;
    live -= freed[time];
  }
  return {std::pow(sum, 1 / norm), addedCost};
}

DenseSet<Operation *> Search::run() {
  if (llvm::none_of(steps, [](const Step &step) { return step.isBackward; }))
    return {};
  auto candidates =
      llvm::filter_to_vector(llvm::make_pointer_range(steps),
                             [](const Step *step) { return step->canDrop; });
  auto sortBy = [&](auto merit) {
    llvm::sort(candidates, [&](const Step *lhs, const Step *rhs) {
      return std::pair(-merit(lhs), lhs) < std::pair(-merit(rhs), rhs);
    });
  };
  sortBy([](const Step *step) { return step->bytes; });
  candidates.truncate(std::min(candidates.size(), maxCandidates));
  sortBy([](const Step *step) { return step->bytes / step->cost; });

  auto score = [&] {
    auto [peak, addedCost] = replay();
    double addedTime = addedCost / totalCost;
    return addedTime > timeLimit ? HUGE_VAL
                                 : std::log(peak) + priceOfTime * addedTime;
  };
  double best = score();
  for (int round = 0; round < maxRounds; ++round) {
    double before = best;
    for (Step *step : candidates) {
      step->isDropped = !step->isDropped;
      if (double flipped = score(); flipped < best)
        best = flipped;
      else
        step->isDropped = !step->isDropped;
    }
    if (best == before)
      break;
  }

  DenseSet<Operation *> dropped;
  for (const Step &step : steps)
    if (step.isDropped)
      dropped.insert(step.op);
  return dropped;
}

namespace {
struct RecomputeKernels : graft::impl::RecomputeKernelsBase<RecomputeKernels> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    forEachHostBlock(getOperation(), [&](Block &block) {
      DenseSet<Operation *> dropped = Search(block, symbols).run();
      mirror(block, [&](Operation *op) { return dropped.contains(op); });
    });
  }
};
} // namespace
