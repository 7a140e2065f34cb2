//===- PlanMemory.cpp - Place buffers in the workspace --------------------===//
//
// Runs a best-fit allocator over the program at compile time. A buffer is free
// again after its last use; if that is inside a loop that began after the
// buffer did, then after that loop.
//
// A function that is invoked has a frame, which follows its caller's.
//
// Ensures: each `host.alloc` has an offset, and the module a workspace size.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/Host/Passes.h"

#include "Host/Ops.h"
#include "Prim/Ops.h"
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
  entry.walk([&](InvokeOp invoke) { invoke.setFrame(arena.size()); });
  return arena.size();
}

/// How deep the invocations under `function` nest, or nothing if they recurse
/// without a known bound. `depths` has what is known.
static std::optional<int64_t>
depthUnder(func::FuncOp function, const SymbolTable &symbols,
           DenseMap<Operation *, std::optional<int64_t>> &depths) {
  if (auto [known, isNew] = depths.try_emplace(function); !isNew)
    return known->second;
  auto bound =
      function->getAttrOfType<IntegerAttr>(prim::PrimDialect::depthAttr);
  std::optional<int64_t> depth = 0;
  function.walk([&](InvokeOp invoke) {
    if (bound && invoke.getCallee() == function.getName())
      return;
    std::optional<int64_t> inner = depthUnder(
        symbols.lookup<func::FuncOp>(invoke.getCallee()), symbols, depths);
    depth = depth && inner ? std::optional(std::max(*depth, *inner + 1))
                           : std::nullopt;
  });
  return depths[function] =
             depth && bound ? *depth + bound.getInt() - 1 : depth;
}

namespace {
struct PlanMemory : host::impl::PlanMemoryBase<PlanMemory> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    // An instance runs one call at a time, so all entries share the workspace.
    uint64_t entryBytes = 0, frameBytes = 0;
    for (func::FuncOp function : module.getOps<func::FuncOp>()) {
      uint64_t &largest = function.isPublic() ? entryBytes : frameBytes;
      largest = std::max(largest, plan(function, reuse));
    }

    // By default, large frames get fewer levels.
    constexpr uint64_t usualDepth = 10'000, leastDepth = 100,
                       usualBytes = 1 << 30;
    int64_t recursionDepth =
        maxDepth > 0
            ? maxDepth
            : std::clamp(usualBytes / std::max<uint64_t>(frameBytes, 1),
                         leastDepth, usualDepth);
    SymbolTable symbols(module);
    DenseMap<Operation *, std::optional<int64_t>> depths;
    int64_t depth = 0;
    for (func::FuncOp function : module.getOps<func::FuncOp>())
      depth = std::max(
          depth,
          depthUnder(function, symbols, depths).value_or(recursionDepth));

    if (depth > 0)
      depth = std::max<int64_t>(depth, maxDepth);

    uint64_t size =
        llvm::SaturatingMultiplyAdd<uint64_t>(depth, frameBytes, entryBytes);
    Builder builder(module);
    module->setAttr(
        HostDialect::workspaceAttr,
        builder.getI64IntegerAttr(std::min<uint64_t>(size, INT64_MAX / 2)));
    if (depth > 0)
      module->setAttr(HostDialect::depthAttr, builder.getI64IntegerAttr(depth));
  }
};
} // namespace
