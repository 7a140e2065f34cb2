//===- LinearAlgebra.cpp - Factors and inverses ---------------------------===//
//
// Each elimination is a loop over pivots.
// Gradients have closed forms, so no step is kept for them.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

#include <cmath>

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
  require(isFloat(componentType(a.element())) && a.rank() >= 2 &&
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
  require(isFloat(a.element()), "expected real numbers, but got {0}", a.spec());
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
  /// For a singular matrix, that of one very near it.
  Tensor inverse;
  /// Along axis 0, with a sign changed for each exchange of rows.
  Tensor pivots;
  /// Whether each of those is really 0, and was made tiny instead.
  Tensor areZero;

  Tensor exactPivots() const { return where(areZero, 0, pivots); }
};
} // namespace

/// Takes each row of `panel[..., width, size]` in turn, picks its largest
/// element in a column that is still free, and clears that column in the other
/// rows. The row's own place receives what the inverse needs. `turns[..., 1,
/// size]` says when each column was picked, or is -1. Gives both, and for each
/// row its column, its signed pivot and whether that was 0.
static ScanResult eliminatePanel(Tensor panel, Tensor turns, Tensor firstTurn) {
  double tiny =
      componentType(panel.element()) == ElementType::F64 ? 1e-30 : 1e-12;
  Tensor row = rowNumbers(panel), column = iota(panel.dim(-1));
  auto step = [&](ArrayRef<Tensor> state, ArrayRef<Tensor> index) {
    Tensor k = index[0], line = lineAt(state[0], k, -2), isFree = state[1] < 0;
    Tensor best = argExtreme(Reduction::Max, where(isFree, abs(line), -1), -1);
    Tensor chosen = takeAlongAxis(state[0], best, -1),
           pivot = lineAt(chosen, k, -2);
    Tensor isZero = !pivot;
    pivot = where(isZero, tiny, pivot);
    Tensor factors = where(equal(row, k), 1, chosen) / pivot,
           isBest = equal(column, best);
    Tensor exchanges = countTrue(isFree & (column < best), -1);
    return ScanResult{
        {where(isBest, factors,
               where(equal(row, k), 0, state[0]) - line * factors),
         where(isBest, firstTurn + k, state[1])},
        {squeeze(best, -1),
         squeeze(where(truncatedRemainder(exchanges, 2), -pivot, pivot),
                 {-2, -1}),
         squeeze(isZero, {-2, -1})}};
  };
  return scan({panel, turns}, iota(panel.dim(-2)), /*reverse=*/false, step);
}

/// Gauss and Jordan's method, in place and with partial pivoting. Pivots are
/// chosen in a narrow panel, and reach the rest of the matrix in one product.
static Elimination eliminate(Tensor a) {
  Dim size = a.dim(-1);
  if (size == 0) {
    Tensor none = full({a.element(), Shape{0} | a.shape().dropBack(2)}, 1);
    return {a, none, !none};
  }
  int64_t width =
      std::clamp<int64_t>(size.estimate(), 1, size.estimate() < 256 ? 8 : 24);
  Dim panels = ceilDiv(size, width), padded = panels * width;
  Tensor matrix =
      cropOrPad(cropOrPad(a, -1, 0, padded - size), -2, 0, padded - size);
  matrix = where(iota(padded) < size, matrix, identityLike(matrix));

  auto step = [&](ArrayRef<Tensor> state, ArrayRef<Tensor> number) {
    Tensor first = number[0] * Dim(width), rows = first + iota(width);
    ScanResult done =
        eliminatePanel(gather(state[0], rows, -2), state[1], first);
    Tensor panel = done.state[0], turns = done.state[1],
           picked =
               takeAlongAxis(state[0], moveAxis(done.outputs[0], 0, -1), -1);
    return ScanResult{
        {overwrite(matmul(picked, panel) + where(turns >= first, 0, state[0]),
                   rows, panel, -2),
         turns},
        done.outputs};
  };
  ScanResult done = scan(
      {matrix,
       full({ElementType::I64, a.shape().dropBack(2) | Shape{1, padded}}, -1)},
      iota(panels), /*reverse=*/false, step);
  auto byTurn = [&](Tensor stacked) {
    return slice(mergeAxes(stacked, 0, 2), 0, 0, size);
  };
  Tensor columns = moveAxis(byTurn(done.outputs[0]), 0, -1),
         pivots = byTurn(done.outputs[1]);
  Tensor inverse =
      takeAlongAxis(takeAlongAxis(done.state[0], columns, -1),
                    swapLastAxes(slice(done.state[1], -1, 0, size)), -2);
  return {inverse, pivots, byTurn(done.outputs[2])};
}

/// From a number for each matrix to what broadcasts over it.
static Tensor perMatrix(Tensor x) {
  return reshape(x, x.shape() | Shape{1, 1});
}

Tensor graft::invert(Tensor a) {
  a = asSquare(a);
  Elimination done = eliminate(a);
  Tensor isSingular = perMatrix(reduceAway(Reduction::Max, done.areZero, 0));
  return withGradient(where(isSingular, NAN, done.inverse), a,
                      [](Tensor dy, Tensor inverse) {
                        Tensor transposed = conjugate(swapLastAxes(inverse));
                        return -matmul(matmul(transposed, dy), transposed);
                      });
}

/// The gradient of the determinant's logarithm, times `factor` for each matrix.
static Tensor timesInverse(Tensor factor, Tensor a) {
  factor = cast(perMatrix(factor), a.element());
  return where(factor, factor * conjugate(swapLastAxes(invert(a))), 0);
}

Tensor graft::determinant(Tensor a) {
  a = asSquare(a);
  Elimination done = eliminate(a);
  return withGradient(
      reduceAway(Reduction::Product, done.exactPivots(), 0), a,
      [&](Tensor dy, Tensor value) {
        // Cofactors are continuous, so for a singular matrix those of its
        // neighbour serve.
        Tensor cofactors =
            perMatrix(reduceAway(Reduction::Product, done.pivots, 0)) *
            swapLastAxes(done.inverse);
        return where(perMatrix(value), timesInverse(dy * conjugate(value), a),
                     perMatrix(dy) * stopGradient(conjugate(cofactors)));
      });
}

LogDeterminant graft::logDeterminant(Tensor a) {
  a = asSquare(a);
  Tensor pivots = eliminate(a).exactPivots();
  return {reduceAway(Reduction::Product, sign(pivots), 0),
          withGradient(reduceAway(Reduction::Sum, log(abs(pivots)), 0), a,
                       [&](Tensor dy, Tensor) { return timesInverse(dy, a); })};
}
