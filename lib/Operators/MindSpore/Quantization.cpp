//===- Quantization.cpp - MindSpore's quantization ------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

/// The cast saturates.
static Tensor quantize(Tensor x, Tensor scale, Tensor zero,
                       ElementType element) {
  return cast(roundHalfAway(x / scale + zero), element);
}

static bool isQuantized(ElementType element) {
  return element == ElementType::I8 || element == ElementType::U8;
}

namespace {
template <bool IsPerChannel>
struct FakeQuantization {
  int64_t bits = 8;
  bool isNarrow = false;

  void describe(Schema &schema) {
    schema.summary(
        Twine("Rounds `x` to evenly spaced levels from `min` to `max`, moved "
              "so that 0 is one") +
        (IsPerChannel ? ", for each position on the last axis" : "") +
        ". The gradient goes to `x` within the range, and to the bound beyond "
        "it.");
    schema.attr("num_bits", bits, "The bits of a level").atLeast(2).atMost(16);
    schema.attr("narrow_range", isNarrow,
                "Whether the lowest level is left out");
    schema.floats("x");
    for (StringRef name : {"min", "max"})
      schema.floats(name).isSingle = !IsPerChannel;
  }

  Tensor build(Tensor x, Tensor least, Tensor greatest) const {
    if (IsPerChannel) {
      least = withShape(least, {x.dim(-1)}, "min");
      greatest = withShape(greatest, {x.dim(-1)}, "max");
    }
    int lowest = isNarrow, highest = (1 << bits) - 1;
    Tensor step = (greatest - least) / (highest - lowest),
           safeStep = where(step, step, 1);
    Tensor zero =
        roundHalfAway(clamp(lowest - least / safeStep, lowest, highest));
    Tensor low = (lowest - zero) * step, high = (highest - zero) * step;
    Tensor rounded =
        floor((clamp(x, low, high) - low) / safeStep + 0.5) * step + low;
    return straightThrough(rounded,
                           where(x < low, least, where(x > high, greatest, x)));
  }
};

struct DynamicQuantization {
  bool isSymmetric = false;
  ElementType element = ElementType::I8;

  void describe(Schema &schema) {
    schema.summary("Quantizes `x` over its own range. Gives that, the scale as "
                   "f32 and the zero point as i32.");
    schema.attr("symmetric", isSymmetric, "Whether the zero point is 0");
    schema.attr("dst_type", element, "Must be i8");
    require(element == ElementType::I8, "'dst_type' must be i8, but got {0}",
            element);
    schema.gradient(Gradient::Zero);
    schema.roundedResults(0);
    schema.floats("x");
  }

  Datum build(Tensor x) const {
    constexpr double scaleOfEmptyRange = 0.01;
    Tensor least = reduceAway(Reduction::Min, x, allAxes(x)),
           greatest = reduceAway(Reduction::Max, x, allAxes(x));
    Tensor scale = isSymmetric ? maximum(-least, greatest) / 127
                               : (greatest - least) / 255;
    scale = where(scale > 0, scale, scaleOfEmptyRange);
    Tensor zero = isSymmetric ? scalar(0, x.element())
                              : roundHalfAway(-128 - least / scale);
    return tupleOf({quantize(x, scale, zero, element),
                    cast(scale, ElementType::F32),
                    cast(zero, ElementType::I32)});
  }
};

struct QuantizedCast {
  ElementType from = ElementType::F32;
  ElementType to = ElementType::F32;

  void describe(Schema &schema) {
    schema.summary(
        "Between floats and i8 or u8, where a float is `(integer - zero_point) "
        "* scale`. Between i8 and u8, it adds or takes off 128.");
    schema.attr("src_t", from, "The element type of `x`").required();
    schema.attr("dst_t", to, "That of the result").required();
    schema.gradient(Gradient::Zero);
    schema.input("x");
    for (StringRef name : {"scale", "zero_point"})
      schema.input(name).single().mayBeOmitted("with floats");
  }

  Tensor build(Tensor x, const std::optional<Datum> &scale,
               const std::optional<Datum> &zero) const {
    require(x.element() == from,
            "'x' must hold {0}, as 'src_t' says, but got {1}", from, x.spec());
    if (isQuantized(from) && isQuantized(to))
      return from == to ? x : cast(cast(x, ElementType::I32) + 128, to);
    require((isFloat(from) && isQuantized(to)) ||
                (isQuantized(from) && isFloat(to)),
            "one type must be i8 or u8 and the other that or a float, but got "
            "{0} and {1}",
            from, to);
    if (!scale || !zero)
      refuse("needs 'scale' and 'zero_point' to convert {0} to {1}", from, to);
    ElementType element = computeType(isFloat(from) ? from : to);
    Tensor step = asTensor(*scale, element), offset = asTensor(*zero, element);
    return isFloat(from) ? quantize(widen(x), step, offset, to)
                         : cast((cast(x, element) - offset) * step, to);
  }
};
} // namespace

void mindspore::populateQuantizationOps(OperatorTable &table) {
  table.add<FakeQuantization<false>>("FakeQuantWithMinMaxVars");
  table.add<FakeQuantization<true>>("FakeQuantWithMinMaxVarsPerChannel");
  table.add<DynamicQuantization>("DynamicQuant");
  table.add<QuantizedCast>("QuantDTypeCast");
}
