//===- Normalization.cpp - Means, deviations and softmax ------------------===//

#include "graft/Operators/Functions.h"

#include <cmath>

using namespace graft;

Tensor graft::mean(Tensor x, ArrayRef<int64_t> axes) {
  Dim count = 1;
  for (int64_t axis : axes)
    count = count * x.dim(axis);
  return cast(reduce(Reduction::Sum, widen(x), axes) /
                  static_cast<double>(fixedSize(count)),
              x.element());
}

Tensor graft::alongAxis(Tensor vector, Tensor like, int64_t axis) {
  return broadcastAlong(vector, like.shape(), like.axis(axis));
}

Tensor graft::softmax(Tensor x, int64_t axis, std::optional<Tensor> mask) {
  Tensor logits = mask ? where(*mask, widen(x), -HUGE_VAL) : widen(x);
  Tensor weights = exp(logits - reduce(Reduction::Max, logits, axis));
  Tensor result = weights / reduce(Reduction::Sum, weights, axis);
  // A row that is masked throughout is 0 / 0 until here.
  return cast(mask ? where(*mask, result, 0) : result, x.element());
}

Tensor graft::logSoftmax(Tensor x, int64_t axis) {
  Tensor shifted = widen(x) - reduce(Reduction::Max, widen(x), axis);
  return cast(shifted - log(reduce(Reduction::Sum, exp(shifted), axis)),
              x.element());
}

Standardized graft::standardize(Tensor x, ArrayRef<int64_t> axes,
                                double epsilon) {
  // Two passes, because the mean of squares minus the squared mean loses
  // everything when the mean is large.
  Tensor centre = mean(x, axes);
  Tensor centred = x - centre;
  Tensor deviation = sqrt(mean(centred * centred, axes) + epsilon);
  return {centred / deviation, centre, deviation};
}
