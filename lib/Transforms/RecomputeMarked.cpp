//===- RecomputeMarked.cpp - NNVM's mirror --------------------------------===//
//
// What the user marked is not kept for the backward pass, but computed again
// from the nearest values that are. It runs before fusion, so that a cheap copy
// becomes part of the kernel that reads it.
//
//===----------------------------------------------------------------------===//

#include "graft/Transforms/Passes.h"

#include "Mirror.h"
#include "Prim/Marks.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace graft {
#define GEN_PASS_DEF_RECOMPUTEMARKED
#include "graft/Transforms/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {
struct RecomputeMarked : graft::impl::RecomputeMarkedBase<RecomputeMarked> {
  void runOnOperation() override {
    getOperation().walk([](Block *block) {
      mirror(*block, [](Operation *op) {
        return prim::hasMark(op->getLoc(), prim::Mark::Recompute) &&
               isMemoryEffectFree(op);
      });
    });
  }
};
} // namespace
