//===- Boxes.cpp - MXNet's operators on bounding boxes --------------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

namespace {
enum class Format : uint8_t { Centre, Corners };
} // namespace

static void describeFormat(Schema &schema, StringRef name, Format &format,
                           StringRef summary) {
  schema.choice(name, format, summary,
                {{"center", Format::Centre}, {"corner", Format::Corners}});
}

static Boxes readBoxes(Tensor numbers, Format format) {
  return format == Format::Corners ? Boxes::ofCorners(numbers)
                                   : Boxes::ofCentres(numbers);
}

/// With all axes before the last two as one.
static Tensor asMatrices(Tensor data) {
  requireFloat(data);
  return mergeAxes(data, 0, data.axis(-2));
}

namespace {
struct Suppression : KeepsType {
  double overlapLimit = 0.5;
  double leastScore = 0;
  int64_t most = -1;
  int64_t boxColumn = 2, scoreColumn = 1, classColumn = -1;
  int64_t background = -1;
  bool ignoresClasses = false;
  Format from = Format::Corners, to = Format::Corners;

  void describe(Schema &schema) {
    schema.summary("Non-maximum suppression of the rows of `[..., boxes, "
                   "columns]`. The survivors come first, from the best, "
                   "and the other rows are -1.");
    schema.attr("overlap_thresh", overlapLimit,
                "The greatest intersection over union that is kept");
    schema.attr("valid_thresh", leastScore, "Only scores above it count");
    schema.attr("topk", most, "Unless negative, how many boxes take part");
    schema.attr("coord_start", boxColumn, "The first of the box's four columns")
        .atLeast(0);
    schema.attr("score_index", scoreColumn, "The score's column").atLeast(0);
    schema.attr("id_index", classColumn, "The class's column, or -1");
    schema.attr("background_id", background, "A class that does not count");
    schema.attr("force_suppress", ignoresClasses,
                "Whether a box suppresses those of other classes too");
    describeFormat(schema, "in_format", from, "How the input writes a box");
    describeFormat(schema, "out_format", to, "How the output does");
    schema.input("data");
  }

  /// MXNet takes a row whose box begins below 0 for an empty one, and leaves
  /// it.
  Tensor convert(Tensor rows) const {
    Tensor numbers = slice(rows, 2, boxColumn, 4);
    Boxes boxes = readBoxes(numbers, from);
    Tensor converted =
        where(slice(numbers, 2, 0, 1) < 0, numbers,
              to == Format::Corners ? boxes.asCorners() : boxes.asCentres());
    return straightThrough(
        concat({slice(rows, 2, 0, boxColumn), converted,
                slice(rows, 2, boxColumn + 4, rows.dim(2) - boxColumn - 4)},
               2),
        rows);
  }

  Tensor build(Tensor data) const {
    Tensor rows = asMatrices(data), scores = sliceAt(rows, 2, scoreColumn);
    if (most == 0)
      return data;
    Tensor isValid = scores > leastScore;
    if (classColumn >= 0)
      isValid = isValid & notEqual(sliceAt(rows, 2, classColumn), background);
    Dim count = most < 0 ? rows.dim(1) : smallerOf(most, rows.dim(1));
    Tensor best = takeInBatch(rows, argSort(where(isValid, scores, NAN), 1,
                                            Order::Descending, count));
    std::optional<Tensor> classes;
    if (classColumn >= 0 && !ignoresClasses)
      classes = sliceAt(best, 2, classColumn);
    Tensor kept =
        suppressOverlaps(readBoxes(slice(best, 2, boxColumn, 4), from), classes,
                         countTrue(isValid, 1), overlapLimit, count);
    Tensor survivors =
        where(expandDims(kept >= 0, 2), takeInBatch(best, kept), -1);
    return reshape(pad(from == to ? survivors : convert(survivors), {0, 0, 0},
                       {0, rows.dim(1) - count, 0}, -1),
                   data.shape());
  }
};

struct Overlaps : KeepsElement {
  Format format = Format::Corners;

  void describe(Schema &schema) {
    schema.summary(
        "The intersection over union of each box of `lhs` with each of `rhs`.");
    describeFormat(schema, "format", format, "How a box is written");
    schema.input({"lhs", "rhs"});
  }

  Tensor build(Tensor lhs, Tensor rhs) const {
    requireFloat(lhs, "lhs");
    Boxes left = readBoxes(
        splitAxis(lhs, -1, Shape(rhs.axis(-1), 1) | Shape{4}), format);
    return stopGradient(
        atLeastVector(intersectionOverUnion(left, readBoxes(rhs, format))));
  }
};

struct Decoding : KeepsFirstType {
  std::array<double, 4> deviations{1, 1, 1, 1};
  double limit = -1;
  Format format = Format::Centre;

  void describe(Schema &schema) {
    schema.summary(
        "The corners of anchors that are moved and scaled by offsets.");
    constexpr std::array names{"std0", "std1", "std2", "std3"};
    for (auto [name, deviation] : llvm::zip_equal(names, deviations))
      schema.attr(name, deviation, "Multiplies that offset");
    schema.attr("clip", limit,
                "If positive, the limit of the logarithm of a scale");
    describeFormat(schema, "format", format, "How an anchor is written");
    schema.input({"data", "anchors"});
  }

  Tensor build(Tensor data, Tensor anchors) const {
    requireFloat(data);
    TensorSpec each{data.element(), {4}};
    Tensor offsets = data * table(each, deviations);
    if (limit > 0)
      offsets =
          minimum(offsets, table(each, {HUGE_VAL, HUGE_VAL, limit, limit}));
    return stopGradient(readBoxes(anchors, format).decode(offsets).asCorners());
  }
};

struct BipartiteMatching : KeepsElement {
  bool isAscending = false;
  double threshold = 0;
  int64_t most = -1;

  void describe(Schema &schema) {
    schema.summary("Matches rows with columns, from the best score on. Gives "
                   "each row's column and each column's row, or -1.");
    schema.attr("is_ascend", isAscending,
                "Whether the least score is the best");
    schema.attr("threshold", threshold, "Only better scores count").required();
    schema.attr("topk", most,
                "If positive, one less than the most matches, as in MXNet");
    schema.input("data");
    schema.outputs(2);
  }

  Tensors build(Tensor data) const {
    Tensor scores = asMatrices(data);
    auto [columns, rows] = matchGreedily(
        isAscending ? -scores : scores, isAscending ? -threshold : threshold,
        most > 0 ? Dim(most) + 1 : scores.dim(1));
    Shape batch = data.shape().dropBack(2);
    return {cast(splitAxis(columns, 0, batch), data.element()),
            cast(splitAxis(rows, 0, batch), data.element())};
  }
};
} // namespace

void mxnet::populateBoxOps(OperatorTable &table) {
  table.add<Suppression>("_contrib_box_nms",
                         {"_contrib_box_non_maximum_suppression"});
  table.add<Overlaps>("_contrib_box_iou");
  table.add<Decoding>("_contrib_box_decode");
  table.add<BipartiteMatching>("_contrib_bipartite_matching");
}
