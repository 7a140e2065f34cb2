//===- Indexing.h - Indexing, order and search ----------------------------===//
//
// Indices may have any type, and are truncated. Those that come back are i64.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_INDEXING_H
#define GRAFT_OPERATORS_FUNCTIONS_INDEXING_H

#include "graft/Operators/Tensor.h"

namespace graft {

/// Row-major positions in `shape`, given a coordinate on each axis. Those are
/// clipped.
Tensor ravel(ArrayRef<Tensor> coordinates, const Shape &shape);

/// The coordinates of row-major `positions` in `shape`, along a new last axis.
Tensor unravel(Tensor positions, const Shape &shape);

/// `indices` has the rank of `x`, and each chooses along `axis` in its own
/// line.
Tensor takeAlongAxis(Tensor x, Tensor indices, int64_t axis);

/// From `x[batch, n, ...]` by `indices[batch, ...]`.
Tensor takeInBatch(Tensor x, Tensor indices);

/// Along a new last axis, whether each position is the index.
Tensor oneHot(Tensor indices, Dim depth);

/// Along `axis`, each element combined with those before it.
Tensor cumulative(Reduction reduction, Tensor x, int64_t axis);

/// How many elements along `axis` are not zero. The axis remains.
Tensor countTrue(Tensor mask, int64_t axis);

//===----------------------------------------------------------------------===//
// Order
//===----------------------------------------------------------------------===//

/// The first position along `axis` at which `mask` holds, or else the axis's
/// size. The axis remains.
Tensor firstTrue(Tensor mask, int64_t axis);

/// The first position of the maximum or minimum. The axis remains.
Tensor argExtreme(Reduction extreme, Tensor x, int64_t axis);

/// The maximum along neighbouring `axes`, which remain. Of equal elements, the
/// first gets the gradient.
Tensor firstMaximum(Tensor x, ArrayRef<int64_t> axes);

enum class Order : uint8_t { Ascending, Descending };

/// Along `axis`, the positions of the first `count` elements in sorted order.
/// Equal ones keep their order, and NaN comes last.
Tensor argSort(Tensor x, int64_t axis, Order order, Dim count);

/// For each of `values[rows, count]`, how many elements of its row of
/// `sorted[rows, size]` are less; or with `countsEqual`, not greater.
Tensor searchSorted(Tensor sorted, Tensor values, bool countsEqual);

/// A vector's elements, sorted so that equal ones form runs.
struct Runs {
  Tensor order;   ///< The position of each in the vector.
  Tensor isFirst; ///< Whether it begins a run.
  Tensor numbers; ///< Which run it is in.
};

Runs sortIntoRuns(Tensor keys);

struct Matching {
  Tensor columns; ///< For each row, its column or -1.
  Tensor rows;    ///< For each column, its row or -1.
};

/// In each matrix of `scores[batch, rows, columns]`, matches the best pair that
/// is still free, up to `most` times. Only scores above `least` count.
Matching matchGreedily(Tensor scores, double least, Dim most);

//===----------------------------------------------------------------------===//
// Results whose size depends on data
//===----------------------------------------------------------------------===//

/// The row-major positions of the elements that are not zero.
Tensor truePositions(Tensor mask);

struct Distinct {
  /// The row-major position at which each distinct element first appears.
  Tensor firsts;
  /// For each element, which of those it equals.
  Tensor numbers;
};

Distinct findDistinct(Tensor x);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_INDEXING_H
