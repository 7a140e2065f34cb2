//===- Passes.h - Passes on primitives, for any target --------------------===//

#ifndef GRAFT_TRANSFORMS_PASSES_H
#define GRAFT_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace graft {
#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "graft/Transforms/Passes.h.inc"
} // namespace graft

#endif // GRAFT_TRANSFORMS_PASSES_H
