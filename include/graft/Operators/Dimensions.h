//===- Dimensions.h - Sizes that are known only at run time ---------------===//

#ifndef GRAFT_OPERATORS_DIMENSIONS_H
#define GRAFT_OPERATORS_DIMENSIONS_H

#include "graft/Operators/Tensor.h"

namespace graft {

/// The integer in `dim`. Refuses a named dimension, so it is a last resort.
int64_t fixedSize(Dim dim);

/// `dim` as a scalar.
Tensor sizeAs(Dim dim, ElementType element);

/// `sizes` as a vector of i64.
Tensor sizesAsVector(const Shape &sizes);

/// False if the two always differ. If that depends on named dimensions, the
/// call checks that they are equal.
bool assumeEqual(Dim lhs, Dim rhs);

/// `x` with the given shape, or size, by such assumptions. If that can never
/// be, `x` as it is, for whatever reads it to refuse.
Tensor conform(Tensor x, const Shape &shape);
Tensor conform(Tensor x, int64_t axis, Dim size);

/// As `conform`, but refuses at once, with the input's `name`.
Tensor withShape(Tensor x, const Shape &shape, StringRef name);

/// The elements of `x`, if they are integers that are known at compile time or
/// follow from named dimensions.
std::optional<Shape> knownSizes(Tensor x);

/// A new dimension whose size is `count`, an i64 scalar from 0 to `most`.
Dim measure(Tensor count, Dim most);

} // namespace graft

#endif // GRAFT_OPERATORS_DIMENSIONS_H
