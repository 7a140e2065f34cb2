//===- LinearAlgebra.cpp - Factors and inverses ---------------------------===//
//
// Each elimination is a loop over pivots, whose step updates the whole matrix.
// Gradients have closed forms, so no step is kept for them.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

using namespace graft;

Tensor graft::diagonalNumbers(Dim rows, Dim columns) {
  return iota(columns) - expandDims(iota(rows), 1);
}

Tensor graft::identityLike(Tensor a) {
  return broadcastTo(cast(!diagonalNumbers(a.dim(-2), a.dim(-1)), a.element()),
                     a.shape());
}

Tensor graft::diagonal(Tensor x, int64_t offset, int64_t rowAxis,
                       int64_t columnAxis) {
  Ints axes = resolveAxes(x, {rowAxis, columnAxis}),
       order = otherAxes(axes, x.rank());
  order.append(axes);
  Dim columns = x.dim(columnAxis), top = positivePart(0 - Dim(offset)),
      left = positivePart(offset);
  Dim count = positivePart(smallerOf(x.dim(rowAxis) - top, columns - left));
  return gather(mergeAxes(transpose(x, order), x.rank() - 2, 2),
                iota(count) * (columns + 1) + (top * columns + left), -1);
}

Tensor graft::embedDiagonal(Tensor x, int64_t offset) {
  Dim size = x.dim(-1) + std::abs(offset);
  // By column, the element that its diagonal would hold.
  Tensor row = cropOrPad(x, -1, positivePart(offset), positivePart(-offset));
  return where(equal(diagonalNumbers(size, size), offset), expandDims(row, -2),
               0);
}

Tensor graft::triangle(Tensor x, Triangle side, int64_t offset) {
  Tensor numbers = diagonalNumbers(x.dim(-2), x.dim(-1));
  return where(side == Triangle::Lower ? numbers <= offset : numbers >= offset,
               x, 0);
}

static Tensor asSquare(Tensor a) {
  require(isFloat(a.element()) && a.rank() >= 2 &&
              assumeEqual(a.dim(-1), a.dim(-2)),
          "expected square matrices of floats, but got {0}", a.spec());
  return conform(a, -2, a.dim(-1));
}

/// The row or column at a scalar `index`. The axis remains.
static Tensor lineAt(Tensor x, Tensor index, int64_t axis) {
  return gather(x, reshape(index, {1}), axis);
}

/// To compare with the number of a row.
static Tensor rowNumbers(Tensor a) { return expandDims(iota(a.dim(-2)), 1); }

static Tensor substitute(Tensor a, Triangle side, Tensor b) {
  auto step = [&](ArrayRef<Tensor> state, ArrayRef<Tensor> index) {
    Tensor x = state[0], k = index[0], column = lineAt(a, k, -1);
    Tensor solved = lineAt(x, k, -2) / lineAt(column, k, -2),
           row = rowNumbers(a);
    Tensor isPending = side == Triangle::Lower ? row > k : row < k;
    Tensor others = where(isPending, x - column * solved, x);
    return ScanResult{{where(equal(row, k), solved, others)}, {}};
  };
  return scan(b, iota(a.dim(-1)), side == Triangle::Upper, step).state[0];
}

Tensor graft::solveTriangular(Tensor a, Triangle side, Tensor b) {
  a = asSquare(a);
  Shape rows = a.shape().dropBack();
  b = conform(b, rows | Shape{b.dim(-1)});
  require(b.shape().dropBack() == rows,
          "cannot solve matrices of type {0} for {1}", a.spec(), b.spec());
  return withGradients(
      substitute(a, side, b), {a, b}, [&](Tensor dy, Tensor x) {
        Tensor db = substitute(swapLastAxes(a), opposite(side), dy);
        return Tensors{-triangle(matmul(db, swapLastAxes(x)), side), db};
      });
}

Tensor graft::cholesky(Tensor a) {
  a = asSquare(a);
  auto step = [&](ArrayRef<Tensor> rest, ArrayRef<Tensor> index) {
    Tensor k = index[0], column = lineAt(rest[0], k, -1);
    column = where(rowNumbers(a) >= k, column / sqrt(lineAt(column, k, -2)), 0);
    return ScanResult{{rest[0] - column * swapLastAxes(column)},
                      {squeeze(column, -1)}};
  };
  Tensor columns = scan(a, iota(a.dim(-1)), /*reverse=*/false, step).outputs[0];
  // From Murray, "Differentiation of the Cholesky decomposition", 2016.
  return withGradient(
      moveAxis(columns, 0, -1), a, [](Tensor dy, Tensor factor) {
        Tensor upper = swapLastAxes(factor), inner = matmul(upper, dy);
        Tensor symmetric = triangle(inner, Triangle::Lower) +
                           swapLastAxes(triangle(inner, Triangle::Lower, -1));
        Tensor half = solveTriangular(upper, Triangle::Upper, symmetric);
        return 0.5 *
               solveTriangular(upper, Triangle::Upper, swapLastAxes(half));
      });
}

Tensor graft::invertFactored(Tensor lower) {
  Tensor inverse = solveTriangular(lower, Triangle::Lower, identityLike(lower));
  return matmul(swapLastAxes(inverse), inverse);
}

namespace {
struct Elimination {
  /// NaN for a singular matrix.
  Tensor inverse;
  /// Along axis 0, with a sign changed for each exchange of rows.
  Tensor pivots;
};
} // namespace

/// Gauss and Jordan's method, with partial pivoting.
static Elimination eliminate(Tensor a) {
  Dim size = a.dim(-1);
  auto step = [&](ArrayRef<Tensor> state, ArrayRef<Tensor> index) {
    Tensor both = state[0], k = index[0], row = rowNumbers(a);
    Tensor best = argExtreme(Reduction::Max,
                             where(row >= k, abs(lineAt(both, k, -1)), -1), -2);
    Tensor chosen = takeAlongAxis(both, best, -2),
           pivot = lineAt(chosen, k, -1);
    Tensor scaled = chosen / where(pivot, pivot, 1),
           exchanged = where(equal(row, best), lineAt(both, k, -2), both);
    return ScanResult{{where(equal(row, k), scaled,
                             exchanged - lineAt(exchanged, k, -1) * scaled)},
                      {where(equal(best, k), pivot, -pivot)}};
  };

  ScanResult done = scan(concat({a, identityLike(a)}, -1), iota(size),
                         /*reverse=*/false, step);
  Tensor isSingular = reduceAway(Reduction::Max, !done.outputs[0], 0);
  return {where(isSingular, NAN, slice(done.state[0], -1, size, size)),
          squeeze(done.outputs[0], {-2, -1})};
}

Tensor graft::invert(Tensor a) {
  a = asSquare(a);
  return withGradient(eliminate(a).inverse, a, [](Tensor dy, Tensor inverse) {
    Tensor transposed = swapLastAxes(inverse);
    return -matmul(matmul(transposed, dy), transposed);
  });
}

/// The gradient of the determinant's logarithm, times `factor` for each matrix.
static Tensor timesInverse(Tensor factor, Tensor a) {
  factor = reshape(factor, factor.shape() | Shape{1, 1});
  return where(factor, factor * swapLastAxes(invert(a)), 0);
}

Tensor graft::determinant(Tensor a) {
  a = asSquare(a);
  return withGradient(
      reduceAway(Reduction::Product, eliminate(a).pivots, 0), a,
      [&](Tensor dy, Tensor value) { return timesInverse(dy * value, a); });
}

LogDeterminant graft::logDeterminant(Tensor a) {
  a = asSquare(a);
  Tensor pivots = eliminate(a).pivots;
  return {reduceAway(Reduction::Product, sign(pivots), 0),
          withGradient(reduceAway(Reduction::Sum, log(abs(pivots)), 0), a,
                       [&](Tensor dy, Tensor) { return timesInverse(dy, a); })};
}
