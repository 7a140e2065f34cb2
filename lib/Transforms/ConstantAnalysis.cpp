//===- ConstantAnalysis.cpp - What is known before any call ---------------===//

#include "graft/Transforms/ConstantAnalysis.h"

#include "Prim/Conditions.h"
#include "Prim/Ops.h"

using namespace mlir;
using namespace graft;

ConstantAnalysis::ConstantAnalysis(Operation *root) {
  root->walk([&](Operation *op) {
    if (isa<prim::WeightOp, prim::FusibleOpInterface>(op) &&
        !prim::hasNamedSizes(op) &&
        llvm::all_of(op->getOperands(),
                     [&](Value operand) { return isConstant(operand); }))
      constants.insert(op->getResult(0));
  });
}
