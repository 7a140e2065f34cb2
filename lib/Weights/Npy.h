//===- Npy.h - NumPy's format for one array -------------------------------===//

#ifndef GRAFT_LIB_WEIGHTS_NPY_H
#define GRAFT_LIB_WEIGHTS_NPY_H

#include "graft/Weights/TensorData.h"

namespace graft::formats {

/// Reads the `.npy` file in `bytes`, which `owner` keeps alive. `what` begins
/// each message.
Expected<TensorData> readNpy(StringRef bytes, std::shared_ptr<const void> owner,
                             StringRef path, const Twine &what);

/// The contents of a `.npy` file. NumPy has no bf16, so that is widened to f32.
std::string encodeNpy(const TensorData &tensor);

} // namespace graft::formats

#endif // GRAFT_LIB_WEIGHTS_NPY_H
