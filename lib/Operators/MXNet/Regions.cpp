//===- Regions.cpp - MXNet's proposal and pooling of regions --------------===//
//
// A region is five numbers: its image, then its left, top, right and bottom.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

/// With `groups` channels along each axis for each output channel, every bin
/// takes the one for its place.
static Tensor pickByPosition(Tensor pooled, int64_t rowGroups,
                             int64_t columnGroups) {
  Dim groups = Dim(rowGroups) * columnGroups;
  Tensor choices =
      splitAxis(pooled, 1, {floorDiv(pooled.dim(1), groups), groups});
  Shape bins = pooled.shape().from(2);
  Tensor group = coordinate(bins, 0) * rowGroups / bins[0] * columnGroups +
                 coordinate(bins, 1) * columnGroups / bins[1];
  return squeeze(
      takeAlongAxis(choices, reshape(group, Shape{1, 1, 1} | bins), 2), 2);
}

namespace {
struct RegionPooling : KeepsElement {
  Ints bins;
  double scale = 1;

  void describeBins(Schema &schema) {
    schema.attr("pooled_size", bins, "The output's height and width")
        .required()
        .entries(2)
        .atLeast(1);
  }

  void describeRegions(Schema &schema) {
    schema
        .attr("spatial_scale", scale,
              "Turns a region's coordinates into pixels of `data`")
        .required();
    schema.input({"data", "rois"});
  }

  /// The regions' five numbers, each as a vector.
  static Tensors fieldsOf(Tensor data, Tensor regions) {
    requireFloat(data);
    requireRank(data, 4);
    return unstack(
        widen(stopGradient(withShape(regions, {regions.dim(0), 5}, "rois"))),
        1);
  }

  /// Proposals are padded with regions of the image -1.
  static Tensor withoutPadding(Tensor pooled, Tensor owners) {
    return where(alongAxis(asIndex(owners) >= 0, pooled, 0), pooled, 0);
  }
};

struct RoiPooling : RegionPooling {
  void describe(Schema &schema) {
    schema.summary("The maximum of each bin of each region, whose edges are "
                   "rounded to pixels.");
    describeBins(schema);
    describeRegions(schema);
  }

  Tensor build(Tensor data, Tensor regions) const {
    Tensor owners = fieldsOf(data, regions)[0];
    return withoutPadding(poolRegions(data, regions, scale, bins), owners);
  }
};

struct PositionSensitivePooling : RegionPooling {
  int64_t channels = 0, side = 0, groups = 0;

  void describe(Schema &schema) {
    schema.summary("The mean of each bin of each region, from channels that "
                   "belong to the bin's place.");
    schema.attr("output_dim", channels, "The output's channels")
        .required()
        .atLeast(1);
    schema.attr("pooled_size", side, "The output's height and width")
        .required()
        .atLeast(1);
    schema
        .attr("group_size", groups,
              "The places along each axis; for 0, `pooled_size`")
        .atLeast(0);
    describeRegions(schema);
  }

  Tensor build(Tensor data, Tensor regions) const {
    Tensors fields = fieldsOf(data, regions), weights;
    for (int64_t axis : {0, 1}) {
      Tensor low = roundHalfAway(fields[2 - axis]) * scale,
             high = (roundHalfAway(fields[4 - axis]) + 1) * scale;
      Tensor mask = cast(binMasks({low, maximum(high - low, 0.1), side}, 0,
                                  data.dim(2 + axis)),
                         low.element());
      weights.push_back(mask / maximum(reduce(Reduction::Sum, mask, 2), 1));
    }
    int64_t places = groups == 0 ? side : groups;
    data = withShape(data,
                     Shape{data.dim(0), Dim(channels) * places * places} |
                         data.shape().from(2),
                     "data");
    return pickByPosition(weighRegions(data, fields[0], weights[0], weights[1]),
                          places, places);
  }
};

struct RoiAlign : RegionPooling {
  int64_t samples = -1;
  bool isPositionSensitive = false;
  bool isAligned = false;

  void describe(Schema &schema) {
    schema.summary(
        "The mean of interpolated points in each bin of each region.");
    describeBins(schema);
    schema.attr("sample_ratio", samples,
                "The points along each axis of a bin; if not positive, as many "
                "as it has pixels");
    schema.attr("position_sensitive", isPositionSensitive,
                "Whether each bin has channels of its own");
    schema.attr("aligned", isAligned,
                "Whether a pixel's centre is at a half, and a region may be "
                "smaller than a pixel");
    describeRegions(schema);
  }

  Tensor build(Tensor data, Tensor regions) const {
    Tensors fields = fieldsOf(data, regions);
    auto along = [&](int64_t axis) {
      Tensor low = fields[2 - axis] * scale,
             length = fields[4 - axis] * scale - low;
      return isAligned ? Span{low - 0.5, length, bins[axis]}
                       : Span{low, maximum(length, 1), bins[axis]};
    };
    Tensor pooled = alignRegions(data, fields[0], {along(0), along(1)},
                                 std::max<int64_t>(samples, 0));
    return withoutPadding(
        isPositionSensitive ? pickByPosition(pooled, bins[0], bins[1]) : pooled,
        fields[0]);
  }
};

/// Its boxes count pixels inclusively, so one from 0 to 15 is 16 wide. Here the
/// high corner is 1 more until the end.
struct Proposal : KeepsElement {
  int64_t mostBefore = 6000, mostAfter = 300;
  double overlapLimit = 0.7;
  int64_t leastSize = 16;
  Reals scales{4, 8, 16, 32}, ratios{0.5, 1, 2};
  int64_t stride = 16;
  bool givesScores = false;
  bool movesCorners = false;

  void describe(Schema &schema) {
    schema.summary("Faster R-CNN's proposals: decodes a box for each anchor, "
                   "and keeps the best that do not overlap. If "
                   "too few are left they repeat. `im_info` holds each image's "
                   "height, width and scale.");
    schema.attr("rpn_pre_nms_top_n", mostBefore,
                "If positive, how many boxes enter the suppression");
    schema
        .attr("rpn_post_nms_top_n", mostAfter,
              "How many regions each image gets")
        .atLeast(1);
    schema.attr("threshold", overlapLimit,
                "The greatest intersection over union that is kept");
    schema.attr("rpn_min_size", leastSize, "Smaller boxes get the score -1");
    schema.attr("scales", scales, "The anchors' sizes, in strides");
    schema.attr("ratios", ratios, "Their heights over their widths");
    schema
        .attr("feature_stride", stride,
              "The pixels of the image for one of the scores")
        .atLeast(1);
    schema.attr("output_score", givesScores,
                "Whether the scores are an output too");
    schema.attr("iou_loss", movesCorners,
                "Whether `bbox_pred` is added to the corners");
    schema.input({"cls_prob", "bbox_pred", "im_info"});
    schema.outputs(givesScores ? 2 : 1);
  }

  /// `cells` is `[height, width, 1, 2]`, with each one's x and y.
  Boxes anchorsAt(Tensor cells) const {
    auto side = static_cast<double>(stride);
    Reals sizes;
    for (double ratio : ratios)
      for (double scale : scales) {
        double width = std::round(std::sqrt(std::floor(side * side / ratio)));
        sizes.append({width * scale, std::round(width * ratio) * scale});
      }
    return Boxes::around(
        (cells + 0.5) * side,
        table({cells.element(), {std::ssize(sizes) / 2, 2}}, sizes));
  }

  /// The corners and then the score of each box, as `[batch, boxes, 5]`.
  Tensor candidates(Tensor scores, Tensor offsets, Tensor info) const {
    Dim batch = scores.dim(0),
        anchors = Dim(std::ssize(scales)) * std::ssize(ratios);
    Shape grid = scores.shape().from(2) | Shape{1};
    scores = withShape(scores, Shape{batch, 2 * anchors} | grid.dropBack(),
                       "cls_prob");
    scores =
        expandDims(moveAxis(slice(scores, 1, anchors, anchors), 1, -1), -1);
    offsets = withShape(offsets, Shape{batch, 4 * anchors} | grid.dropBack(),
                        "bbox_pred");
    offsets = splitAxis(moveAxis(offsets, 1, -1), -1, {anchors, 4});
    info = reshape(withShape(info, {batch, 3}, "im_info"), {batch, 1, 1, 1, 3});

    Tensor cells = cast(stack({coordinate(grid, 1), coordinate(grid, 0)}, -1),
                        scores.element());
    Boxes boxes = anchorsAt(cells);
    boxes = movesCorners ? Boxes::ofCorners(boxes.asCorners() + offsets)
                         : boxes.decode(offsets);
    Tensor image = slice(info, -1, 1, 2, -1),
           least = slice(info, -1, 2, 1) * leastSize;
    boxes = {clamp(boxes.low, 0, image - 1), clamp(boxes.high, 1, image)};
    Tensor isSmall = reduce(Reduction::Max, boxes.size() < least, -1),
           isOutside =
               reduce(Reduction::Max, cells >= floor(image / stride), -1);
    Tensor growth = where(isSmall, least / 2, 0);
    return mergeAxes(concat({boxes.low - growth, boxes.high + growth,
                             where(isSmall | isOutside, -1, scores)},
                            -1),
                     1, 3);
  }

  Tensors build(Tensor scores, Tensor offsets, Tensor info) const {
    requireFloat(scores, "cls_prob");
    requireRank(scores, 4, "cls_prob");
    Tensor all = stopGradient(candidates(scores, offsets, info));
    Dim batch = all.dim(0),
        count = mostBefore > 0 ? smallerOf(mostBefore, all.dim(1)) : all.dim(1);
    Tensor best = takeInBatch(
        all, argSort(sliceAt(all, 2, 4), 1, Order::Descending, count));
    Tensor kept =
        suppressOverlaps(Boxes::ofCorners(slice(best, 2, 0, 4)), std::nullopt,
                         broadcastTo(sizeAs(count, ElementType::I64), {batch}),
                         overlapLimit, mostAfter);
    kept = takeInBatch(
        kept, truncatedRemainder(iota(mostAfter), countTrue(kept >= 0, 1)));
    Tensor chosen = mergeAxes(takeInBatch(best, kept), 0, 2),
           owners =
               cast(reshape(coordinate(kept.shape(), 0), {chosen.dim(0), 1}),
                    scores.element());
    return {
        concat({owners, slice(chosen, 1, 0, 2), slice(chosen, 1, 2, 2) - 1}, 1),
        slice(chosen, 1, 4, 1)};
  }
};
} // namespace

void mxnet::populateRegionOps(OperatorTable &table) {
  table.add<RoiPooling>("ROIPooling", {"_npx_roi_pooling"});
  table.add<PositionSensitivePooling>("_contrib_PSROIPooling");
  table.add<RoiAlign>("_contrib_ROIAlign");
  table.add<Proposal>("_contrib_Proposal",
                      {"_contrib_MultiProposal", "Proposal"});
}
