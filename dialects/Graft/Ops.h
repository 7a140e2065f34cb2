//===- Ops.h - The graft dialect ------------------------------------------===//

#ifndef GRAFT_DIALECTS_GRAFT_OPS_H
#define GRAFT_DIALECTS_GRAFT_OPS_H

#include "Prim/Ops.h"
#include "graft/Support/PartialSpec.h"
#include "mlir/IR/SymbolTable.h"

#include "Graft/Dialect.h.inc"
#include "Graft/Enums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "Graft/Types.h.inc"

#define GET_OP_CLASSES
#include "Graft/Ops.h.inc"

#include "Graft/Kinds.h"

#endif // GRAFT_DIALECTS_GRAFT_OPS_H
