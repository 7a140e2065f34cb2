//===- Winograd.h - Convolution with fewer multiplications ----------------===//

#ifndef GRAFT_LIB_TARGET_CPU_WINOGRAD_H
#define GRAFT_LIB_TARGET_CPU_WINOGRAD_H

#include "Packing.h"

namespace graft::cpu {

/// Each gives nothing unless it is likely to beat the direct kernel.
std::optional<Tensor> convolveByWinograd(Convolution conv, Tensor filter,
                                         bool isFilterConstant,
                                         const VectorUnit &unit);
std::optional<Tensor> filterGradientByWinograd(const Convolution &conv,
                                               Tensor cotangent,
                                               const VectorUnit &unit);

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_WINOGRAD_H
