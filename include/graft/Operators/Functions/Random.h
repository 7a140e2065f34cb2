//===- Random.h - Random numbers ------------------------------------------===//
//
// Each function takes the instance's next random numbers.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_RANDOM_H
#define GRAFT_OPERATORS_FUNCTIONS_RANDOM_H

#include "graft/Operators/Tensor.h"

namespace graft {

/// As u64.
Tensor drawBits(const Shape &shape);

/// In [0, 1).
Tensor drawUniform(const Shape &shape, ElementType element = ElementType::F32);

/// True with the probability `keptShare`.
Tensor drawMask(const Shape &shape, double keptShare);

/// Zeros where `mask` is false, and the rest scaled so that the mean stays.
Tensor dropOut(Tensor x, Tensor mask, double keptShare);

// These have a scale of 1. Parameters and results are f32 or f64.

Tensor drawNormal(const Shape &shape, ElementType element);
Tensor drawExponential(const Shape &shape, ElementType element);
Tensor drawGamma(Tensor concentration);
Tensor drawPoisson(Tensor rate);

/// `[rows, count]` positions in the rows of `weights[rows, classes]`.
Tensor drawCategories(Tensor weights, Dim count);

/// The numbers below `count`, in a random order.
Tensor drawPermutation(Dim count);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_RANDOM_H
