//===- RequireFixedShapes.cpp - Refuse named dimensions -------------------===//
//
// Types and shape rules know named dimensions, but memory plans and kernels
// need integers.
//
// Ensures: every tensor has a static shape.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/Host/Passes.h"

#include "Prim/TensorTypes.h"

namespace graft::host {
#define GEN_PASS_DEF_REQUIREFIXEDSHAPES
#include "graft/Target/Host/Passes.h.inc"
} // namespace graft::host

using namespace mlir;
using namespace graft;

namespace {
struct RequireFixedShapes
    : host::impl::RequireFixedShapesBase<RequireFixedShapes> {
  void runOnOperation() override {
    // Named dimensions enter only through inputs.
    for (BlockArgument input : getOperation().getArguments()) {
      if (!prim::isTensor(input.getType()) || prim::shapeOf(input).isFixed())
        continue;
      emitError(input.getLoc(),
                formatv("every size must be a number, but the shape is {0}",
                        prim::shapeOf(input)));
      return signalPassFailure();
    }
  }
};
} // namespace
