//===- Runtime.h - Calls from operators into the runtime ------------------===//

#ifndef GRAFT_OPERATORS_RUNTIME_H
#define GRAFT_OPERATORS_RUNTIME_H

#include "graft/Operators/Tensor.h"

namespace graft {

/// Calls one of the runtime's algorithms, which graft/algorithms.h describes.
Tensors runAlgorithm(StringRef name, ArrayRef<Tensor> inputs,
                     ArrayRef<TensorSpec> results);

/// Whether the app would notice if an effect happened twice.
enum class Repetition : uint8_t { Harmless, Forbidden };

/// Calls one of the runtime's effects, which graft/effects.h describes.
Tensors runEffect(StringRef name, StringRef text, ArrayRef<Tensor> inputs,
                  ArrayRef<TensorSpec> results, Repetition repetition);

/// How an effect learns a tensor's type.
Tensor describeForEffect(const TensorSpec &spec);

/// Makes the call fail with `rule` unless `condition` holds everywhere.
void check(Tensor condition, const Twine &rule);

/// `values` as i64. The call fails unless each is at least `least` and below
/// `end`; its message begins with `subject`.
Tensor checkRange(Tensor values, Dim least, Dim end, const Twine &subject);

} // namespace graft

#endif // GRAFT_OPERATORS_RUNTIME_H
