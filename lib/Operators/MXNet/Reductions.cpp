//===- Reductions.cpp - MXNet's sums, extremes and statistics -------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

/// Each keeps the axes that it reduces.
using Reducer = Tensor (*)(Tensor x, ArrayRef<int64_t> axes);

template <Reduction Kind>
static Tensor plain(Tensor x, ArrayRef<int64_t> axes) {
  return reduce(Kind, x, axes);
}

template <Reduction Kind>
static Tensor extreme(Tensor x, ArrayRef<int64_t> axes) {
  return reduceToAllWinners(Kind, x, axes);
}

template <Reduction Kind>
static Tensor withoutNans(Tensor x, ArrayRef<int64_t> axes) {
  return reduce(Kind, where(isNan(x), Kind == Reduction::Product ? 1 : 0, x),
                axes);
}

/// The p-norm. The 0-norm counts.
static Tensor norm(Tensor x, double p, ArrayRef<int64_t> axes) {
  if (std::isinf(p))
    return reduce(p > 0 ? Reduction::Max : Reduction::Min, abs(x), axes);
  if (p == 0 || p == 1)
    return reduce(Reduction::Sum, p == 0 ? sign(abs(x)) : abs(x), axes);
  if (p == 2)
    return sqrt(reduce(Reduction::Sum, x * x, axes));
  return pow(reduce(Reduction::Sum, pow(abs(x), p), axes), 1 / p);
}

namespace {
struct Reducing {
  /// If so, no axes means none instead of all, and the result may have rank 0.
  bool isNumpy = false;
  std::optional<Ints> axes = std::nullopt;
  bool keepsAxes = false;
  bool excludes = false;

  void describeAxes(Schema &schema, StringRef name = "axis") {
    schema.attr(name, axes, "The axes; by default all");
    schema.attr("keepdims", keepsAxes, "Whether they remain, with size 1");
    schema.input("data");
  }

  Ints axesOf(Tensor data) const {
    if (!axes || (axes->empty() && !isNumpy))
      return allAxes(data);
    Ints listed = resolveAxes(data, *axes);
    return excludes ? otherAxes(listed, data.rank()) : listed;
  }

  Tensor finish(Tensor reduced, Tensor data) const {
    Tensor result = keepsAxes ? reduced : squeeze(reduced, axesOf(data));
    return isNumpy ? result : atLeastVector(result);
  }
};

struct Reduce : Reducing, KeepsElement {
  Reduce(StringRef summary, Reducer reducer)
      : summary(summary), reducer(reducer) {}

  void describe(Schema &schema) {
    schema.summary(summary + " along some axes.");
    describeAxes(schema);
    schema.attr("exclude", excludes,
                "Whether `axis` lists the axes that stay instead");
  }

  Tensor build(Tensor data) const {
    return finish(reducer(data, axesOf(data)), data);
  }

  StringRef summary;
  Reducer reducer;
};

struct NumpyReduce : Reducing {
  /// The type in which it computes, unless `dtype` says otherwise.
  enum class Type : uint8_t { Same, Number, Float, Bool };

  NumpyReduce(StringRef summary, Reducer reducer, Type type)
      : Reducing{.isNumpy = true}, summary(summary), reducer(reducer),
        type(type) {}

  void describe(Schema &schema) {
    schema.summary(summary + " along some axes.");
    describeAxes(schema);
    schema.attr("dtype", element, "The output's type");
    schema.attr("initial", initial, "Must be None, as in MXNet");
  }

  ElementType typeFor(ElementType data) const {
    if (type == Type::Bool)
      return ElementType::Bool;
    if (type == Type::Float && !isFloat(data))
      return ElementType::F32;
    return type == Type::Number && data == ElementType::Bool ? ElementType::I64
                                                             : data;
  }

  Tensor build(Tensor data) const {
    require(!initial, "'initial' must be None");
    ElementType result = element.value_or(typeFor(data.element()));
    // The sum is not rounded to a narrower type before its end.
    bool narrows = isFloat(data.element()) && type != Type::Bool &&
                   result != ElementType::F64;
    return finish(
        cast(reducer(narrows ? data : cast(data, result), axesOf(data)),
             result),
        data);
  }

  StringRef summary;
  Reducer reducer;
  Type type;
  std::optional<ElementType> element;
  std::optional<double> initial;
};

template <bool TakesRoot>
struct Variance : Reducing {
  std::optional<ElementType> element;
  int64_t lostDegrees = 0;

  Variance() { isNumpy = true; }

  void describe(Schema &schema) {
    schema.summary(TakesRoot ? "The standard deviation along some axes."
                             : "The variance along some axes.");
    describeAxes(schema);
    schema.attr("dtype", element, "The output's type");
    schema.attr("ddof", lostDegrees,
                "Subtracted from the count in the divisor");
  }

  Tensor build(Tensor data) const {
    ElementType result = element.value_or(
        isFloat(data.element()) ? data.element() : ElementType::F32);
    Tensor x = cast(
        data, llvm::is_contained({data.element(), result}, ElementType::F64)
                  ? ElementType::F64
                  : ElementType::F32);
    Ints over = axesOf(data);
    Tensor variance = reduce(Reduction::Sum, square(x - mean(x, over)), over) /
                      (x.shape().pick(over).numElements() - lostDegrees);
    return finish(cast(TakesRoot ? sqrt(variance) : variance, result), data);
  }
};

struct Moments : Reducing, KeepsElement {
  void describe(Schema &schema) {
    schema.summary("The mean and the variance along some axes.");
    describeAxes(schema, "axes");
    schema.outputs(2);
  }

  Tensors build(Tensor data) const {
    Tensor x = widen(data), centre = mean(x, axesOf(data));
    return {finish(cast(centre, data.element()), data),
            finish(cast(mean(square(x - centre), axesOf(data)), data.element()),
                   data)};
  }
};

struct Norm : Reducing {
  double order = 2;
  std::optional<ElementType> element;

  void describe(Schema &schema) {
    schema.summary("The p-norm of the elements along some axes.");
    describeAxes(schema);
    schema.attr("ord", order, "The p");
    schema.attr("out_dtype", element, "The output's type, if not the input's");
  }

  Tensor build(Tensor data) const {
    ElementType result = element.value_or(data.element());
    bool isSingle = computeType(data.element()) == ElementType::F32 &&
                    result != ElementType::F64;
    Tensor x = cast(data, isSingle ? ElementType::F32 : ElementType::F64);
    return finish(cast(norm(x, order, axesOf(data)), result), data);
  }
};

struct NumpyNorm : Norm {
  int64_t flag = -1;

  NumpyNorm() { isNumpy = true; }

  void describe(Schema &schema) {
    Norm::describe(schema);
    schema.attr("flag", flag,
                "-2 or 1 treats a matrix as a vector; other norms of matrices "
                "are not supported");
  }

  Tensor build(Tensor data) const {
    require(
        flag == -2 || flag == 1 || axesOf(data).size() == 1,
        "a matrix's norm needs its singular values, which are not supported");
    return Norm::build(data);
  }
};

struct CumulativeSum {
  std::optional<int64_t> axis;
  std::optional<ElementType> element;

  void describe(Schema &schema) {
    schema.summary("The sum of each element and those before it.");
    schema.attr("axis", axis, "The axis; by default the tensor is flattened");
    schema.attr("dtype", element, "The output's type, if not the input's");
    schema.input("a");
  }

  Tensor build(Tensor a) const {
    a = cast(a, element.value_or(a.element() == ElementType::Bool
                                     ? ElementType::I64
                                     : a.element()));
    return cumulative(Reduction::Sum, axis ? a : flatten(a), axis.value_or(0));
  }
};

struct AllFinite {
  bool startsTrue = true;

  void describe(Schema &schema) {
    schema.summary(
        "1 as a float32 if no element is infinite or NaN, and else 0.");
    schema.choice("init_output", startsTrue, "Whether the output is set anew",
                  {{"True", true}, {"1", true}});
    schema.input("data");
  }

  static Tensor build(Tensor data) {
    return cast(reduce(Reduction::Min, isFinite(flatten(data)), 0),
                ElementType::F32);
  }
};

struct SumsOfSquares : Variadic {
  void describe(Schema &schema) {
    schema.summary("The sum of each input's squares, as a vector of float32.");
    describeList(schema, "num_arrays");
  }

  Tensor build(ArrayRef<Tensor> data) const {
    checkCount(data);
    return concat(llvm::map_to_vector(
                      data,
                      [](Tensor x) {
                        return reduce(
                            Reduction::Sum,
                            square(cast(flatten(x), ElementType::F32)), 0);
                      }),
                  0);
  }
};
} // namespace

void mxnet::populateReductionOps(OperatorTable &table) {
  using enum Reduction;
  table.add("sum", {"sum_axis"}, Reduce("The sum", plain<Sum>));
  table.add("mean", {}, Reduce("The mean", mean));
  table.add("prod", {}, Reduce("The product", plain<Product>));
  table.add("nansum", {},
            Reduce("The sum of what is not NaN", withoutNans<Sum>));
  table.add("nanprod", {},
            Reduce("The product of what is not NaN", withoutNans<Product>));
  table.add("max", {"max_axis"}, Reduce("The maximum", extreme<Max>));
  table.add("min", {"min_axis"}, Reduce("The minimum", extreme<Min>));

  using Type = NumpyReduce::Type;
  table.add("_np_sum", {}, NumpyReduce("The sum", plain<Sum>, Type::Number));
  table.add("_np_prod", {"_np_product"},
            NumpyReduce("The product", plain<Product>, Type::Number));
  table.add("_npi_mean", {}, NumpyReduce("The mean", mean, Type::Float));
  table.add("_np_max", {"_np_amax"},
            NumpyReduce("The maximum", extreme<Max>, Type::Same));
  table.add("_np_min", {"_np_amin"},
            NumpyReduce("The minimum", extreme<Min>, Type::Same));
  table.add("_np_any", {"_np_sometrue"},
            NumpyReduce("Whether any element is true", plain<Max>, Type::Bool));
  table.add(
      "_np_all", {},
      NumpyReduce("Whether all elements are true", plain<Min>, Type::Bool));

  table.add<Variance<false>>("_npi_var");
  table.add<Variance<true>>("_npi_std");
  table.add<Moments>("moments");
  table.add<Norm>("norm");
  table.add<NumpyNorm>("_npi_norm");
  table.add<CumulativeSum>("_np_cumsum", {"cumsum"});
  table.add<AllFinite>("all_finite");
  table.add<SumsOfSquares>("multi_sum_sq");
}
