//===- NNVMFunction.h - An NNVM graph inside a Graft graph ----------------===//

#ifndef GRAFT_LIB_IMPORT_NNVMFUNCTION_H
#define GRAFT_LIB_IMPORT_NNVMFUNCTION_H

#include "Symbol.h"

#include "graft/Weights/TensorData.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace graft::nnvm {

struct Embedding {
  /// Comes before each weight's name in the store.
  std::string prefix;
  /// The variables that the function takes.
  std::vector<std::string> inputs;
  /// If not, it gives its one head.
  bool givesTuple = true;
  bool isTraining = false;
};

/// Fills `function`, which is empty, as a generic function that reads its
/// weights as parameters.
mlir::LogicalResult importAsFunction(const Symbol &symbol, StringRef path,
                                     const Embedding &embedding,
                                     const WeightStore &weights,
                                     mlir::func::FuncOp function);

} // namespace graft::nnvm

#endif // GRAFT_LIB_IMPORT_NNVMFUNCTION_H
