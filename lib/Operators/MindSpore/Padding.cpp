//===- Padding.cpp - MindSpore's padding ----------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

/// `amounts` has before and after for each axis. Negative ones crop.
static Tensor padAll(Tensor x, ArrayRef<int64_t> amounts, Border border) {
  require(std::ssize(amounts) == 2 * x.rank(),
          "'paddings' must have a pair for each axis of {0}, but got {1}",
          x.spec(), spell(amounts));
  Ints low, high;
  for (int64_t axis : allAxes(x)) {
    low.push_back(std::max<int64_t>(amounts[2 * axis], 0));
    high.push_back(std::max<int64_t>(amounts[2 * axis + 1], 0));
    int64_t widest = std::max(low.back(), high.back());
    bool isMirrored = border == Border::Reflect || border == Border::Symmetric;
    require(
        !isMirrored || widest == 0 ||
            !provablyLess(x.dim(axis) - (border == Border::Reflect), widest),
        "axis {0} of {1} is too short to mirror {2} elements", axis, x.spec(),
        widest);
  }
  auto crop = [&](Tensor whole) {
    for (int64_t axis : allAxes(whole))
      whole = cropOrPad(whole, axis, amounts[2 * axis] - low[axis],
                        amounts[2 * axis + 1] - high[axis]);
    return whole;
  };
  // Only what remains comes round, but a mirror shows what is cropped too.
  return border == Border::Circular ? extend(crop(x), low, high, border)
                                    : crop(extend(x, low, high, border));
}

Ints mindspore::flattenPairs(const IntTuples &pairs, StringRef name) {
  Ints amounts;
  for (const Ints &pair : pairs) {
    require(pair.size() == 2 && pair[0] >= 0 && pair[1] >= 0,
            "'{0}' must hold pairs that are not negative, but got {1}", name,
            spell(pair));
    amounts.append(pair);
  }
  return amounts;
}

namespace {
struct Pad {
  IntTuples pairs;

  void describe(Schema &schema) {
    schema.summary("Surrounds `x` with zeros.");
    schema.attr("paddings", pairs, "Before and after each axis").required();
    schema.input("x");
  }

  Tensor build(Tensor x) const {
    return padAll(x, flattenPairs(pairs, "paddings"), Border::Constant);
  }
};

struct MirrorPad {
  Border border = Border::Reflect;

  void describe(Schema &schema) {
    schema.summary("Surrounds `x` with its mirror images.");
    schema.choice(
        "mode", border, "SYMMETRIC repeats the edge, and REFLECT does not",
        {{"REFLECT", Border::Reflect}, {"SYMMETRIC", Border::Symmetric}});
    schema.input("x");
    schema.input("paddings").condition = "constant; before and after each axis";
  }

  Tensor build(Tensor x, const Datum &paddings) const {
    Ints amounts;
    for (const Datum &pair : paddings.getIf<Datum::Tuple>()
                                 ? *paddings.getIf<Datum::Tuple>()
                                 : Datum::Tuple{paddings})
      amounts.append(pair.to<Ints>());
    require(llvm::none_of(amounts, [](int64_t amount) { return amount < 0; }),
            "'paddings' must not be negative, but got {0}", spell(amounts));
    return padAll(x, amounts, border);
  }
};

struct PadLastAxes {
  Border border = Border::Constant;
  bool isPaired = true;

  void describe(Schema &schema) {
    schema.summary("Pads the last axes. `paddings` begins with the last one, "
                   "and a negative amount crops.");
    schema.choice("mode", border, "With what",
                  {{"constant", Border::Constant},
                   {"reflect", Border::Reflect},
                   {"edge", Border::Edge},
                   {"circular", Border::Circular}});
    schema.attr("paddings_contiguous", isPaired,
                "Whether `paddings` has pairs, instead of all befores and then "
                "all afters");
    schema.input({"x", "paddings"});
    schema.input("fill").mayBeOmitted("for the mode constant; 0 if omitted");
  }

  Tensor build(Tensor x, const Ints &given,
               const std::optional<Datum> &fill) const {
    size_t count = given.size() / 2;
    require(given.size() % 2 == 0 && std::cmp_less_equal(count, x.rank()),
            "'paddings' must have two amounts for each of the last axes of "
            "{0}, but got {1}",
            x.spec(), spell(given));
    Ints amounts(2 * (x.rank() - count), 0);
    for (size_t pair : llvm::reverse(llvm::seq(count)))
      amounts.append({given[isPaired ? 2 * pair : pair],
                      given[isPaired ? 2 * pair + 1 : count + pair]});
    Tensor padded = padAll(x, amounts, border);
    if (!fill || border != Border::Constant)
      return padded;
    return where(
        padAll(full({ElementType::Bool, x.shape()}, 1), amounts, border),
        padded, reshape(asTensor(*fill, x.element()), {}));
  }
};
} // namespace

void mindspore::populatePaddingOps(OperatorTable &table) {
  table.add<Pad>("Pad");
  table.add<MirrorPad>("MirrorPad");
  table.add<PadLastAxes>("PadV3");
}
