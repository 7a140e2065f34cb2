//===- Passes.h - From tensors to the host program ------------------------===//

#ifndef GRAFT_TARGET_HOST_PASSES_H
#define GRAFT_TARGET_HOST_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace graft::host {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Target/Host/Passes.h.inc"
} // namespace graft::host

#endif // GRAFT_TARGET_HOST_PASSES_H
