//===- Rules.h - Each primitive's gradient --------------------------------===//

#ifndef GRAFT_LIB_AUTODIFF_RULES_H
#define GRAFT_LIB_AUTODIFF_RULES_H

#include "Prim/Ops.h"
#include "graft/Operators/Tensor.h"

namespace graft::autodiff {

/// Whether a gradient can flow from the operand's owner to it. None reaches an
/// index, or passes a step function.
bool carriesGradient(mlir::OpOperand &operand);

/// The operand's share of the gradient `cotangent` of its owner, a primitive
/// without regions. It is built of primitives, so it can be differentiated
/// again.
Tensor applyRule(mlir::OpOperand &operand, Tensor cotangent);

} // namespace graft::autodiff

#endif // GRAFT_LIB_AUTODIFF_RULES_H
