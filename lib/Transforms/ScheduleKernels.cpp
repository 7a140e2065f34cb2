//===- ScheduleKernels.cpp - Launch early what frees memory ---------------===//
//
// A kernel stands where its last op did. For a weight's gradient that is fused
// into its update, that is after the whole backward pass, and everything that
// it reads would live until then. So a kernel that frees more memory than it
// takes moves up as far as it can.
//
// Requires: kernels are formed.
//
//===----------------------------------------------------------------------===//

#include "graft/Transforms/Passes.h"

#include "Prim/Ops.h"
#include "graft/Transforms/Launches.h"

namespace graft {
#define GEN_PASS_DEF_SCHEDULEKERNELS
#include "graft/Transforms/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {
/// Gives each op a place, and then sorts them. Moving ops one at a time would
/// make MLIR number the block anew for each.
class Scheduler {
public:
  Scheduler(Block &block, const SymbolTable &symbols)
      : block(block), symbols(symbols) {}

  void run();

private:
  /// A slot, which is the position of an op that stays where it is, and then
  /// the op's own position.
  using Place = std::pair<size_t, size_t>;

  /// Found once for each tensor, since thousands of kernels may read one.
  struct Usage {
    int64_t bytes;
    SmallVector<OpOperand *> reads;
  };
  const Usage &usageOf(Value tensor);

  /// The slot after which `launch` can run, if it is worth moving.
  std::optional<size_t> earliestSlot(Operation *launch);

  /// The last slot in which another op reads a tensor; nothing if one comes
  /// after `launch`.
  std::optional<size_t> lastOtherRead(const Usage &usage,
                                      Operation *launch) const;

  size_t slotOf(Operation *op) const { return places.lookup(op).first; }

  Block &block;
  const SymbolTable &symbols;
  DenseMap<Operation *, Place> places;
  DenseMap<Value, Usage> usages;
};
} // namespace

const Scheduler::Usage &Scheduler::usageOf(Value tensor) {
  auto [entry, isNew] = usages.try_emplace(tensor);
  if (isNew)
    entry->second = {tensor.getParentBlock() == &block ? workspaceBytes(tensor)
                                                       : 0,
                     readersOf(tensor)};
  return entry->second;
}

std::optional<size_t> Scheduler::lastOtherRead(const Usage &usage,
                                               Operation *launch) const {
  size_t slot = 0;
  for (OpOperand *use : usage.reads) {
    Operation *reader = block.findAncestorOpInBlock(*use->getOwner());
    if (reader != launch && !places.contains(reader))
      return std::nullopt;
    slot = std::max(slot, slotOf(reader));
  }
  return slot;
}

std::optional<size_t> Scheduler::earliestSlot(Operation *launch) {
  size_t slot = 0;
  int64_t freed = 0, taken = workspaceBytes(launch->getResults());
  for (Value operand : launch->getOperands()) {
    slot = std::max(slot, slotOf(operand.getDefiningOp()));
    Value storage = storageOf(operand);
    const Usage &usage = usageOf(storage);
    // An update in place must follow all reads of the old value.
    bool mayBeUpdated =
        isa<BlockArgument>(storage) && taken == 0 &&
        llvm::any_of(launch->getResultTypes(), [&](Type result) {
          return prim::specOf(result).sizeInBytes() ==
                 prim::specOf(storage).sizeInBytes();
        });
    if (!mayBeUpdated && usage.bytes <= 2 * taken)
      continue;
    if (std::optional<size_t> read = lastOtherRead(usage, launch)) {
      freed += usage.bytes;
      slot = std::max(slot, *read);
    }
  }
  return freed > 0 ? std::optional(slot) : std::nullopt;
}

void Scheduler::run() {
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(block.without_terminator()));
  // No kernel may pass what could measure a size that it uses.
  bool measuresSizes =
      symbols.getOp()->hasAttr(prim::PrimDialect::measuredAttr);
  size_t barrier = 0;
  for (auto [index, op] : llvm::enumerate(ops)) {
    size_t own = index + 1, slot = own;
    if (isAlias(op) || isa<prim::WeightOp>(op))
      slot = op->getNumOperands() == 0
                 ? 0
                 : slotOf(op->getOperand(0).getDefiningOp());
    else if (kernelOf(op, symbols))
      slot = std::max(earliestSlot(op).value_or(own), barrier);
    else if (measuresSizes && !isMemoryEffectFree(op))
      barrier = own;
    places[op] = {slot, own};
  }
  llvm::sort(ops, [&](Operation *lhs, Operation *rhs) {
    return places[lhs] < places[rhs];
  });
  for (Operation *op : ops)
    op->moveBefore(block.getTerminator());
}

namespace {
struct ScheduleKernels : graft::impl::ScheduleKernelsBase<ScheduleKernels> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    forEachHostBlock(getOperation(),
                     [&](Block &block) { Scheduler(block, symbols).run(); });
  }
};
} // namespace
