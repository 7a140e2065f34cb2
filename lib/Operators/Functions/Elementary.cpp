//===- Elementary.cpp - Functions of numbers ------------------------------===//

#include "graft/Operators/Functions.h"

#include <cmath>

using namespace graft;

Tensor graft::sign(Tensor x) {
  return cast(x > 0, x.element()) - cast(x < 0, x.element());
}

Tensor graft::square(Tensor x) { return x * x; }

// A tie goes to the left operand, so the slope at either bound is 1.
Tensor graft::clamp(Tensor x, Operand least, Operand greatest) {
  return minimum(maximum(x, least), greatest);
}

Tensor graft::flooredRemainder(Tensor lhs, Tensor rhs) {
  Tensor rest = truncatedRemainder(lhs, rhs);
  return where(rest & notEqual(rest < 0, rhs < 0), rest + rhs, rest);
}

Tensor graft::isNan(Tensor x) { return notEqual(x, x); }

Tensor graft::isInfinite(Tensor x) { return !(isFinite(x) | isNan(x)); }

Tensor graft::isFinite(Tensor x) {
  return isFloat(x.element()) ? abs(x) < HUGE_VAL
                              : full({ElementType::Bool, x.shape()}, 1);
}

Tensor graft::ceil(Tensor x) { return -floor(-x); }

Tensor graft::trunc(Tensor x) { return where(x < 0, ceil(x), floor(x)); }

// To add a half first would round up the number just below it.
Tensor graft::roundHalfAway(Tensor x) {
  Tensor whole = trunc(x);
  return where(abs(x - whole) >= 0.5, whole + sign(x), whole);
}

Tensor graft::cbrt(Tensor x) {
  // A third in f32 is too far off for the roots of cubes to be whole.
  Tensor root = cast(pow(cast(abs(x), ElementType::F64), 1.0 / 3), x.element());
  return withGradient(where(x < 0, -root, root), x,
                      [](Tensor dy, Tensor y) { return dy / (3 * y * y); });
}

Tensor graft::hypot(Tensor x, Tensor y) {
  // No square of an f32 overflows in f64.
  return cast(sqrt(square(cast(x, ElementType::F64)) +
                   square(cast(y, ElementType::F64))),
              x.element());
}

Tensor graft::tan(Tensor x) { return sin(x) / cos(x); }

static Tensor otherLeg(Tensor x) { return sqrt((1 - x) * (1 + x)); }

Tensor graft::asin(Tensor x) { return atan2(x, otherLeg(x)); }
Tensor graft::acos(Tensor x) { return atan2(otherLeg(x), x); }
Tensor graft::atan(Tensor x) { return atan2(x, 1); }

// These forms keep their digits near the zeros, and square nothing large.

Tensor graft::sinh(Tensor x) { return 0.5 * (expm1(x) - expm1(-x)); }
Tensor graft::cosh(Tensor x) { return 0.5 * (exp(x) + exp(-x)); }

Tensor graft::asinh(Tensor x) {
  Tensor size = abs(x), inverse = 1 / size;
  return withGradient(
      sign(x) * log1p(size + size / (inverse + sqrt(1 + square(inverse)))), x,
      [&](Tensor dy, Tensor) { return dy / sqrt(1 + x * x); });
}

Tensor graft::acosh(Tensor x) {
  return log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1));
}

Tensor graft::atanh(Tensor x) { return 0.5 * (log1p(x) - log1p(-x)); }
