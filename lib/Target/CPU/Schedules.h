//===- Schedules.h - The loops around a kernel's elements -----------------===//

#ifndef GRAFT_LIB_TARGET_CPU_SCHEDULES_H
#define GRAFT_LIB_TARGET_CPU_SCHEDULES_H

#include "ElementEmitter.h"
#include "Tiling.h"

namespace graft::cpu {

/// A nest of loops over the result, in vectors of `lanes`. It suits any kernel
/// of primitives.
void emitLoopNest(ElementEmitter &elements, int64_t lanes);

/// Register-blocked tiles for a product of the `cpu` dialect,
/// each followed by its epilogue.
void emitPackedProduct(ElementEmitter &elements, mlir::Operation *product,
                       const VectorUnit &unit);

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_SCHEDULES_H
