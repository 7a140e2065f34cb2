//===- InPlace.h - Writing a result over an input -------------------------===//

#ifndef GRAFT_LIB_TARGET_HOST_INPLACE_H
#define GRAFT_LIB_TARGET_HOST_INPLACE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"

namespace graft::host {

/// Whether `launch` calls a kernel that can write a result over `old`: nothing
/// reads that later, and the kernel only element by element. If so, the
/// kernel's arguments that will overlap its result are marked.
bool allowOverwrite(mlir::Value old, mlir::Operation *launch,
                    const mlir::SymbolTable &symbols);

} // namespace graft::host

#endif // GRAFT_LIB_TARGET_HOST_INPLACE_H
