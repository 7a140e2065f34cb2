//===- Pooling.cpp - MXNet's pooling --------------------------------------===//

#include "Sliding.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

/// Whether the window can lie wholly in the padding, which is at least as wide
/// on the right as on the left.
static bool canMissData(const Window &window) {
  return !llvm::equal(window.high, window.sizes, provablyLess);
}

namespace {
struct Pooling : Sliding {
  enum class Kind : uint8_t { Average, Norm, Max, Sum };
  enum class Convention : uint8_t { Full, Same, Valid };

  Kind kind = Kind::Max;
  bool isGlobal = false;
  Convention convention = Convention::Valid;
  std::optional<int64_t> power;
  std::optional<bool> countPadding;

  void describe(Schema &schema) {
    schema.summary(
        "Combines the elements under a sliding window, channel by channel.");
    schema.attr("kernel", kernel, "The window's size along each axis of space");
    describeWindow(schema);
    describeLayout(schema);
    schema.choice("pool_type", kind, "How elements combine",
                  {{"avg", Kind::Average},
                   {"lp", Kind::Norm},
                   {"max", Kind::Max},
                   {"sum", Kind::Sum}});
    schema.attr("global_pool", isGlobal,
                "Whether one window covers all of space, whatever `kernel`, "
                "`stride` and `pad` say");
    schema.choice("pooling_convention", convention,
                  "valid rounds the output's size down and full rounds it up; "
                  "same, for one axis of space, pads on the right",
                  {{"full", Convention::Full},
                   {"same", Convention::Same},
                   {"valid", Convention::Valid}});
    schema.attr("p_value", power, "The power for lp: 1, 2 or 3");
    schema.attr("count_include_pad", countPadding,
                "Whether `pad` counts in an average, as it does by default");
    schema.ignore({"cudnn_off"});
    schema.input("data");
  }

  static void infer(TypeFlow &flow) {
    flow.oneElementType();
    keepBatch(flow);
  }

  /// Extends the padding on the right so that the window takes as many
  /// positions as the convention asks.
  Window withOverhang(Window window, Tensor data) const {
    if (convention == Convention::Same)
      require(data.rank() == 3 && window.low.front() == 0,
              "'pooling_convention' same needs one axis of space and no 'pad', "
              "but 'data' has type {0}",
              data.spec());
    for (size_t axis = 0;
         convention != Convention::Valid && axis < kernel.size(); ++axis) {
      Dim padded =
          data.shape()[firstSpaceAxis(layout()) + axis] + 2 * window.low[axis];
      int64_t step = window.strides[axis];
      Dim moves = convention == Convention::Full
                      ? ceilDiv(padded - kernel[axis], step)
                      : ceilDiv(padded, step) - 1;
      Dim overhang = moves * step + kernel[axis] - padded;
      if (!provablyLess(overhang, 0) && !provablyLess(moves, 0))
        window.high[axis] = window.high[axis] + overhang;
    }
    return window;
  }

  /// `reduceSpace` applies a reduction under each window.
  Tensor combine(Tensor data,
                 function_ref<Tensor(Reduction, Tensor)> reduceSpace) const {
    if (kind != Kind::Norm || power == 1)
      return reduceSpace(kind == Kind::Max ? Reduction::Max : Reduction::Sum,
                         data);
    require(power == 2 || power == 3,
            "'p_value' must be 1, 2 or 3 for lp pooling, but got {0}",
            power ? std::to_string(*power) : "None");
    Tensor x = widen(data);
    // MXNet takes no absolute value, so odd powers keep their sign.
    Tensor sums = reduceSpace(Reduction::Sum, power == 2 ? x * x : x * x * x);
    // A window of zeros has the gradient 0.
    Tensor safe = where(sums, sums, 1);
    return cast(where(sums, power == 2 ? sqrt(safe) : cbrt(safe), 0),
                data.element());
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    require(data.rank() >= 3,
            "'data' must have a batch, channels and an axis of space, but has "
            "type {0}",
            data.spec());
    int64_t first = firstSpaceAxis(layout());
    if (isGlobal) {
      Ints space = axisRange(first, first + data.rank() - 2);
      return kind == Kind::Average
                 ? mean(data, space)
                 : combine(data, [&](Reduction reduction, Tensor x) {
                     return reduction == Reduction::Max
                                ? firstMaximum(x, space)
                                : reduce(reduction, x, space);
                   });
    }

    Window declared = windowOver(data), window = withOverhang(declared, data);
    if (kind != Kind::Average) {
      Tensor result = combine(data, [&](Reduction reduction, Tensor x) {
        return reduceWindow(reduction, x, window, first);
      });
      // MXNet's maximum of nothing is finite.
      return kind == Kind::Max && canMissData(window)
                 ? maximum(result, -largestFinite(data.element()))
                 : result;
    }
    // The overhang never counts.
    Shape counted =
        countPadding.value_or(true) ? declared.low : Shape(kernel.size(), 0);
    return averagePool(data, layout(), window, counted, counted);
  }
};

struct FirstPooling : Pooling {
  void describe(Schema &schema) {
    Pooling::describe(schema);
    schema.summary(
        "The first version of `Pooling`. Its padding is zeros even for "
        "a maximum, and an average always divides by the whole window.");
  }

  Tensor build(Tensor data) const {
    if (isGlobal)
      return kind == Kind::Max
                 ? reduceToAllWinners(Reduction::Max, data,
                                      axisRange(data.axis(2), data.rank()))
                 : Pooling::build(data);
    Shape sides = Shape{0, 0} | windowOver(data).low;
    Tensor padded = pad(data, sides, sides);
    Pooling inner = *this;
    inner.padding.clear();
    inner.kind = kind == Kind::Average ? Kind::Sum : kind;
    Tensor result = inner.build(padded);
    if (kind != Kind::Max)
      return kind == Kind::Average ? result / Shape::of(kernel).numElements()
                                   : result;

    // Every winner gets the whole gradient.
    Window window = inner.withOverhang(inner.windowOver(padded), padded);
    for (Ints *values : {&window.sizes, &window.strides})
      values->insert(values->begin(), 2, 1);
    window = {window.sizes, window.strides, Shape{0, 0} | window.low,
              Shape{0, 0} | window.high};
    return withGradient(result, padded, [&](Tensor dy, Tensor y) {
      return overlapAdd(where(equal(unfold(padded, window, NAN), y), dy, 0),
                        padded.shape(), window);
    });
  }
};

struct AdaptiveAveragePooling : KeepsElement {
  Ints sizes;

  void describe(Schema &schema) {
    schema.summary(
        "Averages each channel over a grid of windows that cover the image.");
    schema
        .attr("output_size", sizes,
              "The grid's height and width, or one size for both; by default 1")
        .atLeast(1);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    requireRank(data, 4);
    Ints grid = sizes.size() == 1 ? Ints(2, sizes[0])
                                  : perAxis("output_size", sizes, 2, 1);
    if (grid == Ints{1, 1})
      return mean(data, {2, 3});
    Tensor pixels = moveAxis(data, 1, -1);
    return moveAxis(
        averageAdaptively(averageAdaptively(pixels, 1, grid[0]), 2, grid[1]),
        -1, 1);
  }
};
} // namespace

void mxnet::populatePoolingOps(OperatorTable &table) {
  table.add<Pooling>("Pooling", {"_npx_pooling"});
  table.add<FirstPooling>("Pooling_v1");
  table.add<AdaptiveAveragePooling>("_contrib_AdaptiveAvgPooling2D");
}
