//===- Approximations.h - Elementary functions in vector code -------------===//

#ifndef GRAFT_LIB_TARGET_CPU_APPROXIMATIONS_H
#define GRAFT_LIB_TARGET_CPU_APPROXIMATIONS_H

#include "mlir/IR/PatternMatch.h"

namespace graft::cpu {

/// Replaces functions of `f32` by polynomials and their like, ahead of any
/// pattern with the default benefit.
void populateApproximations(mlir::RewritePatternSet &patterns);

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_APPROXIMATIONS_H
