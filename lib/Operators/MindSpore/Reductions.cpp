//===- Reductions.cpp - MindSpore's reductions and running totals ---------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

template <Reduction Kind>
static Tensor plain(Tensor x, ArrayRef<int64_t> axes) {
  return reduce(Kind, x, axes);
}

template <Reduction Kind>
static Tensor logical(Tensor x, ArrayRef<int64_t> axes) {
  return reduce(Kind, cast(x, ElementType::Bool), axes);
}

template <Tensor (*Term)(Tensor)>
static Tensor sumOf(Tensor x, ArrayRef<int64_t> axes) {
  return reduce(Reduction::Sum, Term(x), axes);
}

namespace {
struct Reducing {
  bool keepsAxes = false;

  void describeKeeping(Schema &schema) {
    schema.attr("keep_dims", keepsAxes, "Whether the axes remain, with size 1");
  }

  static void describeInputs(Schema &schema) {
    schema.input("x");
    schema.input("axes").mayBeOmitted(
        "an Int or a tuple; all if omitted or empty");
  }

  static Ints axesOf(Tensor x, const Ints &given) {
    // A scalar counts as having one axis.
    bool isWhole = given.empty() ||
                   (x.rank() == 0 && (given == Ints{0} || given == Ints{-1}));
    return isWhole ? allAxes(x) : resolveAxes(x, given);
  }

  Tensor finish(Tensor reduced, ArrayRef<int64_t> axes) const {
    return keepsAxes ? reduced : squeeze(reduced, axes);
  }
};

using Reducer = Tensor (*)(Tensor, ArrayRef<int64_t>);

template <Reducer Function, Text Summary>
struct Reduce : Reducing {
  bool skipsEmpty = false;

  void describe(Schema &schema) {
    schema.summary(Summary.characters.data());
    describeKeeping(schema);
    if (Function == plain<Reduction::Sum>)
      schema.attr("skip_mode", skipsEmpty,
                  "Whether no axes means none instead of all");
    if (Function == logical<Reduction::Min> ||
        Function == logical<Reduction::Max>)
      schema.gradient(Gradient::Zero);
    describeInputs(schema);
  }

  Tensor build(Tensor x, std::optional<Ints> given) const {
    Ints axes = given.value_or(Ints());
    if (axes.empty() && skipsEmpty)
      return x;
    axes = axesOf(x, axes);
    return finish(Function(x, axes), axes);
  }
};

struct ReduceByMode : Reducing {
  Reducer function = mean;
  bool isToEnd = false;
  double factor = 1;

  void describe(Schema &schema) {
    using enum Reduction;
    schema.summary("MindSpore Lite's reduction along some axes.");
    describeKeeping(schema);
    schema.choice("mode", function, "Which; ASUM sums magnitudes",
                  {{"MEAN", mean},
                   {"MAX", plain<Max>},
                   {"MIN", plain<Min>},
                   {"PROD", plain<Product>},
                   {"SUM", plain<Sum>},
                   {"SUM_SQUARE", sumOf<square>},
                   {"ASUM", sumOf<graft::abs>},
                   {"ALL", logical<Min>}});
    schema.attr("reduce_to_end", isToEnd,
                "Whether the one axis given stands for all from there on");
    schema.attr("coeff", factor, "Multiplies the result");
    describeInputs(schema);
  }

  Tensor build(Tensor x, std::optional<Ints> given) const {
    Ints axes = given.value_or(Ints());
    require(!isToEnd || axes.size() == 1,
            "'reduce_to_end' needs one axis, but got {0}", spell(axes));
    axes =
        isToEnd ? axisRange(x.axis(axes.front()), x.rank()) : axesOf(x, axes);
    Tensor result = finish(function(widen(x), axes), axes);
    if (result.element() == ElementType::Bool)
      return result;
    return cast(factor == 1 || !isInteger(x.element())
                    ? result * factor
                    : cast(result, ElementType::F64) * factor,
                x.element());
  }
};

struct Norm : Reducing {
  Ints given;
  double p = 2;
  double least = 1e-12;

  void describe(Schema &schema) {
    schema.summary("The norm along some axes.");
    schema.attr("axis", given, "The axes; all if empty").required();
    schema.attr("p", p, "The order of the norm");
    describeKeeping(schema);
    schema.attr("epsilon", least, "The least result");
    schema.floats("x");
  }

  Tensor build(Tensor x) const {
    Ints axes = axesOf(x, given);
    return finish(maximum(norm(x, axes, p), least), axes);
  }
};

template <Reduction Extreme>
struct ArgExtreme {
  int64_t axis = -1;
  ElementType element = ElementType::I32;

  void describe(Schema &schema) {
    schema.summary(Twine("The first position of the ") +
                   (Extreme == Reduction::Max ? "maximum" : "minimum") +
                   " along an axis.");
    schema.attr("axis", axis, "The axis");
    describeIndexType(schema, "output_type", element);
    schema.gradient(Gradient::Zero);
    schema.input("x");
  }

  Tensor build(Tensor x) const {
    return cast(squeeze(argExtreme(Extreme, x, axis), axis), element);
  }
};

struct MaximumWithIndex : Reducing {
  int64_t axis = 0;

  void describe(Schema &schema) {
    schema.summary("The first position of the maximum along an axis, as i64, "
                   "and the maximum.");
    schema.attr("axis", axis, "The axis");
    describeKeeping(schema);
    schema.input("x");
  }

  Datum build(Tensor x) const {
    Tensor positions = argExtreme(Reduction::Max, x, axis);
    return tupleOf({finish(positions, axis),
                    finish(takeAlongAxis(x, positions, axis), axis)});
  }
};

template <Reduction Kind>
struct Running {
  bool isExclusive = false;
  bool isReversed = false;

  void describe(Schema &schema) {
    schema.summary(Twine("The ") +
                   (Kind == Reduction::Sum ? "sum" : "product") +
                   " of each element and those before it along an axis.");
    schema.attr("exclusive", isExclusive,
                "Whether the element itself is left out");
    schema.attr("reverse", isReversed, "Whether it runs from the end");
    schema.input({"x", "axis"});
  }

  Tensor build(Tensor x, int64_t axis) const {
    axis = x.axis(axis);
    x = isReversed ? reverse(x, axis) : x;
    if (isExclusive) {
      Shape none(x.rank(), 0), before = none;
      before[axis] = 1;
      x = slice(pad(x, before, none, Kind == Reduction::Product), axis, 0,
                x.dim(axis));
    }
    x = cumulative(Kind, x, axis);
    return isReversed ? reverse(x, axis) : x;
  }
};

template <Reduction Extreme, ElementType Index>
struct RunningExtreme {
  int64_t axis = 0;

  void describe(Schema &schema) {
    schema.summary(
        formatv("The {0} so far along an axis, and its last position as {1}.",
                Extreme == Reduction::Max ? "maximum" : "minimum", Index));
    schema.attr("axis", axis, "The axis").required();
    schema.input("x");
  }

  Datum build(Tensor x) const {
    Tensor wins =
        equal(x, cumulative(Extreme, stopGradient(x), axis)) | isNan(x);
    Tensor positions =
        cumulative(Reduction::Max,
                   where(wins, coordinate(x.shape(), x.axis(axis)), 0), axis);
    return tupleOf({takeAlongAxis(x, positions, axis), cast(positions, Index)});
  }
};
} // namespace

void mindspore::populateReductionOps(OperatorTable &table) {
  using enum Reduction;
  table.add<
      Reduce<plain<Sum>, "The sum along some axes, in the same element type.">>(
      "ReduceSum");
  table.add<Reduce<mean, "The mean along some axes.">>("ReduceMean");
  table.add<Reduce<plain<Product>, "The product along some axes.">>(
      "ReduceProd");
  table.add<
      Reduce<plain<Max>,
             "The maximum along some axes. Equal ones share the gradient.">>(
      "ReduceMax");
  table.add<
      Reduce<plain<Min>,
             "The minimum along some axes. Equal ones share the gradient.">>(
      "ReduceMin");
  table.add<
      Reduce<logical<Min>, "Whether all elements along some axes are true.">>(
      "ReduceAll", {"All"});
  table.add<
      Reduce<logical<Max>, "Whether any element along some axes is true.">>(
      "ReduceAny");
  table.add<ReduceByMode>("Reduce");
  table.add<Norm>("LpNorm");
  table.add<ArgExtreme<Max>>("ArgMax", {"Argmax"});
  table.add<ArgExtreme<Min>>("ArgMin", {"Argmin"});
  table.add<MaximumWithIndex>("ArgMaxWithValue");
  table.add<Running<Sum>>("CumSum");
  table.add<Running<Product>>("CumProd");
  table.add<RunningExtreme<Max, ElementType::I64>>("Cummax");
  table.add<RunningExtreme<Min, ElementType::I32>>("Cummin");
}
