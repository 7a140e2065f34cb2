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

/// -1, 0 or 1; for complex numbers, their direction.
Tensor sign(Tensor x);
Tensor square(Tensor x);
Tensor clamp(Tensor x, Operand least, Operand greatest);
/// What flooring division leaves, so with the sign of `rhs`.
Tensor flooredRemainder(Tensor lhs, Tensor rhs);
/// The quotient, rounded down or towards zero.
Tensor flooredQuotient(Tensor lhs, Tensor rhs);
Tensor truncatedQuotient(Tensor lhs, Tensor rhs);
/// For integers, a negative exponent gives the truncated reciprocal.
Tensor power(Tensor base, Tensor exponent);
Tensor isNan(Tensor x);
Tensor isInfinite(Tensor x);
Tensor isFinite(Tensor x);
/// One step of a reduction.
Tensor combine(Reduction reduction, Tensor lhs, Tensor rhs);
/// Between eight bools along the last axis and a u8, lowest bit first.
Tensor packBits(Tensor bits);
Tensor unpackBits(Tensor bytes);

// These take floats.

Tensor ceil(Tensor x);
Tensor trunc(Tensor x);
Tensor roundHalfAway(Tensor x);
Tensor roundHalfEven(Tensor x);
/// Moves `x` towards zero by `amount`, but not past it.
Tensor shrink(Tensor x, Operand amount);
/// The square root, with the slope 0 at 0.
Tensor rootOrZero(Tensor x);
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
/// The modified Bessel function of the order 0 or 1. With `isScaled`, times
/// `exp(-abs(x))`.
Tensor besselI(Tensor x, int order, bool isScaled);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_ELEMENTARY_H
