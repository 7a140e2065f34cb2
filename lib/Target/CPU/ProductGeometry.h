//===- ProductGeometry.h - Where a product's elements lie -----------------===//

#ifndef GRAFT_LIB_TARGET_CPU_PRODUCTGEOMETRY_H
#define GRAFT_LIB_TARGET_CPU_PRODUCTGEOMETRY_H

#include "graft/Support/TensorSpec.h"
#include "mlir/IR/Operation.h"

namespace graft::cpu {

/// `batch` products of `[rows, depth]` by `[depth, columns]`.
struct ProductGeometry {
  /// Axes of the left operand, over which something is numbered in row-major
  /// order.
  struct Axes {
    void add(Dim extent, Dim stride) {
      extents.push_back(extent);
      strides.push_back(stride);
    }

    /// Joins the last axis if this one continues it.
    void merge(Dim extent, Dim stride) {
      if (strides.empty() || strides.back() != extent * stride)
        return add(extent, stride);
      extents.back() = extents.back() * extent;
      strides.back() = stride;
    }

    Shape extents;
    Shape strides;
  };

  /// Of any product of the `cpu` dialect.
  explicit ProductGeometry(mlir::Operation *op);

  /// Along one axis of a padded convolution: where windows lie, and what of
  /// them is inside the input.
  struct Border {
    Dim size;
    Dim low;
    int64_t step;
    int64_t dilation;
  };

  /// How many matrices lie one after another in the result. A convolution's
  /// groups lie side by side instead.
  Dim outerMatrices() const {
    return resultRowStride == columns ? batch.extents.numElements() : 1;
  }

  /// If there are any, the last axes of `rows` and the first of `depth` are
  /// just these.
  SmallVector<Border, 3> borders;
  Axes batch;
  Axes rows;
  Axes depth;
  Dim columns;
  Dim resultBatchStride;
  Dim resultRowStride;
};

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_PRODUCTGEOMETRY_H
