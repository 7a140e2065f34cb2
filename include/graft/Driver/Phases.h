//===- Phases.h - The named steps from a graph to an object ---------------===//

#ifndef GRAFT_DRIVER_PHASES_H
#define GRAFT_DRIVER_PHASES_H

#include "graft/Target/Host/Machine.h"
#include "graft/Weights/TensorData.h"

namespace mlir {
class DialectRegistry;
class OpPassManager;
} // namespace mlir

namespace graft {

/// In order. Up to `Kernels`, the program is MLIR.
enum class Phase : uint8_t {
  Import,
  Specialize,
  Simplify,
  Layout,
  Select,
  Fold,
  Fuse,
  Plan,
  Kernels,
  LLVM,
  Assembly,
  Object
};

/// By `Phase`, as `--emit` spells them.
ArrayRef<StringRef> phaseNames();
std::optional<Phase> parsePhase(StringRef name);

/// Adds the passes that take a module from the phase before `phase` to `phase`.
void addPasses(Phase phase, mlir::OpPassManager &passes,
               const host::Machine &machine, bool optimize,
               WeightStore &weights);

/// Every dialect that any phase's IR can hold.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes each pass available by name. Those that need weights use `weights`.
void registerPasses(WeightStore &weights);

} // namespace graft

#endif // GRAFT_DRIVER_PHASES_H
