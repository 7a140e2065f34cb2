//===- Fusible.h - How an op shares a kernel with others ------------------===//

#ifndef GRAFT_DIALECTS_PRIM_FUSIBLE_H
#define GRAFT_DIALECTS_PRIM_FUSIBLE_H

#include "graft/Support/Dim.h"
#include "mlir/IR/OpDefinition.h"

namespace graft::prim {

enum class FusionRole : uint8_t {
  /// Only index arithmetic, so each consumer may have its own copy.
  View,
  /// A fixed amount of arithmetic for each element.
  Map,
  /// A loop for each element. It decides its kernel's schedule, so a kernel
  /// holds at most one.
  Anchor,
  /// Writes its result piece by piece, so it always ends a kernel.
  Assemble,
};

enum class OperandAccess : uint8_t {
  /// The n-th element of the result needs only the n-th of each operand.
  Aligned,
  /// Each element at most once, in another order.
  Once,
  /// Some elements many times.
  Repeated,
  /// Straight from memory.
  Buffer,
};

mlir::LogicalResult verifyNoPairs(mlir::Operation *op);

/// Carries the methods that ODS's `Fusible<role, access>` declares.
template <typename ConcreteType>
struct Fusible : mlir::OpTrait::TraitBase<ConcreteType, Fusible> {};

} // namespace graft::prim

#include "Prim/Fusible.h.inc"

#endif // GRAFT_DIALECTS_PRIM_FUSIBLE_H
