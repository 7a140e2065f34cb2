//===- KernelSet.h - Turning groups of ops into kernels -------------------===//

#ifndef GRAFT_TRANSFORMS_KERNELSET_H
#define GRAFT_TRANSFORMS_KERNELSET_H

#include "graft/Support/LLVM.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#include <unordered_map>

namespace graft {

/// Adds kernels to a module, unless it has added their equal.
class KernelSet {
public:
  /// The kernels' names begin with `prefix`.
  KernelSet(mlir::ModuleOp module, StringRef prefix)
      : symbols(module), prefix(prefix) {}

  /// Adds, before the last of `ops`, a call to a kernel that computes `results`
  /// as they do. `ops` are in program order, and stay.
  mlir::func::CallOp outline(ArrayRef<mlir::Operation *> ops,
                             mlir::ValueRange results, mlir::Location loc);

  const mlir::SymbolTable &getSymbols() const { return symbols; }

private:
  mlir::func::FuncOp intern(mlir::OwningOpRef<mlir::func::FuncOp> kernel);

  mlir::SymbolTable symbols;
  StringRef prefix;
  std::unordered_multimap<size_t, mlir::func::FuncOp> byHash;
};

} // namespace graft

#endif // GRAFT_TRANSFORMS_KERNELSET_H
