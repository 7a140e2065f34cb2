//===- Passes.h - From named operators to typed primitives ----------------===//

#ifndef GRAFT_SPECIALIZE_PASSES_H
#define GRAFT_SPECIALIZE_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace graft {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Specialize/Passes.h.inc"
} // namespace graft

#endif // GRAFT_SPECIALIZE_PASSES_H
