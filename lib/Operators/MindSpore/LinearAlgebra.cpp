//===- LinearAlgebra.cpp - MindSpore's linear algebra ---------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

static Tensor embedAsDiagonal(Tensor x) {
  require(x.rank() >= 1, "'x' must have an axis, but has type {0}", x.spec());
  return reshape(embedDiagonal(flatten(x)), x.shape() | x.shape());
}

static Tensor diagonalPart(Tensor x) {
  Shape half = x.shape().slice(0, x.rank() / 2);
  require(x.rank() >= 2 && conform(x, half | half).shape() == (half | half),
          "both halves of the shape must be equal, but got {0}", x.spec());
  return reshape(diagonal(reshape(x, {half.numElements(), half.numElements()})),
                 half);
}

static Datum signAndLogarithm(Tensor x) {
  auto [sign, logarithm] = logDeterminant(widen(x));
  return tupleOf({cast(sign, x.element()), cast(logarithm, x.element())});
}

static Tensor determinants(Tensor x) {
  return cast(determinant(widen(x)), x.element());
}

/// The order of rows after row `i` was exchanged with `pivots[..., i]`, for
/// each `i` in turn.
static Tensor orderAfterExchanges(Tensor pivots) {
  Tensor place = coordinate(pivots.shape(), pivots.rank() - 1);
  auto exchange = [&](ArrayRef<Tensor> order, ArrayRef<Tensor> step) {
    Tensor other = expandDims(step[1], -1),
           source = where(equal(place, step[0]), other,
                          where(equal(place, other), step[0], place));
    return ScanResult{{takeAlongAxis(order[0], source, -1)}, {}};
  };
  return scan(place, {iota(pivots.dim(-1)), moveAxis(pivots, -1, 0)},
              /*reverse=*/false, exchange)
      .state[0];
}

static Tensor solveFactored(Tensor b, Tensor factors, Tensor pivots) {
  require(b.rank() >= 2 && factors.rank() >= 2,
          "expected matrices, but got {0} and {1}", b.spec(), factors.spec());
  Dim size = b.dim(-2);
  Shape own = factors.shape().dropBack(2),
        rows = commonShape(b.shape().dropBack(2), own) | Shape{size};
  factors = broadcastTo(withShape(factors, own | Shape{size, size}, "lu"),
                        rows | Shape{size});
  pivots =
      checkRange(stopGradient(withShape(pivots, own | Shape{size}, "pivots")),
                 1, size + 1, "'pivots'") -
      1;
  b = takeAlongAxis(
      broadcastTo(b, rows | Shape{b.dim(-1)}),
      expandDims(broadcastTo(orderAfterExchanges(pivots), rows), -1), -2);
  Tensor lower = where(diagonalNumbers(size, size), factors, 1);
  return solveTriangular(factors, Triangle::Upper,
                         solveTriangular(lower, Triangle::Lower, b));
}

namespace {
struct Inverse {
  bool isAdjoint = false;

  void describe(Schema &schema) {
    schema.summary("The inverse of each matrix, or NaN for a singular one.");
    schema.attr("adjoint", isAdjoint,
                "Whether it is transposed and conjugated first");
    schema.input("x").ranks(2);
  }

  Tensor build(Tensor x) const {
    return cast(invert(widen(isAdjoint ? conjugate(swapLastAxes(x)) : x)),
                x.element());
  }
};

struct CholeskyInverse {
  bool isUpper = false;

  void describe(Schema &schema) {
    schema.summary("The inverse of a matrix, given its Cholesky factor.");
    schema.attr("upper", isUpper, "Whether the factor is the upper one");
    schema.floats("factor").ranks(2);
  }

  Tensor build(Tensor factor) const {
    return invertFactored(isUpper ? swapLastAxes(factor) : factor);
  }
};

struct LeastSquares {
  double penalty = 0;

  void describe(Schema &schema) {
    schema.summary("The `x` that brings `a` times `x` nearest to `b`, and of "
                   "those the shortest. `a` must have full rank. It solves the "
                   "normal equations in f64.");
    schema.attr("l2_regularizer", penalty, "The weight of the square of `x`")
        .atLeast(0);
    schema.ignore({"fast"});
    schema.floats("a").rank(2);
    schema.floats("b").ranks(1, 2);
  }

  /// Solves `(a * transpose(a) + penalty) * x = b`.
  Tensor solveNormal(Tensor a, Tensor b) const {
    Tensor gram = matmul(a, swapLastAxes(a)),
           lower = cholesky(gram + penalty * identityLike(gram));
    return solveTriangular(swapLastAxes(lower), Triangle::Upper,
                           solveTriangular(lower, Triangle::Lower, b));
  }

  Tensor build(Tensor matrix, Tensor targets) const {
    Shape columns = targets.shape().from(1);
    Tensor a = cast(matrix, ElementType::F64), transposed = swapLastAxes(a);
    Tensor b = cast(reshape(withShape(targets, Shape{a.dim(0)} | columns, "b"),
                            {a.dim(0), columns.numElements()}),
                    ElementType::F64);
    Tensor x = branch(
        sizeAs(a.dim(0), ElementType::I64) < a.dim(1),
        [&] { return Tensors{matmul(transposed, solveNormal(a, b))}; },
        [&] {
          return Tensors{solveNormal(transposed, matmul(transposed, b))};
        })[0];
    return cast(reshape(x, Shape{a.dim(1)} | columns), matrix.element());
  }
};

template <Triangle Side>
struct Triangular {
  int64_t offset = 0;

  void describe(Schema &schema) {
    schema.summary(Side == Triangle::Lower
                       ? "Zeros above a diagonal of each matrix."
                       : "Zeros below a diagonal of each matrix.");
    schema.attr(
        "diagonal", offset,
        "The last diagonal that stays; positive ones lie above the main one");
    schema.input("x").ranks(2);
  }

  Tensor build(Tensor x) const { return triangle(x, Side, offset); }
};

struct Band {
  /// Whether short diagonals are pushed right: those above the main one, and
  /// those below.
  std::pair<bool, bool> isRight{true, false};

  void describe(Schema &schema) {
    schema.summary(
        "The diagonals of each matrix from `k[1]` down to `k[0]`, filled up "
        "with `padding`. A single one has no axis for them.");
    schema.choice("align", isRight,
                  "To which side short diagonals go: those above the main one, "
                  "and those below",
                  {{"RIGHT_LEFT", {true, false}},
                   {"LEFT_RIGHT", {false, true}},
                   {"LEFT_LEFT", {false, false}},
                   {"RIGHT_RIGHT", {true, true}}});
    schema.input("x").ranks(2);
    schema.input({"k", "padding"});
  }

  Tensor build(Tensor x, const Ints &k, const Datum &padding) const {
    Dim rows = x.dim(-2), columns = x.dim(-1);
    require((k.size() == 1 || k.size() == 2) && k.front() <= k.back() &&
                !provablyAtMost(k.front(), 0 - rows) &&
                !provablyAtMost(columns, k.back()),
            "'k' must be one diagonal of {0}, or the lowest and the highest, "
            "but got {1}",
            x.spec(), spell(k));
    Dim longest = smallerOf(rows + std::min<int64_t>(k.back(), 0),
                            columns - std::max<int64_t>(k.front(), 0));
    Tensor number = expandDims(
               Dim(k.back()) - iota(Dim(k.back()) - k.front() + 1), 1),
           top = maximum(-number, 0), left = maximum(number, 0);
    Tensor length = minimum(rows - top, columns - left),
           slack = longest - length;
    Tensor step = iota(longest) - where(number > 0, slack * int(isRight.first),
                                        slack * int(isRight.second));
    Tensor elements =
        gather(mergeAxes(x, x.rank() - 2, 2),
               ravel({top + step, left + step}, {rows, columns}), -1);
    Tensor band = where((step >= 0) & (step < length), elements,
                        reshape(asTensor(padding, x.element()), {}));
    return k.front() == k.back() ? squeeze(band, -2) : band;
  }
};
} // namespace

void mindspore::populateLinearAlgebraOps(OperatorTable &table) {
  table.add<Inverse>("MatrixInverse");
  table.add<CholeskyInverse>("CholeskyInverse");
  table.add<Simple<determinants, "x", "The determinant of each matrix.">>(
      "MatrixDeterminant");
  table.add<Simple<signAndLogarithm, "x",
                   "The sign of each determinant, and the logarithm of its "
                   "absolute value.">>("LogMatrixDeterminant");
  table.add<Simple<solveFactored, "floats b, floats lu, integers pivots",
                   "Solves a system from LAPACK's `getrf` form, whose pivots "
                   "count from 1.">>("LuSolve");
  table.add<LeastSquares>("Lstsq");
  table.add<Simple<embedAsDiagonal, "x",
                   "`y[i..., i...] = x[i...]`, and zeros elsewhere.">>("Diag");
  table.add<Simple<diagonalPart, "x", "The inverse of `Diag`.">>("DiagPart");
  table.add<Band>("MatrixDiagPartV3");
  table.add<Triangular<Triangle::Lower>>("Tril");
  table.add<Triangular<Triangle::Upper>>("Triu");
}
