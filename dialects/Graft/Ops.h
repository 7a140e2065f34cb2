//===- Ops.h - The graft dialect ------------------------------------------===//

#ifndef GRAFT_DIALECTS_GRAFT_OPS_H
#define GRAFT_DIALECTS_GRAFT_OPS_H

#include "Prim/Ops.h"
#include "graft/Support/PartialSpec.h"

#include "Graft/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Graft/Types.h.inc"

#define GET_OP_CLASSES
#include "Graft/Ops.h.inc"

namespace graft {

/// A tensor type if `spec` is complete, and otherwise a `!graft.partial`.
mlir::Type getTypeFor(mlir::MLIRContext *context, const PartialSpec &spec);

/// What is known of a tensor type or a `!graft.partial`.
PartialSpec knowledgeOf(mlir::Type type);

} // namespace graft

#endif // GRAFT_DIALECTS_GRAFT_OPS_H
