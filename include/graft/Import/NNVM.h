//===- NNVM.h - Import MXNet's symbol files -------------------------------===//

#ifndef GRAFT_IMPORT_NNVM_H
#define GRAFT_IMPORT_NNVM_H

#include "graft/Support/Json.h"
#include "graft/Support/PartialSpec.h"
#include "graft/Weights/TensorData.h"
#include "mlir/IR/BuiltinOps.h"

#include <map>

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

/// An input that comes as bytes with the channels last. The network sees
/// `(pixel - mean) * scale`, with the channels first.
struct ImageInput {
  /// Whether the network's order of channels is the reverse of the frames'.
  bool reversesChannels = false;
  /// One for all channels, or one for each in the network's order.
  std::vector<double> means{0};
  std::vector<double> scales{1};
};

struct NNVMOptions {
  TrainingOptions training;
  /// The nodes that take the place of the heads, if any.
  std::vector<std::string> outputs;
  std::map<std::string, ImageInput> images;
  bool ignoresUnknownAttributes = false;
  /// Receives what the user should know although it is no error.
  std::function<void(const Twine &)> note = [](const Twine &) {};
};

/// Builds a module whose function `main` takes the inputs in the graph's order
/// and returns its heads. A variable that is in both `inputs` and `weights` is
/// an input. An image's type in `inputs` is the one that the network sees.
Expected<mlir::OwningOpRef<mlir::ModuleOp>>
importNNVM(const JsonDocument &document, const InputSpecs &inputs,
           const WeightStore &weights, const NNVMOptions &options,
           mlir::MLIRContext *context);

/// The `.params` files in a symbol file's folder: those that share its prefix,
/// or else all.
std::vector<std::string> findParamsBeside(StringRef symbolPath);

} // namespace graft

#endif // GRAFT_IMPORT_NNVM_H
