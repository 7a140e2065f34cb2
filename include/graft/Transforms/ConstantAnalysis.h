//===- ConstantAnalysis.h - What is known before any call -----------------===//

#ifndef GRAFT_TRANSFORMS_CONSTANTANALYSIS_H
#define GRAFT_TRANSFORMS_CONSTANTANALYSIS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

namespace graft {

/// Finds the tensors that are computed from weights and constants alone.
class ConstantAnalysis {
public:
  explicit ConstantAnalysis(mlir::Operation *root);

  bool isConstant(mlir::Value value) const { return constants.contains(value); }

private:
  llvm::DenseSet<mlir::Value> constants;
};

} // namespace graft

#endif // GRAFT_TRANSFORMS_CONSTANTANALYSIS_H
