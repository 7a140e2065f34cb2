//===- Rewrites.h - The steps that specialization takes -------------------===//
//
// Each needs only that its op's operands are typed. It replaces the op by
// others that may be untyped in turn, or reports why it cannot.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_LIB_SPECIALIZE_REWRITES_H
#define GRAFT_LIB_SPECIALIZE_REWRITES_H

#include "Values.h"
#include "graft/Operators/Node.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace graft {

/// Makes `call` a call of the first overload of `set` that matches.
mlir::LogicalResult resolveOverload(CallOp call, OverloadSetOp set);

mlir::LogicalResult expandHyperMap(HyperMapOp op);

/// Infers the types of an NNVM graph's tensors, and expands each operator for
/// which that succeeds.
mlir::LogicalResult expandOperators(mlir::func::FuncOp function,
                                    unsigned &measuredSizes);

/// Expands a copy of an operator's `subgraph` on `inputs`, and gives its heads.
mlir::FailureOr<SmallVector<mlir::Value>>
expandSubgraph(mlir::OpBuilder &builder, mlir::Region &subgraph,
               mlir::ValueRange inputs, unsigned &measuredSizes);

/// Says that the output of `op` could not be inferred.
mlir::LogicalResult rejectOperator(OperatorOp op);

/// Fails, with the likeliest cause, if anything in `function` is unexpanded or
/// has no value.
mlir::LogicalResult rejectUnresolved(mlir::func::FuncOp function);

/// Finds the operator and parses its attributes.
mlir::FailureOr<Node> configureNode(OperatorOp op);

/// The values that replace the results of `op`. Parameters are read in
/// `precision`, unless that is null. `measuredSizes` numbers the module's sizes
/// that depend on data.
mlir::FailureOr<SmallVector<mlir::Value>>
expandOperator(OperatorOp op, Node &node, unsigned &measuredSizes,
               mlir::Type precision = nullptr);

} // namespace graft

#endif // GRAFT_LIB_SPECIALIZE_REWRITES_H
