//===- Ops.h - The cpu dialect --------------------------------------------===//

#ifndef GRAFT_DIALECTS_CPU_OPS_H
#define GRAFT_DIALECTS_CPU_OPS_H

#include "Prim/Ops.h"

#include "CPU/Dialect.h.inc"

namespace graft::cpu {
bool isMatrix(mlir::Attribute attribute);
} // namespace graft::cpu

#define GET_OP_CLASSES
#include "CPU/Ops.h.inc"

#endif // GRAFT_DIALECTS_CPU_OPS_H
