//===- Fusion.h - Decide which primitives share a kernel ------------------===//

#ifndef GRAFT_LIB_TRANSFORMS_FUSION_H
#define GRAFT_LIB_TRANSFORMS_FUSION_H

#include "graft/Support/LLVM.h"
#include "mlir/IR/Operation.h"

#include <vector>

namespace graft {

/// The ops of one kernel in program order. Only the results of the last one and
/// of those that are returned reach memory. A view may be in several groups.
using FusionGroup = SmallVector<mlir::Operation *>;

/// Whether the terminator of the op's own block reads it.
bool isReturned(mlir::Operation *op);

/// Puts each op that needs computing in a group, and gives the groups in
/// program order. A reshape that stays outside all groups is only another name
/// for its input's memory. Without `fuse`, each group has one op.
std::vector<FusionGroup> planFusion(mlir::Operation *function, bool fuse);

} // namespace graft

#endif // GRAFT_LIB_TRANSFORMS_FUSION_H
