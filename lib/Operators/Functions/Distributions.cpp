//===- Distributions.cpp - Samples of distributions -----------------------===//
//
// A method that rejects makes a fixed number of attempts at once and takes the
// first that succeeds, so the numbers drawn do not depend on the data. All
// attempts fail less than once in 10^9 samples.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

#include <numbers>

using namespace graft;

Tensor graft::drawExponential(const Shape &shape, ElementType element) {
  return -log1p(-drawUniform(shape, element));
}

// Box and Muller's transform.
Tensor graft::drawNormal(const Shape &shape, ElementType element) {
  Tensor radius = sqrt(2 * drawExponential(shape, element));
  return radius * cos(2 * std::numbers::pi * drawUniform(shape, element));
}

/// Attempts lie along axis 0.
static Tensor firstAccepted(Tensor candidates, Tensor isAccepted) {
  return squeeze(takeAlongAxis(candidates, firstTrue(isAccepted, 0), 0), 0);
}

// Marsaglia and Tsang, "A simple method for generating gamma variables", 2000.
Tensor graft::drawGamma(Tensor concentration) {
  ElementType element = concentration.element();
  Shape attempts = Shape{8} | concentration.shape();
  Tensor isSmall = concentration < 1;
  Tensor d = where(isSmall, concentration + 1, concentration) - 1.0 / 3;
  Tensor normal = drawNormal(attempts, element),
         root = 1 + normal / sqrt(9 * d), v = root * root * root;
  Tensor isAccepted = (v > 0) & (-drawExponential(attempts, element) <
                                 0.5 * square(normal) + d * (1 - v + log(v)));
  Tensor shrink =
      exp(-drawExponential(concentration.shape(), element) / concentration);
  return stopGradient(firstAccepted(d * abs(v), isAccepted) *
                      where(isSmall, shrink, 1));
}

/// The logarithm of the probability of `k`.
static Tensor poissonMass(Tensor k, Tensor rate) {
  return k * log(rate) - rate - logGamma(k + 1);
}

/// For a rate below 10: inverts the distribution, whose tail beyond 48 is
/// empty.
static Tensor drawSmallPoisson(Tensor rate) {
  Tensor left = drawUniform(rate.shape(), rate.element());
  auto step = [&](ArrayRef<Tensor> state, ArrayRef<Tensor> k) {
    Tensor mass = state[0], rest = state[1] - mass;
    return ScanResult{{mass * rate / cast(k[0] + 1, rate.element()), rest,
                       where(rest >= 0, state[2] + 1, state[2])},
                      {}};
  };
  return scan({exp(-rate), left, full(rate.spec(), 0)}, iota(48),
              /*reverse=*/false, step)
      .state[2];
}

/// Hörmann, "The transformed rejection method for generating Poisson random
/// variables", 1993.
static Tensor drawLargePoisson(Tensor rate) {
  Shape attempts = Shape{16} | rate.shape();
  Tensor b = 0.931 + 2.53 * sqrt(rate), a = 0.02483 * b - 0.059;
  Tensor u = drawUniform(attempts, rate.element()) - 0.5, margin = 0.5 - abs(u);
  Tensor k = floor((2 * a / margin + b) * u + rate + 0.43);
  Tensor hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / square(margin) + b);
  Tensor height = log(drawUniform(attempts, rate.element()) * hat);
  return firstAccepted(maximum(k, 0),
                       (k >= 0) & (height <= poissonMass(k, rate)));
}

Tensor graft::drawPoisson(Tensor rate) {
  Tensor wide = cast(rate, ElementType::F64), small = drawSmallPoisson(wide);
  return stopGradient(
      cast(where(wide < 10, small, drawLargePoisson(wide)), rate.element()));
}

Tensor graft::drawCategories(Tensor weights, Dim count) {
  Tensor sums = cumulative(Reduction::Sum, cast(weights, ElementType::F64), 1);
  Tensor targets = drawUniform({weights.dim(0), count}, ElementType::F64) *
                   slice(sums, 1, weights.dim(1) - 1, 1);
  return squeeze(countTrue(expandDims(sums, 1) <= expandDims(targets, 2), 2),
                 2);
}

Tensor graft::drawPermutation(Dim count) {
  return argSort(drawBits({count}), 0, Order::Ascending, count);
}
