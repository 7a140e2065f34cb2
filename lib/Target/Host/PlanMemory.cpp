//===- PlanMemory.cpp - Place buffers in the workspace --------------------===//
//
// The largest buffer goes first, and each takes the lowest place that is free
// for all of its life. A buffer is free again after its last use; if that is
// inside a loop that began after the buffer did, then after that loop.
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

namespace graft::host {
#define GEN_PASS_DEF_PLANMEMORY
#include "graft/Target/Host/Passes.h.inc"
} // namespace graft::host

using namespace mlir;
using namespace graft;
using namespace graft::host;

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

namespace {
struct Buffer {
  AllocOp op;
  uint64_t size;
  /// Positions in the program.
  size_t first;
  size_t last;
  uint64_t offset = 0;
};
} // namespace

static std::vector<Buffer> findBuffers(func::FuncOp function) {
  // In post-order a loop comes after its body.
  DenseMap<Operation *, size_t> positions;
  function.walk(
      [&](Operation *op) { positions.try_emplace(op, positions.size()); });
  std::vector<Buffer> buffers;
  function.walk([&](AllocOp op) {
    buffers.push_back(
        {op, footprint(op), positions[op], positions[lastUse(op)]});
  });
  return buffers;
}

static uint64_t plan(func::FuncOp function, bool reuse) {
  std::vector<Buffer> buffers = findBuffers(function);
  llvm::sort(buffers, [](const Buffer &lhs, const Buffer &rhs) {
    return std::tie(rhs.size, lhs.first) < std::tie(lhs.size, rhs.first);
  });
  uint64_t end = 0;
  // Those that have a place come first, in the order of their places.
  for (auto next = buffers.begin(); next != buffers.end(); ++next) {
    next->offset = reuse ? 0 : end;
    for (auto placed = buffers.begin();
         reuse && placed != next && placed->offset < next->offset + next->size;
         ++placed)
      if (placed->first <= next->last && next->first <= placed->last)
        next->offset = std::max(next->offset, placed->offset + placed->size);
    next->op.setOffset(next->offset);
    end = std::max(end, next->offset + next->size);
    std::rotate(std::ranges::upper_bound(buffers.begin(), next, next->offset,
                                         {}, &Buffer::offset),
                next, std::next(next));
  }
  function.walk([&](InvokeOp invoke) { invoke.setFrame(end); });
  return end;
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
