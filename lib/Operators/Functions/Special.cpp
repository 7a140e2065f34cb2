//===- Special.cpp - The gamma and error functions ------------------------===//
//
// All are computed in f64, so that one formula serves every float type.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

#include <cmath>
#include <numbers>

using namespace graft;
using std::numbers::pi;

/// For `x` of at least a half: Stirling's series, at an argument that the
/// recurrence has made large enough for it.
static Tensor logGammaOfPositive(Tensor x) {
  constexpr int shift = 10;
  Tensor isSmall = x < shift, small = where(isSmall, x, 1), product = small;
  for (int step = 1; step < shift; ++step)
    product = product * (small + step);
  Tensor z = where(isSmall, x + shift, x), r = 1 / (z * z);
  Tensor series = scalar(0, x.element());
  for (double coefficient : {-691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                             1.0 / 1260, -1.0 / 360, 1.0 / 12})
    series = series * r + coefficient;
  return (z - 0.5) * (log(z) - 1) + (std::log(2 * pi) - 1) / 2 + series / z -
         where(isSmall, log(product), 0);
}

Tensor graft::logGamma(Tensor x) {
  Tensor wide = cast(x, ElementType::F64), isReflected = wide < 0.5;
  Tensor positive = logGammaOfPositive(where(isReflected, 1 - wide, wide));
  // Euler's reflection. The side that is not used must stay clear of the poles.
  Tensor fraction = where(isReflected, wide - roundHalfAway(wide), 0.5);
  return cast(where(isReflected,
                    std::log(pi) - log(abs(sin(pi * fraction))) - positive,
                    positive),
              x.element());
}

Tensor graft::gammaFunction(Tensor x) {
  Tensor wide = cast(x, ElementType::F64), size = exp(logGamma(wide));
  // Left of zero, the sign changes at each pole.
  Tensor negative =
      where(equal(wide, floor(wide)), NAN,
            where(truncatedRemainder(floor(wide), 2), -size, size));
  return cast(where(wide < 0, negative, size), x.element());
}

Tensor graft::inverseErf(Tensor x) {
  constexpr double halfRootPi = 0.5 / std::numbers::inv_sqrtpi;
  // Winitzki's approximation has three digits, and each of Halley's steps
  // triples them.
  constexpr double a = 0.147;
  Tensor wide = cast(x, ElementType::F64), logarithm = log1p(-(wide * wide));
  Tensor middle = 2 / (pi * a) + logarithm / 2;
  Tensor y = sign(wide) * sqrt(sqrt(middle * middle - logarithm / a) - middle);
  for (int step = 0; step < 3; ++step) {
    Tensor newton = (erf(y) - wide) * halfRootPi * exp(y * y);
    y = y - newton / (1 + y * newton);
  }
  return withGradient(
      cast(where(equal(abs(wide), 1), wide * HUGE_VAL, y), x.element()), x,
      [&](Tensor dy, Tensor root) {
        return dy * halfRootPi * exp(root * root);
      });
}
