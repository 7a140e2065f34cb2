//===- MultiBox.cpp - MXNet's operators for SSD ---------------------------===//
//
// Boxes are corners, as shares of the image. Class 0 is the background, and the
// classes of labels and detections count from the one after it.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Priors : KeepsElement {
  Reals sizes{1}, ratios{1};
  bool clips = false;
  Reals steps{-1, -1}, offsets{0.5, 0.5};

  void describe(Schema &schema) {
    schema.summary("The anchors for each pixel of `data`: every size with the "
                   "first ratio, then the first size with every other ratio.");
    schema.attr("sizes", sizes, "The sizes, as shares of the height");
    schema.attr("ratios", ratios, "The widths over the heights");
    schema.attr("clip", clips, "Whether the corners are clipped to [0, 1]");
    schema
        .attr("steps", steps,
              "The distance between centres in y and x; unless positive, they "
              "fill the image")
        .entries(2);
    schema.attr("offsets", offsets, "The first centre's y and x, in steps")
        .entries(2);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    requireRank(data, 4);
    require(!sizes.empty() && !ratios.empty(),
            "'sizes' and 'ratios' must not be empty");
    ElementType element = computeType(data.element());
    Reals extents;
    auto add = [&](double size, double ratio) {
      extents.append({size * std::sqrt(ratio), size / std::sqrt(ratio)});
    };
    for (double size : sizes)
      add(size, ratios.front());
    for (double ratio : llvm::drop_begin(ratios))
      add(sizes.front(), ratio);
    Tensor aspect = stack(
        {sizeAs(data.dim(2), element) / data.dim(3), scalar(1, element)}, 0);

    Shape grid = data.shape().from(2) | Shape{1};
    Tensors centre;
    for (int64_t axis : {1, 0}) {
      Tensor cell = cast(coordinate(grid, axis), element) + offsets[axis];
      centre.push_back(steps[0] > 0 && steps[1] > 0 ? cell * steps[axis]
                                                    : cell / grid[axis]);
    }
    Tensor corners =
        Boxes::around(stack(centre, -1),
                      table({element, {std::ssize(extents) / 2, 2}}, extents) *
                          aspect)
            .asCorners();
    return cast(
        expandDims(mergeAxes(clips ? clamp(corners, 0, 1) : corners, 0, 3), 0),
        data.element());
  }
};

struct WithVariances : KeepsElement {
  Reals variances{0.1, 0.1, 0.2, 0.2};

  void describeVariances(Schema &schema) {
    schema.attr("variances", variances, "The units of the four offsets")
        .entries(4);
  }

  Tensor units(ElementType element) const {
    return table({element, {4}}, variances);
  }

  /// `scores` is `[batch, classes, anchors]`.
  static Tensor anchorsFor(Tensor anchors, Tensor scores, StringRef name) {
    requireFloat(scores, name);
    requireRank(scores, 3, name);
    return withShape(anchors, {1, scores.dim(2), 4}, "anchor");
  }
};

struct Detection : WithVariances {
  bool clips = true;
  double leastScore = 0.01;
  double overlapLimit = 0.5;
  bool ignoresClasses = false;
  int64_t most = -1;

  void describe(Schema &schema) {
    schema.summary("Decodes each anchor's best class into a row of the class, "
                   "the score and the box, and sorts them. "
                   "Suppressed rows stay in place with the class -1.");
    schema.attr("clip", clips, "Whether the corners are clipped to [0, 1]");
    schema.attr("threshold", leastScore, "The least score that counts");
    schema.attr("nms_threshold", overlapLimit,
                "The least intersection over union that suppresses. Outside "
                "(0, 1], nothing is sorted or suppressed");
    schema.attr("force_suppress", ignoresClasses,
                "Whether a box suppresses those of other classes too");
    describeVariances(schema);
    schema.attr("nms_topk", most, "If positive, how many boxes take part");
    schema.ignore({"background_id"});
    schema.input({"cls_prob", "loc_pred", "anchor"});
  }

  /// Sorts the first rows of `found`, which has the valid ones first.
  Tensor suppress(Tensor found, Tensor validCount) const {
    Dim anchors = found.dim(1),
        count = most > 0 ? smallerOf(most, anchors) : anchors;
    Tensor scores =
        where(iota(anchors) < validCount, sliceAt(found, 2, 1), NAN);
    Tensor best =
        takeInBatch(found, argSort(scores, 1, Order::Descending, count));
    Tensor kept = suppressOverlaps(
        Boxes::ofCorners(slice(best, 2, 2, 4)),
        ignoresClasses ? std::nullopt : std::optional(sliceAt(best, 2, 0)),
        validCount, std::nextafter(overlapLimit, 0), count);
    Shape each{found.dim(0), anchors};
    Tensor survives = scatter(
        Reduction::Max, full({ElementType::Bool, {each.numElements()}}, 0),
        ravel({coordinate(kept.shape(), 0), kept}, each), kept >= 0, 0);
    Tensor rows =
        conform(concat({best, slice(found, 1, count, anchors - count)}, 1),
                found.shape());
    return where(reshape(survives, each | Shape{1}) | iota(6), rows, -1);
  }

  Tensor build(Tensor probabilities, Tensor offsets, Tensor anchors) const {
    anchors = anchorsFor(anchors, probabilities, "cls_prob");
    Dim batch = probabilities.dim(0), count = probabilities.dim(2);
    offsets = reshape(withShape(offsets, {batch, 4 * count}, "loc_pred"),
                      {batch, count, 4});
    Tensor corners = Boxes::ofCorners(anchors)
                         .decode(offsets * units(offsets.element()))
                         .asCorners();
    Tensor objects =
        swapLastAxes(slice(probabilities, 1, 1, probabilities.dim(1) - 1));
    Tensor scores = reduce(Reduction::Max, objects, 2),
           isValid = scores >= leastScore;
    Tensor rows =
        concat({cast(argExtreme(Reduction::Max, objects, 2), scores.element()),
                scores, clips ? clamp(corners, 0, 1) : corners},
               2);
    isValid = squeeze(isValid, 2);
    Tensor found = takeInBatch(where(expandDims(isValid, 2), rows, -1),
                               argSort(isValid, 1, Order::Descending, count));
    return stopGradient(overlapLimit > 0 && overlapLimit <= 1
                            ? suppress(found, countTrue(isValid, 1))
                            : found);
  }
};

struct Targets : WithVariances {
  double leastOverlap = 0.5;
  double ignoredClass = -1;
  double negativesPerPositive = -1;
  double negativeOverlapLimit = 0.5;

  void describe(Schema &schema) {
    schema.summary("Matches anchors with the rows of `label`, each a class and "
                   "a box, padded with -1. Gives each anchor's "
                   "offsets, a mask for them, and its class.");
    schema.attr("overlap_threshold", leastOverlap,
                "Besides each label's best anchor, those that overlap it by "
                "more are matched");
    schema.attr("ignore_label", ignoredClass,
                "The class of anchors that are neither matched nor negative");
    schema.attr("negative_mining_ratio", negativesPerPositive,
                "If positive, the negatives for each match: those that look "
                "least like background");
    schema.attr("negative_mining_thresh", negativeOverlapLimit,
                "Such negatives overlap every label by less");
    describeVariances(schema);
    schema.ignore({"minimum_negative_samples"});
    schema.input({"anchor", "label", "cls_pred"});
    schema.outputs(3);
  }

  /// All tensors are `[batch, anchors]`.
  Tensor mineNegatives(Tensor isPositive, Tensor bestOverlap,
                       Tensor background) const {
    Tensor isCandidate = (!isPositive) & (bestOverlap < negativeOverlapLimit);
    Dim anchors = background.dim(1);
    Tensor order = argSort(where(isCandidate, background, NAN), 1,
                           Order::Ascending, anchors);
    Tensor wanted = asIndex(cast(countTrue(isPositive, 1), ElementType::F32) *
                            negativesPerPositive);
    return isCandidate &
           (argSort(order, 1, Order::Ascending, anchors) < wanted);
  }

  Tensors build(Tensor anchors, Tensor labels, Tensor scores) const {
    anchors = anchorsFor(anchors, scores, "cls_pred");
    requireRank(labels, 3, "label");
    labels = conform(labels, 0, scores.dim(0));
    Tensor labelCount = firstTrue(equal(sliceAt(labels, 2, 0), -1), 1);
    Tensor overlaps = intersectionOverUnion(
        Boxes::ofCorners(expandDims(anchors, 2)),
        Boxes::ofCorners(expandDims(slice(labels, 2, 1, 4), 1)));
    overlaps =
        where(iota(labels.dim(1)) < expandDims(labelCount, 2), overlaps, -1);

    Tensor matched = matchGreedily(overlaps, 1e-6, labels.dim(1)).columns,
           bestOverlap = reduceAway(Reduction::Max, overlaps, 2);
    Tensor isPositive = leastOverlap > 0
                            ? (matched >= 0) | (bestOverlap > leastOverlap)
                            : matched >= 0;
    Tensor truth = takeInBatch(
        labels, where(matched >= 0, matched,
                      squeeze(argExtreme(Reduction::Max, overlaps, 2), 2)));
    Tensor isNegative = labelCount > 0;
    if (negativesPerPositive > 0)
      isNegative =
          isNegative & mineNegatives(isPositive, bestOverlap,
                                     sliceAt(softmax(scores, 1), 1, 0));

    Tensor offsets = Boxes::ofCorners(anchors).encode(
                         Boxes::ofCorners(slice(truth, 2, 1, 4))) /
                     units(scores.element());
    Tensor mask = broadcastTo(expandDims(isPositive, 2), offsets.shape());
    Tensor classes =
        where(isPositive, sliceAt(truth, 2, 0) + 1,
              where(isNegative, scalar(0, scores.element()), ignoredClass));
    return {stopGradient(mergeAxes(where(mask, offsets, 0), 1, 2)),
            cast(mergeAxes(mask, 1, 2), scores.element()),
            stopGradient(classes)};
  }
};
} // namespace

// Before MXNet 0.9.5 these had no prefix.
void mxnet::populateMultiBoxOps(OperatorTable &table) {
  table.add<Priors>("_contrib_MultiBoxPrior",
                    {"MultiBoxPrior", "_npx_multibox_prior"});
  table.add<Detection>("_contrib_MultiBoxDetection",
                       {"MultiBoxDetection", "_npx_multibox_detection"});
  table.add<Targets>("_contrib_MultiBoxTarget",
                     {"MultiBoxTarget", "_npx_multibox_target"});
}
