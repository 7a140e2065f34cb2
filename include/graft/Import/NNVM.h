//===- NNVM.h - Import MXNet's symbol files -------------------------------===//

#ifndef GRAFT_IMPORT_NNVM_H
#define GRAFT_IMPORT_NNVM_H

#include "graft/Support/Json.h"
#include "graft/Support/PartialSpec.h"
#include "graft/Weights/TensorData.h"
#include "mlir/IR/BuiltinOps.h"

namespace graft {

/// The variables that are inputs, by name, with what the user said of their
/// types.
using InputSpecs =
    llvm::MapVector<std::string, PartialSpec, llvm::StringMap<unsigned>>;

/// What NNVM's Gradient pass and MXNet's executor are told.
struct TrainingOptions {
  /// MXNet's `is_train`.
  bool isTraining = false;
  /// The variables whose gradients follow the heads.
  std::vector<std::string> gradients;
  /// Whether the heads' gradients are an input instead of ones.
  bool takesSeeds = false;
};

/// Builds a module whose function `main` takes the inputs in the graph's order
/// and returns its heads. A variable that is in both `inputs` and `weights` is
/// an input.
Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importNNVM(const JsonDocument &document, const InputSpecs &inputs,
           const WeightStore &weights, const TrainingOptions &training,
           mlir::MLIRContext *context);

} // namespace graft

#endif // GRAFT_IMPORT_NNVM_H
