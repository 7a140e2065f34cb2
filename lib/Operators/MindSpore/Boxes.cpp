//===- Boxes.cpp - MindSpore's geometry of boxes --------------------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mindspore;

/// Boxes whose corners are both pixels within them.
static Boxes ofPixels(Tensor corners) {
  Boxes boxes = Boxes::ofCorners(corners);
  return {boxes.low, boxes.high + 1};
}

namespace {
struct Overlap {
  bool isOverUnion = true;

  void describe(Schema &schema) {
    schema.summary(
        "For each truth and each anchor, the share of their area that "
        "overlaps. Both corners of a box are pixels within it.");
    schema.choice("mode", isOverUnion,
                  "The divisor: the union, or the truth's own area",
                  {{"iou", true}, {"iof", false}});
    schema.floats("anchors").rank(2);
    schema.floats("truths").rank(2);
  }

  Tensor build(Tensor anchorCorners, Tensor truthCorners) const {
    Boxes anchors = ofPixels(anchorCorners),
          truths = ofPixels(expandDims(truthCorners, 1));
    if (isOverUnion)
      return intersectionOverUnion(truths, anchors);
    Tensor shared = sharedArea(truths, anchors);
    return where(shared > 0, shared / truths.area(), 0);
  }
};

struct Decode {
  Ints image;
  Reals means{0, 0, 0, 0};
  Reals deviations{1, 1, 1, 1};
  double leastRatio = 0.016;

  void describe(Schema &schema) {
    schema.summary("Moves each anchor by shares of its size, and scales it by "
                   "logarithms. Both corners of a box are pixels within it.");
    schema
        .attr("max_shape", image,
              "The height and width to which corners are limited")
        .required()
        .entries(2);
    schema.attr("means", means, "Added to `deltas`").entries(4);
    schema.attr("stds", deviations, "Multiply `deltas` first").entries(4);
    schema
        .attr("wh_ratio_clip", leastRatio,
              "It and its reciprocal limit the scaling")
        .atLeast(0);
    schema.floats("anchors").rank(2);
    schema.floats("deltas").likeFirst();
  }

  Tensor build(Tensor corners, Tensor deltas) const {
    Boxes anchors = ofPixels(corners);
    auto four = [&](ArrayRef<double> values) {
      return table({corners.element(), {4}}, values);
    };
    double most = std::abs(std::log(leastRatio));
    Tensor limits = four({HUGE_VAL, HUGE_VAL, most, most});
    Boxes moved = anchors.decode(
        clamp(deltas * four(deviations) + four(means), -limits, limits));
    return clamp(Boxes{moved.low, moved.high - 1}.asCorners(), 0,
                 cast(sizesAsVector({image[1], image[0], image[1], image[0]}),
                      corners.element()));
  }
};

struct PriorBox {
  Reals least;
  Reals greatest;
  Reals givenRatios;
  Reals variances{0.1, 0.1, 0.2, 0.2};
  /// Each is across, then down.
  std::array<int64_t, 2> imageSize{};
  std::array<double, 2> steps{};
  bool clips = false;
  bool flips = false;
  double offset = 0.5;

  void describe(Schema &schema) {
    schema.summary(
        "SSD's default boxes, as `f32[1, 2, 4 * boxes]`: the corners of each "
        "cell's boxes as shares of the image, and then the variances for each. "
        "It reads only its inputs' shapes.");
    schema.attr("min_sizes", least, "The side of each square")
        .required()
        .atLeast(0);
    schema
        .attr("max_sizes", greatest,
              "For each, a further square has the geometric mean of the two")
        .atLeast(0);
    schema
        .attr("aspect_ratios", givenRatios,
              "For each square, further boxes of its area")
        .atLeast(0);
    schema.attr("variances", variances, "The variances").entries(4);
    schema.attr("image_size_w", imageSize[0], "Unless 0, the image's width")
        .atLeast(0);
    schema.attr("image_size_h", imageSize[1], "Unless 0, the image's height")
        .atLeast(0);
    schema.attr("step_w", steps[0], "Unless 0, a cell's width").atLeast(0);
    schema.attr("step_h", steps[1], "Unless 0, a cell's height").atLeast(0);
    schema.attr("clip", clips, "Whether corners are limited to the image");
    schema.attr("flip", flips, "Whether each ratio's reciprocal follows it");
    schema.attr("offset", offset, "Where in its cell a centre lies");
    schema.gradient(Gradient::Zero);
    schema.input("features").rank(4);
    schema.input("image").rank(4);
  }

  /// The width and height of each box of a cell.
  Reals boxSizes() const {
    require(!least.empty() &&
                (greatest.empty() || greatest.size() == least.size()),
            "there must be 'min_sizes', and as many 'max_sizes' or none, but "
            "got {0} and {1}",
            least.size(), greatest.size());
    Reals ratios{1}, sizes;
    for (double ratio : givenRatios) {
      if (llvm::any_of(ratios, [&](double known) {
            return std::abs(known - ratio) < 1e-6;
          }))
        continue;
      ratios.push_back(ratio);
      if (flips)
        ratios.push_back(1 / ratio);
    }
    for (auto [index, side] : llvm::enumerate(least)) {
      sizes.append(2, side);
      if (!greatest.empty())
        sizes.append(2, std::sqrt(side * greatest[index]));
      for (double ratio : llvm::drop_begin(ratios))
        sizes.append({side * std::sqrt(ratio), side / std::sqrt(ratio)});
    }
    return sizes;
  }

  Tensor build(Tensor features, Tensor image) const {
    constexpr ElementType element = ElementType::F32;
    Shape grid = features.shape().from(2) | Shape{1};
    Tensors centres, extents;
    for (int64_t axis : {0, 1}) {
      Tensor extent = extents.emplace_back(
          sizeAs(imageSize[axis] == 0 ? image.dim(3 - axis) : imageSize[axis],
                 element));
      centres.push_back(
          (cast(coordinate(grid, 1 - axis), element) + offset) *
          (steps[axis] == 0 ? Operand(extent / grid[1 - axis]) : steps[axis]));
    }
    Reals sizes = boxSizes();
    Tensor corners =
        Boxes::around(stack(centres, -1),
                      table({element, {std::ssize(sizes) / 2, 2}}, sizes))
            .asCorners() /
        tile(stack(extents, 0), 0, 2);
    Tensor both =
        stack({clips ? clamp(corners, 0, 1) : corners,
               broadcastTo(table({element, {4}}, variances), corners.shape())},
              0);
    return reshape(both, {1, 2, corners.shape().numElements()});
  }
};
} // namespace

void mindspore::populateBoxOps(OperatorTable &table) {
  table.add<Overlap>("IOU");
  table.add<Decode>("BoundingBoxDecode");
  table.add<PriorBox>("PriorBox");
}
