//===- DirectConvolution.h - Convolution as one product -------------------===//

#ifndef GRAFT_LIB_TARGET_CPU_DIRECTCONVOLUTION_H
#define GRAFT_LIB_TARGET_CPU_DIRECTCONVOLUTION_H

#include "Packing.h"

namespace graft::cpu {

/// Each gives its elements in order, but in any shape.
Tensor convolveDirectly(Convolution conv, Tensor filter,
                        const VectorUnit &unit);
Tensor filterGradientDirectly(const Convolution &conv, Tensor cotangent,
                              const VectorUnit &unit);

/// Where the features are too few to fill a vector, takes a run of neighbouring
/// pixels as one pixel's features, under a wider filter. Gives nothing unless
/// that pays.
std::optional<Tensor> convolveRuns(Convolution conv, Tensor filter,
                                   const VectorUnit &unit);

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_DIRECTCONVOLUTION_H
