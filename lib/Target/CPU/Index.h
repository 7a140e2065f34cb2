//===- Index.h - Integer expressions that address elements ----------------===//
//
// Fused ops hand each other flat offsets, and each takes its own apart again by
// division. As sums of terms with known ranges, those divisions nearly always
// cancel at compile time, and it stays plain whether a vector's lanes are
// neighbours in memory.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_LIB_TARGET_CPU_INDEX_H
#define GRAFT_LIB_TARGET_CPU_INDEX_H

#include "graft/Support/Axes.h"
#include "mlir/IR/Builders.h"

namespace graft::cpu {

/// `constant + scale * variable + ...`, for each lane of a vector.
class Index {
public:
  Index(int64_t constant = 0) : constant(constant) {}

  /// A run-time `index`, or a vector of them, known to lie in `[low, high]`.
  static Index variable(mlir::Value value, int64_t low, int64_t high);

  /// The lane's own number in a vector of `lanes`.
  static Index lane(int64_t lanes) { return variable(nullptr, 0, lanes - 1); }

  /// The row-major offset of `indices` in a tensor of `shape`.
  static Index flatten(ArrayRef<Index> indices, ArrayRef<int64_t> shape);

  /// Bounds on the value.
  int64_t low() const;
  int64_t high() const;
  bool isWithin(int64_t size) const { return low() >= 0 && high() < size; }

  /// The distance from each lane to the next, if that is a constant.
  std::optional<int64_t> laneStride() const;
  bool isUniform() const { return laneStride() == 0; }

  Index operator+(const Index &other) const;
  Index operator*(int64_t factor) const;
  bool operator==(const Index &) const = default;

  /// The quotient and the remainder. The value must not be negative where they
  /// are used.
  std::pair<Index, Index> divide(mlir::ImplicitLocOpBuilder &builder,
                                 int64_t divisor, int64_t lanes) const;

  /// The inverse of `flatten`.
  SmallVector<Index, 4> unflatten(mlir::ImplicitLocOpBuilder &builder,
                                  ArrayRef<int64_t> shape, int64_t lanes) const;

  /// Computes one lane's value as an `index`.
  mlir::Value emitLane(mlir::ImplicitLocOpBuilder &builder,
                       int64_t lane = 0) const;

  /// Computes the value as an `index` if it is uniform, and otherwise as a
  /// vector of them.
  mlir::Value emit(mlir::ImplicitLocOpBuilder &builder, int64_t lanes) const;

private:
  struct Term {
    /// Null for the lane's number.
    mlir::Value value;
    int64_t scale;
    int64_t low;
    int64_t high;

    bool operator==(const Term &) const = default;
    bool isVector() const;
  };

  /// `whole` and `rest` with `*this == whole * divisor + rest`, where `whole`
  /// takes all terms that it can.
  std::pair<Index, Index> split(int64_t divisor) const;

  int64_t constant;
  SmallVector<Term, 4> terms;
};

/// `value` as a constant of `type`, which is `index`, an integer or a vector of
/// them.
mlir::Value integerConstant(mlir::ImplicitLocOpBuilder &builder,
                            mlir::Type type, int64_t value);

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_INDEX_H
