//===- Pooling.cpp - MindSpore's pooling ----------------------------------===//

#include "Sliding.h"

using namespace graft;
using namespace graft::mindspore;

namespace {
struct Pooling : Sliding {
  std::optional<bool> roundsUp = false;

  /// Only the operators on volumes have explicit padding, in `padName`.
  void describeWindow(Schema &schema, int64_t rank, StringRef padName) {
    spaceRank = rank;
    describeSizes(schema, "kernel_size", kernel, "The window's sizes");
    describeSizes(schema, "strides", strides, "The step");
    describePadding(schema, rank == 3 ? padName : "");
    if (rank == 3)
      schema.attr("ceil_mode", roundsUp,
                  "Whether a last window that overhangs the padding counts");
    describeLayout(schema, layout);
    schema.input("x").rank(rank + 2);
  }

  /// `window` with what `ceil_mode` adds. No window begins in the padding at
  /// the end.
  Window roundedUp(Window window, const Shape &space) const {
    for (int64_t axis = 0; roundsUp.value_or(false) &&
                           padding != Padding::Same && axis < spaceRank;
         ++axis) {
      Dim covered = window.low[axis] + space[axis];
      Dim count = smallerOf(
          ceilDiv(covered + window.high[axis] - kernel[axis], strides[axis]) +
              1,
          ceilDiv(covered, strides[axis]));
      window.high[axis] =
          largerOf(window.high[axis],
                   (count - 1) * strides[axis] + kernel[axis] - covered);
    }
    return window;
  }
};

template <int64_t SpaceRank>
struct MaxPool : Pooling {
  void describe(Schema &schema) {
    schema.summary(
        "The largest element under a sliding window, channel by channel.");
    describeWindow(schema, SpaceRank, "pad_list");
  }

  Tensor build(Tensor x) const {
    Shape space = spaceOf(x.shape());
    return reduceWindow(Reduction::Max, x, roundedUp(windowOver(space), space),
                        firstSpaceAxis(layout));
  }
};

template <int64_t SpaceRank>
struct AveragePool : Pooling {
  bool countsPadding = SpaceRank == 3;
  int64_t divisor = 0;

  void describe(Schema &schema) {
    schema.summary("The mean under a sliding window, channel by channel.");
    describeWindow(schema, SpaceRank, "pad");
    if (SpaceRank == 2)
      return;
    schema.attr("count_include_pad", countsPadding,
                "Whether padding adds to the divisor");
    schema.attr("divisor_override", divisor, "Unless 0, the divisor")
        .atLeast(0);
  }

  Tensor build(Tensor x) const {
    require(isFloat(x.element()), "'x' must hold floats, but got {0}",
            x.spec());
    Shape space = spaceOf(x.shape()), none(SpaceRank, 0);
    Window padded = windowOver(space), window = roundedUp(padded, space);
    if (divisor != 0)
      return cast(reduceWindow(Reduction::Sum, widen(x), window,
                               firstSpaceAxis(layout)) /
                      Dim(divisor),
                  x.element());
    return averagePool(x, layout, window, countsPadding ? padded.low : none,
                       countsPadding ? padded.high : none);
  }
};
} // namespace

void mindspore::populatePoolingOps(OperatorTable &table) {
  table.add<AveragePool<2>>("AvgPool");
  table.add<AveragePool<3>>("AvgPool3D");
  table.add<MaxPool<2>>("MaxPool");
  table.add<MaxPool<3>>("MaxPool3D");
}
