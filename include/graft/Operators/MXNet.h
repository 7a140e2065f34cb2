//===- MXNet.h - MXNet's operators and conventions ------------------------===//

#ifndef GRAFT_OPERATORS_MXNET_H
#define GRAFT_OPERATORS_MXNET_H

#include "graft/Operators/Operator.h"

namespace graft::mxnet {

const OperatorTable &operators();

/// The importer gives this attribute to each node of a graph that has
/// `is_np_shape`.
inline constexpr StringRef numpyShapesHint = "__np_shape__";

/// Likewise when a graph is compiled for training, MXNet's `is_train`.
inline constexpr StringRef trainingHint = "__is_train__";

/// Reads a shape as MXNet writes one that may be unknown. Classically, rank 0
/// and a size of 0 mean "unknown". In NumPy mode both are real, and an unknown
/// size is -1.
std::optional<PartialShape> partialShapeOf(ArrayRef<int64_t> sizes,
                                           bool hasNumpyShapes);

} // namespace graft::mxnet

#endif // GRAFT_OPERATORS_MXNET_H
