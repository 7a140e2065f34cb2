//===- Strings.h - Constant tensors of strings ----------------------------===//

#ifndef GRAFT_LIB_IMPORT_STRINGS_H
#define GRAFT_LIB_IMPORT_STRINGS_H

#include "graft/Weights/TensorData.h"
#include "mlir/IR/Builders.h"

namespace graft {

/// A tensor with the same strings. A weight can hold no addresses, so the text
/// becomes one, and the addresses are computed from it at run time.
mlir::Value embedStrings(const TensorData &strings, WeightStore &weights,
                         mlir::ImplicitLocOpBuilder &builder);

} // namespace graft

#endif // GRAFT_LIB_IMPORT_STRINGS_H
