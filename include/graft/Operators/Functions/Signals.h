//===- Signals.h - Transforms of signals ----------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_SIGNALS_H
#define GRAFT_OPERATORS_FUNCTIONS_SIGNALS_H

#include "graft/Operators/Tensor.h"

namespace graft {

/// The first `length / 2 + 1` terms of the unscaled Fourier transform of the
/// last axis, which is cut or padded to `length`. Takes f32 or f64, and gives
/// complex numbers.
Tensor realFourierTransform(Tensor x, int64_t length);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_SIGNALS_H
