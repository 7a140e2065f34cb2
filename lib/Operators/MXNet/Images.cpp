//===- Images.cpp - MXNet's preparation and comparison of images ----------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Normalize : KeepsType {
  Reals means{0}, deviations{1};

  void describe(Schema &schema) {
    schema.summary("Subtracts a mean from each channel of `[..., channels, "
                   "height, width]`, and divides by a deviation.");
    schema.attr("mean", means, "One for all channels, or one for each");
    schema.attr("std", deviations, "Likewise");
    schema.input("data");
  }

  static Tensor perChannel(Tensor data, const Reals &values, StringRef name) {
    require(values.size() == 1 || assumeEqual(data.dim(-3), std::ssize(values)),
            "'{0}' must have one entry, or one for each channel of {1}, but "
            "has {2}",
            name, data.spec(), values.size());
    return table({data.element(), {std::ssize(values), 1, 1}}, values);
  }

  Tensor build(Tensor data) const {
    Tensor centred = data - perChannel(data, means, "mean");
    return centred / perChannel(data, deviations, "std");
  }
};

struct Correlation : KeepsElement {
  int64_t side = 1;
  int64_t reach = 1;
  int64_t stride = 1, shiftStride = 1;
  int64_t padding = 0;
  bool multiplies = true;

  void describe(Schema &schema) {
    schema.summary(
        "Compares each patch of `data1` with the patches of `data2` around it, "
        "and gives a channel of means for each displacement.");
    schema.attr("kernel_size", side, "The side of a patch; an odd number")
        .atLeast(1);
    schema.attr("max_displacement", reach, "The greatest displacement")
        .atLeast(0);
    schema.attr("stride1", stride, "The step between patches").atLeast(1);
    schema.attr("stride2", shiftStride, "The step between displacements")
        .atLeast(1);
    schema.attr("pad_size", padding, "The zeros on each side").atLeast(0);
    schema.attr("is_multiply", multiplies,
                "Whether it takes products, or absolute differences");
    schema.input({"data1", "data2"});
  }

  /// `[batch, shifts, rows, taps, shifts, columns, taps, channels]`, with
  /// `radius` shifts to each side.
  Tensor patches(Tensor images, int64_t radius) const {
    Shape sides{0, padding, padding, 0};
    Tensor result = pad(moveAxis(images, 1, -1), sides, sides);
    for (int64_t axis : {2, 1}) {
      Shape taps{
          2 * radius + 1,
          ceilDiv(result.dim(axis) - Dim(2) * reach - (side - 1), stride),
          side};
      result =
          gather(result,
                 (coordinate(taps, 0) - radius) * shiftStride +
                     coordinate(taps, 1) * stride + coordinate(taps, 2) + reach,
                 axis);
    }
    return result;
  }

  Tensor build(Tensor first, Tensor second) const {
    requireFloat(first, "data1");
    requireRank(first, 4, "data1");
    require(side % 2 == 1, "'kernel_size' must be odd, but got {0}", side);
    Tensor here = patches(first, 0),
           there = patches(withShape(second, first.shape(), "data2"),
                           reach / shiftStride);
    Tensor difference = here - there;
    Ints patchAxes{3, 6, 7};
    Tensor means = squeeze(
        mean(multiplies ? here * there
                        : where(difference < 0, -difference, difference),
             patchAxes),
        patchAxes);
    return mergeAxes(swapAxes(means, 2, 3), 1, 2);
  }
};
} // namespace

static Tensor toTensor(Tensor data) {
  return moveAxis(cast(data, ElementType::F32), -1, -3) / 255;
}

void mxnet::populateImageOps(OperatorTable &table) {
  table.add<Simple<toTensor, "data",
                   "Moves the channels from last to before the height, and "
                   "divides by 255 in float32.">>("_image_to_tensor",
                                                  {"_npx__image_to_tensor"});
  table.add<Normalize>("_image_normalize", {"_npx__image_normalize"});
  table.add<Correlation>("Correlation");
}
