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

/// Builds a module whose function `main` takes the inputs in the graph's order
/// and returns its heads. A variable that is in both `inputs` and `weights` is
/// an input.
Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importNNVM(const JsonDocument &document, const InputSpecs &inputs,
           const WeightStore &weights, mlir::MLIRContext *context);

} // namespace graft

#endif // GRAFT_IMPORT_NNVM_H
