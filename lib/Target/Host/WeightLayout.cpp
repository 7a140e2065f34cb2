//===- WeightLayout.cpp - Where the weights lie in an object --------------===//

#include "WeightLayout.h"

#include "Host/Ops.h"
#include "graft/abi.h"

using namespace graft::host;

WeightLayout::WeightLayout(mlir::ModuleOp module) {
  module.walk([&](WeightOp weight) {
    if (places.try_emplace(weight.getKey(), Place{size, weight.getSize()})
            .second)
      size = llvm::alignTo(size + weight.getSize(), GRAFT_ABI1_ALIGNMENT);
  });
}
