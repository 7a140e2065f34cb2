//===- BodyTyper.h - Give every value of a function its type --------------===//

#ifndef GRAFT_LIB_SPECIALIZE_BODYTYPER_H
#define GRAFT_LIB_SPECIALIZE_BODYTYPER_H

#include "Values.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace graft {

/// How typing something ended.
enum class Outcome : uint8_t {
  Typed,
  /// It calls a function that is still being typed, and of whose result nothing
  /// is known yet.
  Pending,
  Failed,
};

/// Keeps types small and shallow enough to be walked. Nested tuples can double
/// in size with each op.
class TypeLimits {
public:
  static constexpr size_t maxSize = 1 << 18;
  static constexpr size_t maxDepth = 500;

  bool allow(mlir::Type type) {
    auto [size, depth] = measure(type);
    return size <= maxSize && depth <= maxDepth;
  }

private:
  std::pair<size_t, size_t> measure(mlir::Type type);

  llvm::DenseMap<mlir::Type, std::pair<size_t, size_t>> known;
};

/// Types a block's ops in order. Each is given its type, or replaced by simpler
/// ops, which are typed next. What remains is primitives, direct calls, reads
/// and assignments, and the ops that pack and unpack.
class BodyTyper {
public:
  /// Replaces a call of a generic function by a call of a typed one.
  using CallHandler =
      function_ref<Outcome(CallOp call, mlir::func::FuncOp callee)>;

  BodyTyper(const mlir::SymbolTable &symbols, TypeLimits &limits,
            unsigned &measuredSizes, mlir::Type precision,
            CallHandler callFunction)
      : symbols(symbols), limits(limits), measuredSizes(measuredSizes),
        precision(precision), callFunction(callFunction) {}

  Outcome typeBlock(mlir::Block &block);

  /// Whether a branch was left unfinished because it is `Pending`.
  bool hasPendingBranch() const { return isIncomplete; }

private:
  Outcome visit(mlir::Operation *op);
  Outcome visit(PackOp op);
  Outcome visit(UnpackOp op);
  Outcome visit(GetItemOp op);
  Outcome visit(OperatorOp op);
  Outcome visit(CallOp op);
  Outcome visit(SwitchOp op);
  Outcome visit(SwitchLayerOp op);
  Outcome visit(GradOp op);
  Outcome visit(StopGradientOp op);
  Outcome visit(OverrideGradientOp op);

  Outcome callGradient(CallOp op, GradientType flags);

  /// Replaces `op` by the alternative that `index`, a `tensor<i64>`, picks at
  /// run time.
  Outcome choose(mlir::Operation *op, mlir::Value index,
                 mlir::ValueRange alternatives);
  /// Replaces `op` by a `prim.case` whose branches `fill` builds.
  Outcome
  branch(mlir::Operation *op, mlir::Value index, size_t count,
         function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &, size_t)> fill);

  const mlir::SymbolTable &symbols;
  TypeLimits &limits;
  unsigned &measuredSizes;
  mlir::Type precision;
  CallHandler callFunction;
  bool isIncomplete = false;
};

/// Replaces the one result of `op` and erases it. Fails if `value` is null.
Outcome replace(mlir::Operation *op, mlir::Value value);

/// Reports an error at the node of `op`.
Outcome fail(mlir::Operation *op, const Twine &message);

} // namespace graft

#endif // GRAFT_LIB_SPECIALIZE_BODYTYPER_H
