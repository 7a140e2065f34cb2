//===- Elementary.cpp - Functions of numbers ------------------------------===//

#include "graft/Operators/Functions.h"

#include <cmath>
#include <numbers>

using namespace graft;

Tensor graft::sign(Tensor x) {
  if (isComplex(x.element()))
    return x / cast(where(x, abs(x), 1), x.element());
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

Tensor graft::flooredQuotient(Tensor lhs, Tensor rhs) {
  // The quotient itself may round up to a whole number, but the remainder is
  // exact.
  if (isFloat(lhs.element()))
    return where(isFinite(lhs / rhs) & isFinite(rhs),
                 floor((lhs - flooredRemainder(lhs, rhs)) / rhs + 0.5),
                 floor(lhs / rhs));
  Tensor rest = truncatedRemainder(lhs, rhs);
  return lhs / rhs -
         cast(rest & rhs & notEqual(rest < 0, rhs < 0), lhs.element());
}

Tensor graft::truncatedQuotient(Tensor lhs, Tensor rhs) {
  return isFloat(lhs.element()) ? trunc(lhs / rhs) : lhs / rhs;
}

/// By squaring, for as long as any exponent has bits left.
static Tensor integerPower(Tensor base, Tensor exponent) {
  Shape shape = commonShape(base.shape(), exponent.shape());
  Tensor result = repeatWhile(
      {full({base.element(), shape}, 1), broadcastTo(base, shape), exponent},
      [](ArrayRef<Tensor> state) {
        Tensor half = state[2] / 2,
               next = where(truncatedRemainder(state[2], 2),
                            state[0] * state[1], state[0]);
        return Tensors{
            next, square(state[1]), half,
            reduceAway(Reduction::Max, notEqual(half, 0), allAxes(half))};
      })[0];
  return where((exponent < 0) & notEqual(abs(base), 1), 0, result);
}

Tensor graft::power(Tensor base, Tensor exponent) {
  // Products are vector code, which `pow` is not.
  SmallVector<double> constant = constantElements(exponent);
  if (exponent.rank() == 0 && constant.size() == 1 &&
      (constant[0] == 2 || constant[0] == 3))
    return constant[0] == 2 ? square(base) : square(base) * base;
  return isInteger(base.element()) ? integerPower(base, exponent)
                                   : pow(base, exponent);
}

Tensor graft::isNan(Tensor x) { return notEqual(x, x); }

Tensor graft::isInfinite(Tensor x) { return !(isFinite(x) | isNan(x)); }

Tensor graft::isFinite(Tensor x) {
  if (isComplex(x.element()))
    return isFinite(realPart(x)) & isFinite(imaginaryPart(x));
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

Tensor graft::roundHalfEven(Tensor x) {
  Tensor below = floor(x), rest = x - below,
         isOdd = notEqual(below, 2 * floor(below / 2));
  return where((rest > 0.5) | (equal(rest, 0.5) & isOdd), below + 1, below);
}

Tensor graft::shrink(Tensor x, Operand amount) {
  return where(abs(x) <= amount, 0, x - sign(x) * amount);
}

Tensor graft::cbrt(Tensor x) {
  // A third in f32 is too far off for the roots of cubes to be whole.
  Tensor root = cast(pow(cast(abs(x), ElementType::F64), 1.0 / 3), x.element());
  return withGradient(where(x < 0, -root, root), x,
                      [](Tensor dy, Tensor y) { return dy / (3 * y * y); });
}

Tensor graft::rootOrZero(Tensor x) { return where(x, sqrt(where(x, x, 1)), 0); }

Tensor graft::hypot(Tensor x, Tensor y) {
  // No square of an f32 overflows in f64.
  Tensor squares =
      square(cast(x, ElementType::F64)) + square(cast(y, ElementType::F64));
  return cast(rootOrZero(squares), x.element());
}

static Tensor otherLeg(Tensor x) { return sqrt((1 - x) * (1 + x)); }

/// A circular function of complex numbers, by its hyperbolic twin.
static Tensor turned(Tensor (*hyperbolic)(Tensor), Tensor z) {
  Tensor real = realPart(z),
         image = hyperbolic(makeComplex(-imaginaryPart(z), real)),
         imaginary = imaginaryPart(image);
  return makeComplex(imaginary, -realPart(image));
}

Tensor graft::tan(Tensor x) {
  return isComplex(x.element()) ? turned(tanh, x) : sin(x) / cos(x);
}
Tensor graft::asin(Tensor x) {
  return isComplex(x.element()) ? turned(asinh, x) : atan2(x, otherLeg(x));
}
Tensor graft::acos(Tensor x) {
  return isComplex(x.element()) ? std::numbers::pi / 2 - asin(x)
                                : atan2(otherLeg(x), x);
}
Tensor graft::atan(Tensor x) {
  return isComplex(x.element()) ? turned(atanh, x) : atan2(x, 1);
}

/// Beyond this, `exp(-x)` is lost beside `exp(x)` in any float.
static constexpr double exponentialRange = 20;

/// Half of `exp(x)`, which overflows later than that does.
static Tensor halfExp(Tensor x) { return 0.5 * exp(x / 2) * exp(x / 2); }

// These forms keep their digits near the zeros, and square nothing large.
Tensor graft::sinh(Tensor x) {
  Tensor isFar = abs(realPart(x)) > exponentialRange, near = where(isFar, 0, x);
  return where(isFar, halfExp(x) - halfExp(-x),
               0.5 * (expm1(near) - expm1(-near)));
}

Tensor graft::cosh(Tensor x) { return halfExp(x) + halfExp(-x); }

/// `log1p(excess)`, for an excess that is `2 * size` where that is so large
/// that it may have overflowed.
static Tensor logOfSum(Tensor excess, Tensor size) {
  Tensor isFar = realPart(size) > std::exp(exponentialRange);
  return where(isFar, log(where(isFar, size, 1)) + std::numbers::ln2,
               log1p(excess));
}

Tensor graft::asinh(Tensor x) {
  if (isComplex(x.element())) {
    // It is odd, and on the right nothing cancels.
    Tensor isLeft = realPart(x) < 0, right = where(isLeft, -x, x),
           value = log(right + sqrt(right * right + 1));
    return where(isLeft, -value, value);
  }
  Tensor size = abs(x), inverse = 1 / size;
  return withGradient(
      sign(x) *
          logOfSum(size + size / (inverse + sqrt(1 + square(inverse))), size),
      x, [&](Tensor dy, Tensor) { return dy / sqrt(1 + x * x); });
}

Tensor graft::acosh(Tensor x) {
  return logOfSum(x - 1 + sqrt(x - 1) * sqrt(x + 1), x);
}

Tensor graft::atanh(Tensor x) { return 0.5 * (log1p(x) - log1p(-x)); }

Tensor graft::combine(Reduction reduction, Tensor lhs, Tensor rhs) {
  if (reduction == Reduction::Sum || reduction == Reduction::Product)
    return reduction == Reduction::Sum ? lhs + rhs : lhs * rhs;
  return reduction == Reduction::Max ? maximum(lhs, rhs) : minimum(lhs, rhs);
}

static Tensor bitValues() {
  return table({ElementType::U8, {8}}, {1, 2, 4, 8, 16, 32, 64, 128});
}

Tensor graft::packBits(Tensor bits) {
  return reduceAway(Reduction::Sum, where(bits, bitValues(), 0), -1);
}

Tensor graft::unpackBits(Tensor bytes) {
  return notEqual(bitwiseAnd(expandDims(bytes, -1), bitValues()), 0);
}
