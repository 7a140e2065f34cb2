//===- LinearAlgebra.cpp - MXNet's triangles, diagonals and factors -------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

namespace {
template <bool Solves>
struct TriangularProduct : KeepsElement {
  bool transposes = false;
  bool isOnRight = false;
  bool isLower = true;
  double alpha = 1;

  void describe(Schema &schema) {
    schema.summary(
        Solves ? "Multiplies `alpha * B` by the inverse of the triangular `A`."
               : "Multiplies `alpha * B` by the triangular `A`.");
    schema.attr("transpose", transposes, "Whether `A` is transposed first");
    schema.attr("rightside", isOnRight, "Whether `A` stands on the right");
    schema.attr("lower", isLower,
                "Whether the lower triangle of `A` is read, or the upper");
    schema.attr("alpha", alpha, "The factor");
    schema.input({"A", "B"});
  }

  Tensor build(Tensor a, Tensor b) const {
    requireFloat(a, "A");
    // From the right it is the transpose of the product of the transposes.
    bool flips = transposes != isOnRight;
    Triangle side = isLower != flips ? Triangle::Lower : Triangle::Upper;
    a = flips ? swapLastAxes(a) : a;
    b = alpha * (isOnRight ? swapLastAxes(b) : b);
    Tensor result =
        Solves ? solveTriangular(a, side, b) : matmul(triangle(a, side), b);
    return isOnRight ? swapLastAxes(result) : result;
  }
};

template <bool Inverts>
struct Cholesky : KeepsElement {
  bool isLower = true;

  void describe(Schema &schema) {
    schema.summary(
        Inverts ? "The inverse of the matrix whose Cholesky factor is `A`."
                : "The factor of Cholesky's decomposition.");
    schema.attr("lower", isLower,
                "Whether the factor is the lower one, or its transpose");
    schema.input("A");
  }

  Tensor asLower(Tensor a) const { return isLower ? a : swapLastAxes(a); }

  Tensor build(Tensor a) const {
    return Inverts ? invertFactored(asLower(a)) : asLower(cholesky(asLower(a)));
  }
};

struct Gram : KeepsElement {
  bool transposes = false;
  double alpha = 1;

  void describe(Schema &schema) {
    schema.summary("`alpha` times `A` times its transpose.");
    schema.attr("transpose", transposes, "Whether the transpose comes first");
    schema.attr("alpha", alpha, "The factor");
    schema.input("A");
  }

  Tensor build(Tensor a) const {
    return alpha * (transposes ? matmul(swapLastAxes(a), a)
                               : matmul(a, swapLastAxes(a)));
  }
};

struct LogAbsDeterminant : KeepsElement {
  static void describe(Schema &schema) {
    schema.summary(
        "The determinant's sign, and the logarithm of its absolute value.");
    schema.input("A");
    schema.outputs(2);
  }

  static Tensors build(Tensor a) {
    auto [sign, logarithm] = logDeterminant(a);
    return {atLeastVector(sign), atLeastVector(logarithm)};
  }
};

struct Diagonal : KeepsElement {
  enum class Result : uint8_t { Diagonal, Trace };

  Result result = Result::Diagonal;
  int64_t offset = 0;
  int64_t rowAxis = 0, columnAxis = 1;

  void describe(Schema &schema) {
    bool isTrace = result == Result::Trace;
    schema.summary(isTrace ? "The sum of a diagonal."
                           : "A diagonal of two axes, as the last axis. Of a "
                             "vector, the matrix that has it for a diagonal.");
    schema.attr(isTrace ? "offset" : "k", offset,
                "The diagonal; positive is above the main one");
    schema.attr("axis1", rowAxis, "The axis of the rows");
    schema.attr("axis2", columnAxis, "The axis of the columns");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    if (result == Result::Diagonal && data.rank() == 1)
      return embedDiagonal(data, offset);
    Tensor line = diagonal(data, offset, rowAxis, columnAxis);
    return result == Result::Trace ? reduceAway(Reduction::Sum, line, -1)
                                   : line;
  }
};

/// A function of matrices and the number of a diagonal.
struct AtDiagonal : KeepsElement {
  StringRef summary;
  StringRef attribute;
  Tensor (*function)(Tensor, int64_t);
  int64_t offset = 0;

  void describe(Schema &schema) {
    schema.summary(summary);
    schema.attr(attribute, offset,
                "The diagonal; positive is above the main one");
    schema.input("A");
  }

  Tensor build(Tensor a) const { return function(a, offset); }
};

template <bool Unpacks>
struct PackedTriangle : KeepsElement {
  int64_t offset = 0;
  bool isLower = true;

  void describe(Schema &schema) {
    schema.summary(Unpacks ? "The triangular matrices that "
                             "`_linalg_extracttrian` would turn into `A`."
                           : "The elements of a lower triangle row by row, or "
                             "of an upper one column by column.");
    schema.attr("offset", offset,
                "The diagonal at which it ends. Positive is an upper triangle, "
                "and negative a lower");
    schema.attr("lower", isLower, "Which triangle, for an offset of 0");
    schema.input("A");
  }

  /// For each element of a matrix, its place in the packed triangle, or -1.
  Tensor places(Dim size) const {
    Shape shape{size, size};
    Tensor row = coordinate(shape, 0) - positivePart(-offset),
           column = coordinate(shape, 1) - positivePart(offset);
    if (offset > 0 || (offset == 0 && !isLower))
      std::swap(row, column);
    return where(column <= row, row * (row + 1) / 2 + column, -1);
  }

  Tensor build(Tensor a) const {
    if (Unpacks) {
      int64_t count = fixedSize(a.dim(-1));
      auto side = static_cast<int64_t>(std::sqrt(2 * count));
      require(side * (side + 1) == 2 * count, "no triangle has {0} elements",
              count);
      Tensor place = places(side + std::abs(offset));
      return where(place >= 0, gather(a, place, -1), 0);
    }
    Dim size = a.dim(-1), side = positivePart(size - std::abs(offset));
    require(assumeEqual(a.dim(-2), size),
            "'A' must hold square matrices, but got {0}", a.spec());
    Tensor place = flatten(places(size));
    Tensor sources =
        scatter(Reduction::Sum,
                full({ElementType::I64, {floorDiv(side * (side + 1), 2)}}, 0),
                place, where(place >= 0, iota(size * size), 0), 0);
    return gather(mergeAxes(a, a.rank() - 2, 2), sources, -1);
  }
};
} // namespace

static Tensor sumOfLogDiagonal(Tensor a) {
  return atLeastVector(reduceAway(Reduction::Sum, log(diagonal(a)), -1));
}

static Tensor determinants(Tensor a) { return atLeastVector(determinant(a)); }

static Tensor lowerTriangle(Tensor a, int64_t offset) {
  return triangle(a.rank() == 1 ? broadcastTo(a, {a.dim(0), a.dim(0)}) : a,
                  Triangle::Lower, offset);
}

void mxnet::populateLinearAlgebraOps(OperatorTable &table) {
  table.add<TriangularProduct<false>>("_linalg_trmm", {"linalg_trmm"});
  table.add<TriangularProduct<true>>("_linalg_trsm", {"linalg_trsm"});
  table.add<Gram>("_linalg_syrk", {"linalg_syrk"});
  table.add<Cholesky<false>>("_linalg_potrf", {"linalg_potrf"});
  table.add<Cholesky<true>>("_linalg_potri", {"linalg_potri"});
  table.add<Simple<invert, "A", "The inverse, or NaN for a singular matrix.">>(
      "_linalg_inverse", {"linalg_inverse", "_npi_inv"});
  table.add<Simple<determinants, "A", "The determinant.">>("_linalg_det",
                                                           {"linalg_det"});
  table.add<LogAbsDeterminant>("_linalg_slogdet", {"linalg_slogdet"});
  table.add<Simple<sumOfLogDiagonal, "A",
                   "The sum of the logarithms of the diagonal.">>(
      "_linalg_sumlogdiag", {"linalg_sumlogdiag"});
  table.add<Diagonal>("diag");
  table.add("_np_trace", {}, Diagonal{.result = Diagonal::Result::Trace});
  table.add(
      "_linalg_extractdiag", {"linalg_extractdiag"},
      AtDiagonal{{},
                 "A diagonal of each matrix.",
                 "offset",
                 [](Tensor a, int64_t offset) { return diagonal(a, offset); }});
  table.add("_linalg_makediag", {"linalg_makediag"},
            AtDiagonal{{},
                       "Matrices with the last axis on a diagonal.",
                       "offset",
                       embedDiagonal});
  table.add("_npi_tril", {},
            AtDiagonal{{}, "Zeros above a diagonal.", "k", lowerTriangle});
  table.add<PackedTriangle<false>>("_linalg_extracttrian",
                                   {"linalg_extracttrian"});
  table.add<PackedTriangle<true>>("_linalg_maketrian", {"linalg_maketrian"});
}
