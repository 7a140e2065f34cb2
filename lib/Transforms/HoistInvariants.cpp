//===- HoistInvariants.cpp - Move work out of loops -----------------------===//
//
// MLIR's own pass looks only at operands. An op may also depend, by its type,
// on a size that the loop measures.
//
//===----------------------------------------------------------------------===//

#include "graft/Transforms/Passes.h"

#include "Prim/Conditions.h"
#include "Prim/Ops.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace graft {
#define GEN_PASS_DEF_HOISTINVARIANTS
#include "graft/Transforms/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {
struct HoistInvariants : graft::impl::HoistInvariantsBase<HoistInvariants> {
  void runOnOperation() override {
    getOperation().walk([](LoopLikeOpInterface loop) {
      // What comes before the first such measurement cannot depend on it.
      DenseSet<Operation *> afterMeasuring;
      for (Operation &op : loop->getRegion(0).front())
        if (!afterMeasuring.empty() || !isMemoryEffectFree(&op))
          afterMeasuring.insert(&op);
      moveLoopInvariantCode(
          loop.getLoopRegions(),
          [&](Value value, Region *) {
            return loop.isDefinedOutsideOfLoop(value);
          },
          [&](Operation *op, Region *) {
            return isPure(op) &&
                   (!afterMeasuring.contains(op) || !prim::hasNamedSizes(op));
          },
          [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
    });
  }
};
} // namespace
