//===- TypicalSize.h - What cost models take named sizes to be ------------===//

#ifndef GRAFT_LIB_TARGET_CPU_TYPICALSIZE_H
#define GRAFT_LIB_TARGET_CPU_TYPICALSIZE_H

#include "graft/Support/Dim.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace graft::cpu {

/// Evaluates sizes as `assume-typical-sizes` has recorded them. Only speed
/// depends on it.
class TypicalSize {
public:
  /// For the module that holds `op`.
  explicit TypicalSize(mlir::Operation *op);

  /// At least 1.
  double operator()(Dim size) const;

private:
  mlir::DictionaryAttr sizes;
};

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_TYPICALSIZE_H
