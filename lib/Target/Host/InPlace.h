//===- InPlace.h - Which parameters can be updated where they lie ---------===//

#ifndef GRAFT_LIB_TARGET_HOST_INPLACE_H
#define GRAFT_LIB_TARGET_HOST_INPLACE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

namespace graft::host {

class InPlaceAnalysis {
public:
  InPlaceAnalysis(mlir::func::FuncOp function,
                  const mlir::SymbolTable &symbols);

  /// Whether the kernel that computes `next` may write it over `old`, an
  /// argument of the function. If so, the kernel's arguments that will overlap
  /// its result are marked.
  bool tryOverwrite(mlir::Value old, mlir::Value next) const;

private:
  mlir::Block &body;
  const mlir::SymbolTable &symbols;
  /// The last op at which the call can fail, or null.
  mlir::Operation *lastFallible = nullptr;
};

} // namespace graft::host

#endif // GRAFT_LIB_TARGET_HOST_INPLACE_H
