//===- PlanMemory.cpp - Place buffers in the workspace --------------------===//
//
// Runs a best-fit allocator over the program at compile time. A buffer is free
// again after its last use; if that is inside a loop that began after the
// buffer did, then after that loop.
//
// Ensures: each `host.alloc` has an offset, and the module a workspace size.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/Host/Passes.h"

#include "Host/Ops.h"
#include "graft/Support/LLVM.h"
#include "graft/abi.h"

#include <map>
#include <set>

namespace graft::host {
#define GEN_PASS_DEF_PLANMEMORY
#include "graft/Target/Host/Passes.h.inc"
} // namespace graft::host

using namespace mlir;
using namespace graft;
using namespace graft::host;

namespace {
class Arena {
public:
  uint64_t allocate(uint64_t size) {
    if (auto fit = holesBySize.lower_bound({size, 0});
        fit != holesBySize.end()) {
      uint64_t offset = fit->second;
      addHole(offset + size, takeHole(offset) - size);
      return offset;
    }
    // Nothing fits, so the arena grows; by less if it ends in a hole.
    uint64_t offset = mergeBackwards(end);
    end = offset + size;
    return offset;
  }

  void free(uint64_t offset, uint64_t size) {
    uint64_t limit = offset + size;
    if (holes.contains(limit))
      limit += takeHole(limit);
    offset = mergeBackwards(offset);
    addHole(offset, limit - offset);
  }

  uint64_t size() const { return end; }

private:
  void addHole(uint64_t offset, uint64_t size) {
    if (size == 0)
      return;
    holes[offset] = size;
    holesBySize.insert({size, offset});
  }

  uint64_t takeHole(uint64_t offset) {
    uint64_t size = holes.extract(offset).mapped();
    holesBySize.erase({size, offset});
    return size;
  }

  /// Takes the hole that ends at `offset`, if there is one, and gives where the
  /// free space then begins.
  uint64_t mergeBackwards(uint64_t offset) {
    auto next = holes.lower_bound(offset);
    if (next == holes.begin())
      return offset;
    auto [start, size] = *std::prev(next);
    return start + size == offset ? offset - takeHole(start) : offset;
  }

  std::map<uint64_t, uint64_t> holes;
  std::set<std::pair<uint64_t, uint64_t>> holesBySize;
  uint64_t end = 0;
};
} // namespace

/// The op in the buffer's own block after which nothing reads it.
static Operation *lastUse(AllocOp buffer) {
  Operation *last = buffer;
  SmallVector<Operation *> users(buffer->getUsers());
  while (!users.empty()) {
    Operation *user = users.pop_back_val();
    if (isa<StepOp>(user))
      llvm::append_range(users, user->getUsers());
    if (Operation *beside = buffer->getBlock()->findAncestorOpInBlock(*user);
        last->isBeforeInBlock(beside))
      last = beside;
  }
  return last;
}

static uint64_t footprint(AllocOp buffer) {
  return llvm::alignTo(std::max<uint64_t>(buffer.getSize(), 1),
                       GRAFT_ABI1_ALIGNMENT);
}

static uint64_t plan(func::FuncOp entry, bool reuse) {
  Arena arena;
  DenseMap<Operation *, SmallVector<std::pair<uint64_t, uint64_t>, 2>>
      freedAfter;
  // In post-order a loop comes after its body.
  entry.walk([&](Operation *op) {
    if (auto buffer = dyn_cast<AllocOp>(op)) {
      uint64_t offset = arena.allocate(footprint(buffer));
      buffer.setOffset(offset);
      if (reuse)
        freedAfter[lastUse(buffer)].emplace_back(offset, footprint(buffer));
    }
    for (auto [offset, size] : freedAfter.lookup(op))
      arena.free(offset, size);
  });
  return arena.size();
}

namespace {
struct PlanMemory : host::impl::PlanMemoryBase<PlanMemory> {
  using Base::Base;

  void runOnOperation() override {
    // An instance runs one call at a time, so all entries share the workspace.
    uint64_t size = 0;
    for (func::FuncOp function : getOperation().getOps<func::FuncOp>())
      size = std::max(size, plan(function, reuse));
    getOperation()->setAttr(
        HostDialect::workspaceAttr,
        Builder(&getContext()).getI64IntegerAttr(static_cast<int64_t>(size)));
  }
};
} // namespace
