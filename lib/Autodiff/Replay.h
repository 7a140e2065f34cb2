//===- Replay.h - Effects in forward work that is done again --------------===//
//
// The gradient of a branch, a loop or a call computes its forward values again.
// The app must not see that.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_LIB_AUTODIFF_REPLAY_H
#define GRAFT_LIB_AUTODIFF_REPLAY_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

namespace graft::autodiff {

/// Says that all which `block` holds so far has run before.
void markReplayed(mlir::Block &block);

/// Erases the marked effects that must happen once, also from what marked calls
/// reach, and removes the marks.
mlir::LogicalResult dropReplayedEffects(mlir::ModuleOp module,
                                        mlir::SymbolTable &symbols);

} // namespace graft::autodiff

#endif // GRAFT_LIB_AUTODIFF_REPLAY_H
