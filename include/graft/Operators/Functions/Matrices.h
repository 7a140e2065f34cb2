//===- Matrices.h - Products and linear algebra ---------------------------===//
//
// A matrix is the last two axes of a tensor, and the others are a batch.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_MATRICES_H
#define GRAFT_OPERATORS_FUNCTIONS_MATRICES_H

#include "graft/Operators/Tensor.h"

namespace graft {

/// NumPy's `matmul`: batches broadcast, and either side may be a vector.
Tensor broadcastMatmul(Tensor lhs, Tensor rhs);

/// Sums products over pairs of axes. The other axes of `lhs` come first.
Tensor tensorDot(Tensor lhs, Tensor rhs, ArrayRef<int64_t> lhsAxes,
                 ArrayRef<int64_t> rhsAxes);

/// NumPy's `einsum`, from left to right.
Tensor einsum(StringRef subscripts, ArrayRef<Tensor> operands);

/// For each element of a matrix, its column minus its row.
Tensor diagonalNumbers(Dim rows, Dim columns);

Tensor identityLike(Tensor a);

/// The elements on a diagonal of two axes, along a new last axis.
Tensor diagonal(Tensor x, int64_t offset = 0, int64_t rowAxis = -2,
                int64_t columnAxis = -1);

/// Square matrices with the last axis of `x` on a diagonal.
Tensor embedDiagonal(Tensor x, int64_t offset = 0);

enum class Triangle : uint8_t { Lower, Upper };

inline Triangle opposite(Triangle side) {
  return side == Triangle::Lower ? Triangle::Upper : Triangle::Lower;
}

/// Zeros beyond the diagonal `offset`.
Tensor triangle(Tensor x, Triangle side, int64_t offset = 0);

/// The `x` for which `a` times `x` is `b`. Only one triangle of `a` is read.
Tensor solveTriangular(Tensor a, Triangle side, Tensor b);

/// The lower factor, from the lower triangle. Its gradient is symmetric.
Tensor cholesky(Tensor a);

Tensor invert(Tensor a);
/// The inverse of the matrix whose Cholesky factor is `lower`.
Tensor invertFactored(Tensor lower);
Tensor determinant(Tensor a);

struct LogDeterminant {
  Tensor sign;
  Tensor logarithm; ///< Of the absolute value.
};

LogDeterminant logDeterminant(Tensor a);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_MATRICES_H
