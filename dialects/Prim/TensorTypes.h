//===- TensorTypes.h - Between MLIR's types and graft's -------------------===//

#ifndef GRAFT_DIALECTS_PRIM_TENSORTYPES_H
#define GRAFT_DIALECTS_PRIM_TENSORTYPES_H

#include "graft/Support/TensorSpec.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

namespace graft::prim {

mlir::Type getElementType(mlir::MLIRContext *context, ElementType element);
mlir::RankedTensorType getTensorType(mlir::MLIRContext *context,
                                     const TensorSpec &spec);

/// Whether `type` is a tensor that a `TensorSpec` describes. The functions
/// below require it.
bool isTensor(mlir::Type type);

TensorSpec specOf(mlir::Type type);
inline TensorSpec specOf(mlir::Value value) { return specOf(value.getType()); }
inline Shape shapeOf(mlir::Value value) { return specOf(value).shape; }

/// A tensor of bool in the shape of `type`.
mlir::Type boolLike(mlir::Type type);

} // namespace graft::prim

#endif // GRAFT_DIALECTS_PRIM_TENSORTYPES_H
