//===- TensorFiles.h - Files of named tensors -----------------------------===//

#ifndef GRAFT_WEIGHTS_TENSORFILES_H
#define GRAFT_WEIGHTS_TENSORFILES_H

#include "graft/Weights/TensorData.h"
#include "llvm/Support/JSON.h"

namespace graft {

/// Reads MXNet's `.params`, `.safetensors`, `.npz` or `.json`, told apart by
/// content. MXNet's `arg:` and `aux:` prefixes are dropped from the names.
Expected<NamedTensors> readTensors(StringRef path);

/// The contents of a `.npz` file.
Expected<std::string> encodeNpz(const NamedTensors &tensors);

void writeSafetensors(const NamedTensors &tensors, raw_ostream &os);

/// Writes `{"type": "f32[2]", "data": [1.0, 2.5]}`, with enough digits to read
/// back the same bits.
void writeJson(const TensorData &tensor, llvm::json::OStream &json);

} // namespace graft

#endif // GRAFT_WEIGHTS_TENSORFILES_H
