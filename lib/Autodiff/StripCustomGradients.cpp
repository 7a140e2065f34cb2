//===- StripCustomGradients.cpp - Remove spent overrides ------------------===//
//
//   %s = prim.custom_gradient %x ...
//   %y = prim.unary exp %s             =>    %y = prim.unary exp %x
//
// This cannot be a folder: an override has to survive until the last gradient,
// of any order, has been built. While a `prim.grad` remains, it does nothing.
//
//===----------------------------------------------------------------------===//

#include "graft/Autodiff/Passes.h"

#include "Prim/Ops.h"

namespace graft {
#define GEN_PASS_DEF_STRIPCUSTOMGRADIENTS
#include "graft/Autodiff/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {
struct StripCustomGradients
    : graft::impl::StripCustomGradientsBase<StripCustomGradients> {
  void runOnOperation() override {
    if (getOperation()
            .walk([](prim::GradOp) { return WalkResult::interrupt(); })
            .wasInterrupted())
      return markAllAnalysesPreserved();
    getOperation().walk([](prim::CustomGradientOp op) {
      op.replaceAllUsesWith(op.getValue());
      op.erase();
    });
  }
};
} // namespace
