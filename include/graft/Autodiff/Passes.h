//===- Passes.h - Passes that build gradients -----------------------------===//

#ifndef GRAFT_AUTODIFF_PASSES_H
#define GRAFT_AUTODIFF_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace graft {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Autodiff/Passes.h.inc"
} // namespace graft

#endif // GRAFT_AUTODIFF_PASSES_H
