//===- Detection.cpp - MindSpore's choice of the best boxes ---------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mindspore;

namespace {
/// Non-maximum suppression in each row of some scores.
struct Suppression {
  /// `[rows, boxes]`, with minus infinity for those that take no part.
  Tensor scores;
  Operand overlapLimit;
  /// How many of the best take part, and how many may stay.
  Dim candidates;
  Dim most;
  std::optional<Tensor> enough = std::nullopt;

  /// `[rows, most]`: the boxes that stay, best first, and then -1. `corners` is
  /// `[images, boxes, 4]`, and each image has as many neighbouring rows.
  Tensor run(Tensor corners) const {
    Dim rows = scores.dim(0);
    if (candidates == 0)
      return full({ElementType::I64, {rows, most}}, -1);
    Tensor order = argSort(scores, 1, Order::Descending, candidates);
    Tensor image = expandDims(iota(rows) * corners.dim(0) / rows, 1);
    Tensor sorted =
        gather(mergeAxes(corners, 0, 2),
               ravel({image, order}, corners.shape().dropBack()), 0);
    Tensor kept = suppressOverlaps(Boxes::ofCorners(sorted), std::nullopt,
                                   countTrue(scores > -HUGE_VAL, 1),
                                   overlapLimit, most, enough);
    return where(kept >= 0, takeInBatch(order, kept), -1);
  }
};
} // namespace

static void describeDetector(Schema &schema, const Twine &summary) {
  schema.summary(summary);
  schema.gradient(Gradient::Zero);
  schema.placement(Placement::PartlyInRuntime);
}

/// The entries of `kept[rows, most]` that are boxes, and the row of each.
static std::pair<Tensor, Tensor> withoutPadding(Tensor kept) {
  Tensor positions = truePositions(kept >= 0);
  return {gather(flatten(kept), positions, 0), positions / kept.dim(1)};
}

/// Takes `[images, boxes, 4]`, with any two opposite corners, and `[rows,
/// boxes]`.
static std::pair<Tensor, Tensor> suppress(Tensor corners, Tensor scores,
                                          Tensor limit, Tensor overlap,
                                          Operand threshold) {
  Boxes given = Boxes::ofCorners(corners);
  Dim count = scores.dim(1),
      most = smallerOf(
          positivePart(knownSizes(limit).value_or(Shape{count}).front()),
          count);
  check((overlap >= 0) & (overlap <= 1),
        "the overlap threshold must be from 0 to 1");
  return withoutPadding(Suppression{
      where(scores > threshold, scores, -HUGE_VAL), overlap, count, most, limit}
                            .run(Boxes{minimum(given.low, given.high),
                                       maximum(given.low, given.high)}
                                     .asCorners()));
}

namespace {
struct SuppressInOneImage {
  static void describe(Schema &schema) {
    describeDetector(
        schema,
        "Goes down the scores above `score_threshold`, and keeps up to `limit` "
        "boxes that no kept one overlaps by more than `iou_threshold`. A box "
        "is two opposite corners. Gives their numbers as i32.");
    schema.floats("boxes").rank(2);
    schema.floats("scores");
    schema.integers("limit").single();
    schema.scalars({"iou_threshold", "score_threshold"});
  }

  static Tensor build(Tensor boxes, Tensor scores, Tensor limit, Tensor overlap,
                      Tensor threshold) {
    scores = withShape(scores, {boxes.dim(0)}, "scores");
    return cast(suppress(expandDims(boxes, 0), expandDims(scores, 0), limit,
                         overlap, threshold)
                    .first,
                ElementType::I32);
  }
};

struct SuppressByClass {
  bool hasCentres = false;

  void describe(Schema &schema) {
    describeDetector(
        schema,
        "`NonMaxSuppressionV3` for each image and class of `scores[images, "
        "classes, boxes]`. Gives rows of image, class and box, as i32.");
    schema.attr("center_point_box", hasCentres,
                "Whether a box is its centre, width and height");
    schema.floats("boxes").rank(3);
    schema.floats("scores").rank(3);
    schema.integers("limit").single();
    schema.scalars({"iou_threshold"});
    schema.floats("score_threshold").single().mayBeOmitted("0 if omitted");
  }

  Tensor build(Tensor boxes, Tensor scores, Tensor limit, Tensor overlap,
               std::optional<Tensor> threshold) const {
    Dim classes = scores.dim(1);
    scores = withShape(scores, {boxes.dim(0), classes, boxes.dim(1)}, "scores");
    auto [numbers, rows] =
        suppress(hasCentres ? Boxes::ofCentres(boxes).asCorners() : boxes,
                 mergeAxes(scores, 0, 2), limit, overlap,
                 threshold ? Operand(*threshold) : 0);
    return cast(
        stack({rows / classes, truncatedRemainder(rows, classes), numbers}, 1),
        ElementType::I32);
  }
};

struct Proposal {
  double stride = 16;
  double baseSize = 16;
  double leastSize = 16;
  Reals ratios{0.5, 1, 2};
  Reals scales{8, 16, 32};
  int64_t mostBefore = 6000;
  int64_t mostAfter = 300;
  double overlapLimit = 0.7;

  void describe(Schema &schema) {
    describeDetector(schema,
                     "Faster R-CNN's regions: rows of an image's number, left, "
                     "top, right and bottom, best first in each image. "
                     "`image_info` has each image's height, width and zoom.");
    schema.attr("feat_stride", stride, "The pixels between two cells");
    schema.attr("base_size", baseSize, "The side of an anchor at scale 1");
    schema.attr("min_size", leastSize,
                "The least side of a region, before the zoom");
    schema.attr("ratio", ratios, "The anchors' heights over their widths")
        .atLeast(0);
    schema.attr("scale", scales, "The anchors' scales").atLeast(0);
    schema
        .attr("pre_nms_topn", mostBefore,
              "How many of the best take part in suppression")
        .atLeast(1);
    schema.attr("post_nms_topn", mostAfter, "The most regions of an image")
        .atLeast(1);
    schema.attr("nms_thresh", overlapLimit, "The greatest overlap");
    schema.floats("scores").rank(4);
    declareInputs(schema, "floats deltas, floats image_info");
  }

  Boxes anchorsOver(const Shape &cells, ElementType element) const {
    Reals sizes;
    for (double ratio : ratios)
      for (double scale : scales) {
        double width = std::round(baseSize / std::sqrt(ratio));
        sizes.append({width * scale, std::round(width * ratio) * scale});
      }
    Shape grid = cells | Shape{1};
    return Boxes::around(
        cast(stack({coordinate(grid, 1), coordinate(grid, 0)}, -1), element) *
                stride +
            baseSize / 2,
        table({element, {std::ssize(sizes) / 2, 2}}, sizes));
  }

  Tensor build(Tensor scores, Tensor deltas, Tensor info) const {
    Dim batch = scores.dim(0),
        anchors = std::ssize(ratios) * std::ssize(scales);
    Shape cells = scores.shape().from(2);
    scores = moveAxis(
        slice(withShape(scores, Shape{batch, 2 * anchors} | cells, "scores"), 1,
              anchors, anchors),
        1, -1);
    deltas = splitAxis(
        moveAxis(withShape(deltas, Shape{batch, 4 * anchors} | cells, "deltas"),
                 1, -1),
        -1, {anchors, 4});
    info =
        reshape(withShape(info, {batch, 3}, "image_info"), {batch, 1, 1, 1, 3});

    Boxes boxes = anchorsOver(cells, scores.element()).decode(deltas);
    Tensor lastPixel = slice(info, -1, 1, 2, -1) - 1;
    // From here on the high corner is a pixel within the box.
    boxes = {clamp(boxes.low, 0, lastPixel),
             clamp(boxes.high, 0, lastPixel) + 1};
    Tensor isSmall =
               reduceAway(Reduction::Max,
                          boxes.size() < slice(info, -1, 2, 1) * leastSize, -1),
           corners = mergeAxes(boxes.asCorners(), 1, 3);
    Dim candidates = smallerOf(mostBefore, corners.dim(1));
    auto [numbers, images] = withoutPadding(
        Suppression{mergeAxes(where(isSmall, -HUGE_VAL, scores), 1, 3),
                    overlapLimit, candidates, smallerOf(mostAfter, candidates)}
            .run(corners));
    Tensor chosen =
        gather(mergeAxes(corners, 0, 2), images * corners.dim(1) + numbers, 0) -
        table({scores.element(), {4}}, {0, 0, 1, 1});
    return concat({expandDims(cast(images, scores.element()), 1), chosen}, 1);
  }
};

struct PostProcess {
  Reals scales;
  double overlapLimit = 0;
  double threshold = 0;
  int64_t most = 0;
  int64_t mostOfClass = 100;
  int64_t classesOfBox = 1;
  int64_t classes = 0;
  bool isByClass = false;

  void describe(Schema &schema) {
    describeDetector(
        schema,
        "TensorFlow Lite's end of an SSD. Codes and anchors are y, x, height "
        "and width. Gives, as f32 and best first: top, left, bottom and right; "
        "classes; scores; and how many boxes there are. Zeros fill the rest.");
    schema
        .attr("scale", scales,
              "What divides the codes of height, width, x and y")
        .required()
        .entries(4);
    schema.attr("nms_iou_threshold", overlapLimit, "The greatest overlap")
        .required()
        .atLeast(0)
        .atMost(1);
    schema.attr("nms_score_threshold", threshold, "The least score").required();
    schema.attr("max_detections", most, "The most boxes").required().atLeast(1);
    schema
        .attr("detections_per_class", mostOfClass,
              "With use_regular_nms, the most of one class")
        .atLeast(1);
    schema
        .attr("max_classes_per_detection", classesOfBox,
              "The rows that each box has; without use_regular_nms, for its "
              "best classes")
        .atLeast(1);
    schema
        .attr("num_classes", classes,
              "The classes, before which `scores` may have a background")
        .required()
        .atLeast(1);
    schema.attr("use_regular_nms", isByClass,
                "Whether each class is suppressed alone, instead of each box "
                "by its best score");
    schema.ignore({"input_size", "out_quantized", "format"});
    schema.roundedResults(0);
    schema.floats("boxes").rank(3);
    schema.floats("scores").rank(3);
    schema.floats("anchors");
  }

  Tensor choose(Tensor corners, Tensor scores, Dim limit) const {
    return Suppression{where(scores >= threshold, scores, -HUGE_VAL),
                       overlapLimit, scores.dim(1), limit}
        .run(corners);
  }

  /// The box of each detection or -1, and its class.
  std::pair<Tensor, Tensor> detectByClass(Tensor corners, Tensor scores) const {
    Dim each = smallerOf(mostOfClass, scores.dim(0));
    Tensor byClass = swapLastAxes(scores),
           kept = choose(corners, byClass, each);
    Tensor keptScores =
        pad(flatten(where(kept >= 0, takeInBatch(byClass, kept), -HUGE_VAL)),
            {0}, {most}, -HUGE_VAL);
    Tensor best = argSort(keptScores, 0, Order::Descending, most);
    return {gather(pad(flatten(kept), {0}, {most}, -1), best, 0), best / each};
  }

  /// Likewise, with a detection for each of a box's best classes.
  std::pair<Tensor, Tensor> detectByBox(Tensor corners, Tensor scores) const {
    int64_t count = std::min(classesOfBox, classes);
    Tensor kept = flatten(
        choose(corners, swapLastAxes(reduce(Reduction::Max, scores, 1)), most));
    Tensor best = argSort(gather(scores, kept, 0), 1, Order::Descending, count);
    auto filled = [&](Tensor rows) {
      return flatten(pad(rows, {0, 0}, {0, classesOfBox - count}, -1));
    };
    return {filled(broadcastAlong(kept, best.shape(), 0)), filled(best)};
  }

  Datum build(Tensor codes, Tensor scores, Tensor anchors) const {
    Dim count = codes.dim(1), columns = scores.dim(2),
        rows = Dim(most) * classesOfBox;
    require(fixedSize(columns) == classes || columns - 1 == classes,
            "'scores' must have {0} classes or one more, but got {1}", classes,
            scores.spec());
    scores = slice(squeeze(withShape(scores, {1, count, columns}, "scores"), 0),
                   1, columns - classes, classes);
    codes = withShape(codes, {1, count, 4}, "boxes") /
            table({codes.element(), {4}},
                  {scales[3], scales[2], scales[0], scales[1]});
    Tensor corners = Boxes::ofCentres(withShape(anchors, {count, 4}, "anchors"))
                         .decode(codes)
                         .asCorners();

    auto [boxes, labels] = isByClass ? detectByClass(corners, scores)
                                     : detectByBox(corners, scores);
    Tensor isFound = boxes >= 0,
           found = countTrue(isFound, 0) /
                   Dim(isByClass ? 1 : std::min(classesOfBox, classes));
    auto finish = [&](Tensor values) {
      values = where(alongAxis(isFound, values, 0),
                     cast(values, ElementType::F32), 0);
      return expandDims(cropOrPad(values, 0, 0, rows - values.dim(0)), 0);
    };
    return tupleOf({finish(gather(squeeze(corners, 0), boxes, 0)),
                    finish(labels),
                    finish(gather(flatten(scores),
                                  ravel({boxes, labels}, scores.shape()), 0)),
                    cast(found, ElementType::F32)});
  }
};
} // namespace

void mindspore::populateDetectionOps(OperatorTable &table) {
  table.add<SuppressInOneImage>("NonMaxSuppressionV3");
  table.add<SuppressByClass>("NonMaxSuppression");
  table.add<Proposal>("Proposal");
  table.add<PostProcess>("DetectionPostProcess");
}
