//===- Scattering.cpp - MindSpore's operators that write by index ---------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

using Write = Tensor (*)(Tensor x, Tensor indices, Tensor updates,
                         int64_t axis);

static Tensor addAt(Tensor x, Tensor indices, Tensor updates, int64_t axis) {
  return scatter(Reduction::Sum, x, indices, updates, axis);
}

template <Write Function>
static Tensor byCoordinates(Tensor x, Tensor indices, Tensor updates) {
  Tensor positions = checkedPositions(indices, x.shape());
  return reshape(
      Function(mergeAxes(x, 0, indices.dim(-1).value()), positions, updates, 0),
      x.shape());
}

template <Write Function>
static Tensor byRows(Tensor x, Tensor indices, Tensor updates) {
  return Function(x, checkedIndices(indices, x.dim(0)), updates, 0);
}

template <Write Function>
static Tensor intoZeros(Tensor indices, Tensor updates, const Shape &shape) {
  return byCoordinates<Function>(full({updates.element(), shape}, 0), indices,
                                 updates);
}

static Tensor sumSegments(Tensor x, Tensor ids, Dim count) {
  require(ids.rank() <= x.rank(),
          "the shape of 'ids' must begin that of {0}, but got {1}", x.spec(),
          ids.spec());
  ids = asIndex(withShape(ids, x.shape().slice(0, ids.rank()), "ids"));
  checkRange(maximum(ids, -1), -1, count, "'ids'");
  // Negative ones go to a row of their own, which is dropped.
  Tensor sums = addAt(full({computeType(x.element()),
                            Shape{count + 1} | x.shape().from(ids.rank())},
                           0),
                      where(ids < 0, count, ids), widen(x), 0);
  return cast(slice(sums, 0, 0, count), x.element());
}

static Datum invertPermutation(const Datum &given) {
  if (given.getIf<Datum::Tuple>()) {
    auto permutation = given.to<Ints>();
    require(std::ranges::is_permutation(permutation,
                                        axisRange(0, std::ssize(permutation))),
            "expected a permutation, but got {0}", spell(permutation));
    return tupleOfSizes(Shape::of(inverse(permutation)));
  }
  auto permutation = given.to<Tensor>();
  require(permutation.rank() == 1 && isInteger(permutation.element()),
          "expected a vector of integers, but got {0}", permutation.spec());
  Dim size = permutation.dim(0);
  Tensor inverted = overwrite(full({ElementType::I64, {size}}, -1),
                              checkRange(permutation, 0, size, "each element"),
                              iota(size), 0);
  check(inverted >= 0, "expected a permutation, but an element repeats");
  return {cast(inverted, permutation.element())};
}

namespace {
template <Tensor (*Function)(Tensor, Tensor, Tensor), Text Summary>
struct InPlace {
  static void describe(Schema &schema) {
    schema.summary(Summary.characters.data());
    schema.ignore({"use_locking"});
    schema.gradient(Gradient::Refused);
    schema.input("x").assigned();
    declareInputs(schema, "integers indices, updates");
  }

  static Tensor build(const Variable &x, Tensor indices, Tensor updates) {
    return x.assign(Function(x.value, indices, updates));
  }
};

struct IndexAdd {
  int64_t axis = 0;

  void describe(Schema &schema) {
    schema.summary("Adds each slice of `y` along an axis to the slice of `x` "
                   "that `indices` names.");
    schema.attr("axis", axis, "The axis").required();
    schema.ignore({"use_lock", "check_index_bound"});
    schema.input("x").assigned();
    schema.integers("indices").rank(1);
    schema.input("y");
  }

  Tensor build(const Variable &x, Tensor indices, Tensor y) const {
    Tensor sum =
        addAt(x.value, checkedIndices(indices, x.value.dim(axis)), y, axis);
    x.assign(sum);
    return sum;
  }
};

template <auto Function, Text Summary>
using Functional = Simple<Function, "x, integers indices, updates", Summary>;
} // namespace

void mindspore::populateScatteringOps(OperatorTable &table) {
  table.add<
      Functional<byCoordinates<addAt>,
                 "`x`, with `updates` added where `GatherNd` would read.">>(
      "TensorScatterAdd", {"ScatterNonAliasingAdd"});
  table.add<Functional<byCoordinates<overwrite>,
                       "`x`, with `updates` where `GatherNd` would read. Of "
                       "equal indices, the last counts.">>(
      "TensorScatterUpdate");
  table.add<
      InPlace<byCoordinates<addAt>, "`TensorScatterAdd`, assigned to `x`.">>(
      "ScatterNdAdd");
  table.add<InPlace<byCoordinates<overwrite>,
                    "`TensorScatterUpdate`, assigned to `x`.">>(
      "ScatterNdUpdate");
  table.add<
      InPlace<byRows<addAt>, "Adds to the rows of `x` that `indices` names.">>(
      "ScatterAdd");
  table.add<
      InPlace<byRows<overwrite>, "Replaces the rows of `x` that `indices` "
                                 "names. Of equal indices, the last counts.">>(
      "ScatterUpdate");
  table.add<IndexAdd>("IndexAdd");
  table.add<Simple<intoZeros<addAt>, "integers indices, updates, shape",
                   "`TensorScatterAdd` to zeros.">>("ScatterNd");
  table.add<Simple<intoZeros<overwrite>, "integers indices, values, shape",
                   "`TensorScatterUpdate` of zeros.">>("SparseToDense");
  table.add<Simple<sumSegments, "x, integers ids, count",
                   "For each id below `count`, the sum of the slices of `x` "
                   "that have it. Negative ids are left out.">>(
      "UnsortedSegmentSum");
  table.add<Simple<invertPermutation, "permutation",
                   "The inverse of a permutation: a tuple for a tuple, and a "
                   "vector for a vector.",
                   Gradient::Zero>>("InvertPermutation");
}
