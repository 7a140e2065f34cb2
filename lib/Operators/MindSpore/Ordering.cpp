//===- Ordering.cpp - MindSpore's sorting and searching -------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

static Tensor nonZero(Tensor x) {
  require(x.rank() > 0, "'x' must have an axis, but has type {0}", x.spec());
  return unravel(truePositions(x), x.shape());
}

static Datum unique(Tensor x) {
  require(x.rank() == 1, "'x' must have rank 1, but got {0}", x.spec());
  auto [firsts, numbers] = findDistinct(x);
  return tupleOf(
      {gather(x, firsts, 0),
       cast(numbers, x.element() == ElementType::I64 ? ElementType::I64
                                                     : ElementType::I32)});
}

static Datum sorted(Tensor x, int64_t axis, Order order, Dim count) {
  Tensor positions = argSort(x, axis, order, count);
  return tupleOf(
      {takeAlongAxis(x, positions, axis), cast(positions, ElementType::I32)});
}

static Datum coalesce(Tensor indices, Tensor values, Tensor shape) {
  require(indices.rank() == 2, "'indices' must have rank 2, but got {0}",
          indices.spec());
  values = withShape(values, {indices.dim(1)}, "values");
  Tensor sizes = asIndex(withShape(shape, {indices.dim(0)}, "shape")),
         coordinates = asIndex(indices);
  check((coordinates >= 0) & (coordinates < expandDims(sizes, 1)),
        "'indices' must lie within 'shape'");
  // Each axis's stride is the product of the sizes after it.
  Tensor strides =
      reverse(cumulative(Reduction::Product, reverse(sizes, 0), 0), 0) / sizes;
  auto [order, isFirst, numbers] = sortIntoRuns(
      reduceAway(Reduction::Sum, coordinates * expandDims(strides, 1), 0));
  Tensor sums = scatter(Reduction::Sum, full(widen(values).spec(), 0), numbers,
                        gather(widen(values), order, 0), 0);
  Tensor firsts = gather(order, truePositions(isFirst), 0);
  return tupleOf({gather(indices, firsts, 1),
                  cast(slice(sums, 0, 0, firsts.dim(0)), values.element()),
                  shape});
}

namespace {
struct Sort {
  int64_t axis = -1;
  bool isDescending = false;

  void describe(Schema &schema) {
    schema.summary("The elements in order along an axis, and their positions "
                   "as i32. Equal ones keep their order, and NaN comes last.");
    schema.attr("axis", axis, "The axis");
    schema.attr("descending", isDescending, "Whether the greatest come first");
    schema.placement(Placement::PartlyInRuntime);
    schema.input("x");
  }

  Datum build(Tensor x) const {
    return sorted(x, axis, isDescending ? Order::Descending : Order::Ascending,
                  x.dim(axis));
  }
};

struct TopK {
  static void describe(Schema &schema) {
    schema.summary("The `k` greatest elements along the last axis, from the "
                   "greatest on, and their positions as i32.");
    schema.ignore({"sorted"});
    schema.placement(Placement::PartlyInRuntime);
    schema.input("x");
    schema.integers("k").single();
  }

  static Datum build(Tensor x, Tensor k) {
    std::optional<Shape> known = knownSizes(k);
    Dim count =
        known ? known->front()
              : measure(checkRange(k, 0, x.dim(-1) + 1, "'k'"), x.dim(-1));
    require(!provablyLess(count, 0) && !provablyLess(x.dim(-1), count),
            "'k' must be from 0 to {0}, but got {1}", x.dim(-1), count);
    return sorted(x, -1, Order::Descending, count);
  }
};

template <bool CountsEqual>
struct Bound {
  ElementType element = ElementType::I32;

  void describe(Schema &schema) {
    schema.summary(
        Twine("For each value, how many elements of its sorted row are ") +
        (CountsEqual ? "not greater." : "less."));
    describeIndexType(schema, "out_type", element);
    schema.gradient(Gradient::Zero);
    schema.input("sorted").rank(2);
    schema.input("values").rank(2);
  }

  Tensor build(Tensor rows, Tensor values) const {
    return cast(
        searchSorted(rows,
                     withShape(values, {rows.dim(0), values.dim(1)}, "values"),
                     CountsEqual),
        element);
  }
};

struct Where {
  static void describe(Schema &schema) {
    schema.summary("`Select`; or with only a condition, `NonZero` as i32.");
    schema.placement(Placement::PartlyInRuntime);
    schema.input("condition");
    for (StringRef name : {"x", "y"})
      schema.input(name).mayBeOmitted("optional");
  }

  static Tensor build(Tensor condition, const std::optional<Datum> &x,
                      const std::optional<Datum> &y) {
    if (!x && !y)
      return cast(nonZero(condition), ElementType::I32);
    if (!x || !y)
      refuse("takes both of 'x' and 'y', or neither");
    require(condition.element() == ElementType::Bool,
            "'condition' must hold bool, but got {0}", condition.spec());
    auto [onTrue, onFalse] = promote(*x, *y);
    return where(condition, onTrue, onFalse);
  }
};
} // namespace

void mindspore::populateOrderingOps(OperatorTable &table) {
  constexpr Placement inRuntime = Placement::PartlyInRuntime;
  table.add<Sort>("Sort");
  table.add<TopK>("TopK");
  table.add<Bound<false>>("LowerBound");
  table.add<Bound<true>>("UpperBound");
  table.add<Where>("Where");
  table.add<Simple<nonZero, "x",
                   "The coordinates of the elements that are not zero, as "
                   "`i64[count, rank]` in row-major order.",
                   Gradient::Zero, inRuntime>>("NonZero");
  table.add<Simple<unique, "x",
                   "A vector's distinct elements in order of first appearance, "
                   "and which of those each element is.",
                   Gradient::Derived, inRuntime>>("Unique");
  table.add<
      Simple<coalesce, "integers indices, values, integers shape",
             "A sparse tensor, whose coordinates are the columns of `indices`, "
             "in row-major order and with the values of equal ones added.",
             Gradient::Derived, inRuntime>>("Coalesce");
}
