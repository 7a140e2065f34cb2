//===- Interface.h - What a compiled model looks like from C --------------===//

#ifndef GRAFT_TARGET_HOST_INTERFACE_H
#define GRAFT_TARGET_HOST_INTERFACE_H

#include "graft/Support/TensorSpec.h"
#include "mlir/IR/BuiltinOps.h"

#include <vector>

namespace graft::host {

struct Argument {
  /// The user's name: any text.
  std::string name;
  TensorSpec spec;
};

struct Interface {
  /// The prefix of every exported symbol.
  std::string name;
  std::vector<Argument> inputs;
  std::vector<Argument> outputs;
  uint64_t workspaceBytes = 0;
  /// The largest number of tasks in one kernel.
  int64_t maxTasks = 1;

  /// Requires a module whose memory is planned.
  static Expected<Interface> of(mlir::ModuleOp module, StringRef name);

  auto arguments() const {
    return llvm::concat<const Argument>(inputs, outputs);
  }

  std::string createSymbol() const { return name + "_create"; }
  std::string runSymbol() const { return name + "_run"; }
  std::string destroySymbol() const { return name + "_destroy"; }
  /// `NAME_run` with its tensors in an array, for callers that learn their
  /// number at run time. It is no C identifier, so that no user's name can
  /// collide with it.
  std::string packedRunSymbol() const { return name + "_run.packed"; }
};

/// Whether `name` can be a model's name: an identifier that C, C++ and graft's
/// runtime leave free.
bool isUsableName(StringRef name);

/// A usable name that resembles `text`.
std::string makeIdentifier(StringRef text);

void writeHeader(const Interface &interface, raw_ostream &os);

} // namespace graft::host

#endif // GRAFT_TARGET_HOST_INTERFACE_H
