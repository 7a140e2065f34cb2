//===- Dim.h - The size of one axis ---------------------------------------===//

#ifndef GRAFT_SUPPORT_DIM_H
#define GRAFT_SUPPORT_DIM_H

#include "graft/Support/LLVM.h"
#include "llvm/ADT/Hashing.h"

#include <optional>

namespace graft {

/// An integer, or a polynomial over factors that are never negative: named
/// dimensions, rounded-down quotients and positive parts, as in `2*batch`,
/// `((height+1)/2)` and `relu(length-5)`.
///
/// Expressions are kept in a normal form, so `==` means "equal whatever the
/// names stand for". Arithmetic saturates instead of wrapping, so that a size
/// which overflows is still seen to be too large. Cheap to copy.
class Dim {
public:
  Dim(int64_t value = 0) : constant(value) {}

  /// Reads what `operator<<` prints: integers, names, `+ - * /`, `relu` and
  /// parentheses.
  static std::optional<Dim> parse(StringRef text);
  static Dim named(StringRef name);

  bool isFixed() const { return terms == nullptr; }

  /// The integer. Requires `isFixed()`.
  int64_t value() const { return constant; }

  /// The value with a middling size for each name. Only for judging costs.
  int64_t estimate() const;

  /// The last operation in the expression. In a product, only `lhs` can be
  /// negative, and then it is an integer.
  struct Operation;
  Operation decompose() const;

  /// Each once. They last as long as the process.
  SmallVector<StringRef> names() const;

  /// The expression with what `valueOf` gives in the place of each name.
  Dim substitute(function_ref<Dim(StringRef name)> valueOf) const;

  /// A bound from above, or with `isUpper` false from below, given such bounds
  /// on each name.
  Dim bound(bool isUpper,
            function_ref<Dim(StringRef name, bool isUpper)> boundOf) const;

  /// The greatest integer that divides all coefficients.
  int64_t content() const;

  bool operator==(const Dim &) const = default;

  friend Dim operator+(Dim lhs, Dim rhs);
  friend Dim operator*(Dim lhs, Dim rhs);
  friend Dim floorDiv(Dim dividend, Dim divisor);
  friend std::optional<Dim> divideExactly(Dim dividend, Dim divisor);
  friend Dim positivePart(Dim dim);
  friend bool provablyLess(Dim lhs, Dim rhs);
  friend raw_ostream &operator<<(raw_ostream &os, Dim dim);

  friend llvm::hash_code
  hash_value(Dim dim) { // NOLINT(readability-identifier-naming)
    return llvm::hash_combine(dim.constant, dim.terms);
  }

private:
  struct Polynomial;

  Dim(Polynomial polynomial);
  Polynomial expand() const;

  int64_t constant;
  /// The non-constant part, interned for the life of the process; null if there
  /// is none.
  const Polynomial *terms = nullptr;
};

struct Dim::Operation {
  enum class Kind : uint8_t {
    Constant,
    Name,
    Sum,
    Product,
    Quotient,
    PositivePart
  };

  Kind kind;
  Dim lhs = 0;
  Dim rhs = 0;
  StringRef name = "";
};

Dim operator+(Dim lhs, Dim rhs);
Dim operator*(Dim lhs, Dim rhs);

/// Rounds towards minus infinity. A divisor of 0 gives 0. Unless the divisor is
/// an integer, neither side may be negative.
Dim floorDiv(Dim dividend, Dim divisor);

/// The quotient, if nothing remains whatever the names stand for.
std::optional<Dim> divideExactly(Dim dividend, Dim divisor);

Dim positivePart(Dim dim);

/// Whether `lhs < rhs` whatever the names stand for. False where that cannot be
/// told.
bool provablyLess(Dim lhs, Dim rhs);

raw_ostream &operator<<(raw_ostream &os, Dim dim);

/// A dollar sign marks the dimensions that depend on data, which graft names
/// itself.
inline bool isMeasuredName(StringRef name) { return name.contains('$'); }

inline Dim operator-(Dim lhs, Dim rhs) { return lhs + rhs * -1; }
inline Dim ceilDiv(Dim dividend, Dim divisor) {
  return floorDiv(dividend + (divisor - 1), divisor);
}
inline Dim largerOf(Dim lhs, Dim rhs) { return rhs + positivePart(lhs - rhs); }
inline Dim smallerOf(Dim lhs, Dim rhs) { return rhs - positivePart(rhs - lhs); }
inline bool provablyAtMost(Dim lhs, Dim rhs) {
  return provablyLess(lhs - 1, rhs);
}
inline bool provablyDiffer(Dim lhs, Dim rhs) {
  return provablyLess(lhs, rhs) || provablyLess(rhs, lhs);
}

} // namespace graft

#endif // GRAFT_SUPPORT_DIM_H
