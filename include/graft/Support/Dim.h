//===- Dim.h - The size of one axis ---------------------------------------===//

#ifndef GRAFT_SUPPORT_DIM_H
#define GRAFT_SUPPORT_DIM_H

#include "graft/Support/LLVM.h"
#include "llvm/ADT/Hashing.h"

#include <optional>

namespace graft {

/// An integer, or a polynomial over named dimensions and their rounded-down
/// quotients: `2*batch`, `((height+1)/2)`.
///
/// Expressions are kept in a normal form, so `==` means "equal whatever the
/// names stand for". Arithmetic saturates instead of wrapping, so that a size
/// which overflows is still seen to be too large. Cheap to copy.
class Dim {
public:
  Dim(int64_t value = 0) : constant(value) {}

  /// Reads what `operator<<` prints: integers, names, `+ - * /` and
  /// parentheses.
  static std::optional<Dim> parse(StringRef text);

  bool isFixed() const { return terms == nullptr; }

  /// The integer. Requires `isFixed()`.
  int64_t value() const { return constant; }

  bool operator==(const Dim &) const = default;

  friend Dim operator+(Dim lhs, Dim rhs);
  friend Dim operator*(Dim lhs, Dim rhs);
  /// Rounds towards minus infinity. `divisor` must not be 0.
  friend Dim floorDiv(Dim dividend, Dim divisor);
  friend raw_ostream &operator<<(raw_ostream &os, Dim dim);
  friend llvm::hash_code
  hash_value(Dim dim) { // NOLINT(readability-identifier-naming)
    return llvm::hash_combine(dim.constant, dim.terms);
  }

private:
  struct Polynomial;
  class Parser;

  Dim(Polynomial polynomial);
  Polynomial expand() const;

  int64_t constant;
  /// The non-constant part, interned for the life of the process; null if there
  /// is none.
  const Polynomial *terms = nullptr;
};

Dim operator+(Dim lhs, Dim rhs);
Dim operator*(Dim lhs, Dim rhs);
Dim floorDiv(Dim dividend, Dim divisor);
raw_ostream &operator<<(raw_ostream &os, Dim dim);

inline Dim operator-(Dim lhs, Dim rhs) { return lhs + rhs * -1; }
inline Dim ceilDiv(Dim dividend, Dim divisor) {
  return floorDiv(dividend + (divisor - 1), divisor);
}

/// Whether `lhs < rhs` whatever the names stand for. False where that cannot be
/// told.
inline bool provablyLess(Dim lhs, Dim rhs) {
  Dim difference = lhs - rhs;
  return difference.isFixed() && difference.value() < 0;
}

} // namespace graft

#endif // GRAFT_SUPPORT_DIM_H
