//===- Creation.cpp - MindSpore's operators that make tensors -------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mindspore;

static Tensor filledWith(const TensorSpec &spec, double value) {
  require(value == 0 || spec.element != ElementType::Str,
          "a Number cannot stand for a string");
  return full(spec, value);
}

template <int Value>
static Tensor fullLike(Tensor x) {
  return filledWith(x.spec(), Value);
}

static Tensor fill(ElementType element, const Shape &shape,
                   const Datum &value) {
  return broadcastTo(reshape(asTensor(value, element), {}), shape);
}
static Tensor fillWithTensor(const Shape &shape, Tensor value) {
  return broadcastTo(reshape(value, {}), shape);
}
static Tensor eye(Dim rows, Dim columns, ElementType element) {
  return cast(!diagonalNumbers(rows, columns), element);
}

static Tensor spaceEvenly(Tensor start, Tensor stop, Dim count) {
  start = reshape(start, {});
  stop = reshape(stop, {});
  Tensor index = iota(count), step = (stop - start) / largerOf(count - 1, 1);
  return where(index & equal(index, count - 1), stop,
               start + cast(index, start.element()) * step);
}

/// How many steps of `delta` from `start` stay before `limit`.
static Tensor countSteps(Tensor start, Tensor limit, Tensor delta) {
  check(notEqual(delta, 0), "'delta' must not be 0");
  if (isFloat(start.element()))
    return stopGradient(maximum(asIndex(ceil((limit - start) / delta)), 0));
  return stopGradient(maximum(
      -flooredQuotient(asIndex(start) - asIndex(limit), asIndex(delta)), 0));
}

Dim mindspore::measureUpTo(Tensor count, int64_t most, StringRef name) {
  return measure(
      checkRange(count, 0, Dim(most) + 1,
                 formatv("the size, which the attribute '{0}' bounds,", name)),
      most);
}

namespace {
template <int Value>
struct Filled {
  static void describe(Schema &schema) {
    schema.summary(Value == 0 ? "Zeros." : "Ones.");
    schema.gradient(Gradient::Zero);
    schema.input("shape");
    schema.input("dtype").mayBeOmitted("f32 if omitted");
  }

  static Tensor build(const Shape &shape, std::optional<ElementType> element) {
    return filledWith({element.value_or(ElementType::F32), shape}, Value);
  }
};

struct ConstantOfShape {
  ElementType element = ElementType::F32;
  Reals value;
  Ints whole;

  void describe(Schema &schema) {
    schema.summary("One number throughout.");
    schema.attr("data_type", element, "The element type").required();
    schema.attr("value", value, "The number").required().entries(1);
    // Not every integer is a Float.
    if (isInteger(element))
      whole =
          AttributeSyntax<Ints>::parse(schema.textOf("value")).value_or(Ints());
    schema.gradient(Gradient::Zero);
    schema.input("shape");
  }

  Tensor build(const Shape &shape) const {
    return whole.empty()
               ? filledWith({element, shape}, value.front())
               : broadcastTo(cast(integer(whole.front()), element), shape);
  }
};

struct Steps {
  int64_t most = 1000000;

  void describe(Schema &schema) {
    schema.summary(
        "From `start` in steps of `delta`, up to but not including `limit`. "
        "Ints give i64, Floats f32, and tensors their own type.");
    schema
        .attr("maxlen", most, "The greatest length, where that depends on data")
        .atLeast(0);
    schema.gradient(Gradient::Zero);
    schema.input({"start", "limit", "delta"});
  }

  /// The length, if it is known at compile time or follows from named
  /// dimensions.
  static std::optional<Dim> knownLength(ArrayRef<Datum> given,
                                        ElementType element) {
    Shape sizes;
    Reals reals;
    for (const Datum &each : given) {
      Tensor scalar = each.tensorOrNumber();
      sizes.append(knownSizes(scalar).value_or(Shape()));
      reals.append(constantElements(scalar));
    }
    if (sizes.size() == 3 && sizes[2].isFixed() && sizes[2] != 0)
      return positivePart(0 - floorDiv(sizes[0] - sizes[1], sizes[2]));
    if (reals.size() != 3)
      return std::nullopt;
    require(reals[2] != 0, "'delta' must not be 0");
    // Tensors round as they would at run time.
    auto rounded = [&](double value) {
      return computeType(element) == ElementType::F32 &&
                     !given[1].getIf<Number>()
                 ? static_cast<float>(value)
                 : value;
    };
    double length = std::ceil(rounded(rounded(reals[1] - reals[0]) / reals[2]));
    require(length <= TensorSpec::maxBytes, "the range is too long");
    return static_cast<int64_t>(std::max(length, 0.0));
  }

  Tensor build(const Datum &from, const Datum &to, const Datum &by) const {
    Tensors scalars = promote({from, to, by});
    ElementType element = scalars[0].element();
    for (Tensor &each : scalars)
      each = reshape(widen(each), {});
    std::optional<Dim> known = knownLength({from, to, by}, element);
    Dim length =
        known ? *known
              : measureUpTo(countSteps(scalars[0], scalars[1], scalars[2]),
                            most, "maxlen");
    return cast(scalars[0] +
                    cast(iota(length), scalars[0].element()) * scalars[2],
                element);
  }
};

struct RaggedSteps {
  ElementType splitElement = ElementType::I64;
  int64_t capacity = 1000000;

  void describe(Schema &schema) {
    schema.summary("A `Range` for each row. Gives where each begins and the "
                   "last ends, and all their values.");
    describeIndexType(schema, "Tsplits", splitElement);
    schema.attr("capacity", capacity, "The most values").atLeast(0);
    schema.gradient(Gradient::Zero);
    for (StringRef name : {"starts", "limits", "deltas"})
      schema.input(name).ranks(0, 1);
  }

  Datum build(Tensor starts, Tensor limits, Tensor deltas) const {
    Shape rows = commonShape(commonShape(starts.shape(), {1}),
                             commonShape(limits.shape(), deltas.shape()));
    starts = broadcastTo(starts, rows);
    deltas = broadcastTo(deltas, rows);
    // Capped, so that their sum cannot wrap.
    Tensor ends = cumulative(
        Reduction::Sum,
        minimum(countSteps(starts, limits, deltas), Dim(capacity) + 1), 0);
    Tensor splits = cropOrPad(ends, 0, 1, 0);
    if (rows[0] == 0)
      return tupleOf({cast(splits, splitElement), starts});
    Tensor position =
        iota(measureUpTo(sliceAt(splits, 0, rows[0]), capacity, "capacity"));
    Tensor row = flatten(searchSorted(
        expandDims(ends, 0), expandDims(position, 0), /*countsEqual=*/true));
    Tensor steps = cast(position - gather(splits, row, 0), starts.element());
    return tupleOf({cast(splits, splitElement),
                    gather(starts, row, 0) + steps * gather(deltas, row, 0)});
  }
};

struct OneHot {
  int64_t axis = -1;

  void describe(Schema &schema) {
    schema.summary("Along a new axis, `on` at each index and `off` elsewhere. "
                   "An index out of range gives only `off`.");
    schema.attr("axis", axis, "The new axis");
    schema.integers("indices");
    schema.input({"depth", "on", "off"});
  }

  Tensor build(Tensor indices, Dim depth, const Datum &on,
               const Datum &off) const {
    auto [chosen, other] = promote(on, off);
    Tensor isChosen = moveAxis(oneHot(indices, depth), -1, axis);
    chosen = reshape(chosen, {});
    return where(isChosen, chosen, reshape(other, {}));
  }
};
} // namespace

void mindspore::populateCreationOps(OperatorTable &table) {
  table.add<Filled<0>>("Zeros");
  table.add<Filled<1>>("Ones");
  table
      .add<Simple<fullLike<0>, "x", "Zeros of the same type.", Gradient::Zero>>(
          "ZerosLike");
  table.add<Simple<fullLike<1>, "x", "Ones of the same type.", Gradient::Zero>>(
      "OnesLike");
  table.add<Simple<fill, "dtype, shape, value", "One Number throughout.",
                   Gradient::Zero>>("Fill");
  table.add<Simple<fillWithTensor, "shape, value",
                   "The one element of `value` throughout.">>("FillV2");
  table.add<ConstantOfShape>("ConstantOfShape");
  table.add<
      Simple<eye, "rows, columns, dtype",
             "Ones on the diagonal, and zeros elsewhere.", Gradient::Zero>>(
      "Eye");
  table.add<Simple<spaceEvenly, "floats start, floats stop, num",
                   "`num` evenly spaced numbers, with both ends.">>("LinSpace");
  table.add<Steps>("Range");
  table.add<RaggedSteps>("RaggedRange");
  table.add<OneHot>("OneHot");
}
