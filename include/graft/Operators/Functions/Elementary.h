//===- Elementary.h - Functions of numbers --------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_ELEMENTARY_H
#define GRAFT_OPERATORS_FUNCTIONS_ELEMENTARY_H

#include "graft/Operators/Tensor.h"

namespace graft {

/// `x` in the type that arithmetic on it should use: f32 in place of a 16-bit
/// float.
inline Tensor widen(Tensor x) { return cast(x, computeType(x.element())); }

inline Tensor asIndex(Tensor x) { return cast(x, ElementType::I64); }

// These take integers too.

/// -1, 0 or 1.
Tensor sign(Tensor x);
Tensor square(Tensor x);
Tensor clamp(Tensor x, Operand least, Operand greatest);
/// What flooring division leaves, so with the sign of `rhs`.
Tensor flooredRemainder(Tensor lhs, Tensor rhs);
Tensor isNan(Tensor x);
Tensor isInfinite(Tensor x);
Tensor isFinite(Tensor x);

// These take floats.

Tensor ceil(Tensor x);
Tensor trunc(Tensor x);
Tensor roundHalfAway(Tensor x);
Tensor cbrt(Tensor x);
Tensor hypot(Tensor x, Tensor y);
Tensor tan(Tensor x);
Tensor asin(Tensor x);
Tensor acos(Tensor x);
Tensor atan(Tensor x);
Tensor sinh(Tensor x);
Tensor cosh(Tensor x);
Tensor asinh(Tensor x);
Tensor acosh(Tensor x);
Tensor atanh(Tensor x);

/// The logarithm of the gamma function's absolute value.
Tensor logGamma(Tensor x);
Tensor gammaFunction(Tensor x);
Tensor inverseErf(Tensor x);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_ELEMENTARY_H
