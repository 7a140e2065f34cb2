//===- Launches.h - Questions about a program of kernels ------------------===//

#ifndef GRAFT_TRANSFORMS_LAUNCHES_H
#define GRAFT_TRANSFORMS_LAUNCHES_H

#include "graft/Support/LLVM.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace graft {

/// The kernel that `op` calls, or null. `op` may be null too.
mlir::func::FuncOp kernelOf(mlir::Operation *op,
                            const mlir::SymbolTable &symbols);

/// If `launch` ends in a `prim.insert`, the tensor that it inserts into; or
/// else null. The result's buffer must hold that before the launch.
mlir::Value baseOf(mlir::Operation *launch, const mlir::SymbolTable &symbols);

/// Whether `op` only gives the bytes of its operand another type.
bool isAlias(mlir::Operation *op);

/// The tensor whose memory `tensor` shares. Outside kernels, a reshape is only
/// another name.
mlir::Value storageOf(mlir::Value tensor);

/// The uses of `tensor` under all its names.
SmallVector<mlir::OpOperand *> readersOf(mlir::Value tensor);

/// Moves the other names of `tensor` that come before `op` to just after it.
void moveAliases(mlir::Value tensor, mlir::Operation *op);

/// Roughly the room that `tensors` take in the workspace. Arguments, weights
/// and what a function returns lie elsewhere.
int64_t workspaceBytes(mlir::ValueRange tensors);

/// Visits each block that is not in a kernel, inner ones first.
void forEachHostBlock(mlir::ModuleOp module,
                      function_ref<void(mlir::Block &)> visit);

} // namespace graft

#endif // GRAFT_TRANSFORMS_LAUNCHES_H
