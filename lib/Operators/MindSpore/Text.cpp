//===- Text.cpp - MindSpore Lite's operators for text models --------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mindspore;

static Tensor countOf(Tensor x) {
  return sizeAs(x.shape().numElements(), ElementType::I64);
}

static Tensor normalizeText(Tensor texts) {
  return runEffect("normalize_text", "", {texts, countOf(texts)}, texts.spec(),
                   Repetition::Harmless)[0];
}

static Datum extractFeatures(Tensor grams) {
  return tupleOf(runAlgorithm(
      "extract_features", {grams, countOf(grams)},
      {{ElementType::I32, grams.shape()}, {ElementType::F32, grams.shape()}}));
}

/// For each of `wanted`, its position among the ascending `keys`, and whether
/// it is there.
static std::pair<Tensor, Tensor> findKeys(Tensor wanted, Tensor keys) {
  require(wanted.rank() == 1 && keys.rank() == 1,
          "expected two vectors, but got {0} and {1}", wanted.spec(),
          keys.spec());
  wanted = asIndex(wanted);
  keys = asIndex(keys);
  Tensor positions = flatten(searchSorted(
      expandDims(keys, 0), expandDims(wanted, 0), /*countsEqual=*/false));
  return {positions, (positions < keys.dim(0)) &
                         equal(gather(cropOrPad(keys, 0, 0, keys.dim(0) == 0),
                                      positions, 0),
                               wanted)};
}

static Datum lookUp(Tensor wanted, Tensor keys, Tensor values) {
  auto [positions, isFound] = findKeys(wanted, keys);
  require(assumeEqual(values.dim(0), keys.dim(0)),
          "'values' must have a row for each of {0} keys, but got {1}",
          keys.dim(0), values.spec());
  return tupleOf({rowsOrZeros(values, positions, isFound),
                  cast(isFound, ElementType::U8)});
}

namespace {
struct SkipGram {
  int64_t size = 0;
  int64_t mostSkipped = 0;
  bool includesShorter = false;
  int64_t capacity = 65536;

  void describe(Schema &schema) {
    schema.summary("The n-grams of a sentence, with one space between words. "
                   "They are ordered by their words' positions, except that "
                   "each follows those that extend it.");
    schema.attr("ngram_size", size, "The words in a gram")
        .required()
        .atLeast(1)
        .atMost(1 << 16);
    schema
        .attr("max_skip_size", mostSkipped,
              "The most words that may be left out between two")
        .atLeast(0);
    schema.attr("include_all_grams", includesShorter,
                "Whether shorter grams count too");
    schema.attr("capacity", capacity, "The most grams").atLeast(0);
    schema.gradient(Gradient::Zero);
    schema.placement(Placement::PartlyInRuntime);
    schema.input("sentence", Holds::Strings).single();
  }

  Tensor build(Tensor sentence) const {
    Tensors found =
        runEffect("skip_grams", "",
                  {sentence, sizesAsVector({includesShorter ? 1 : size, size,
                                            mostSkipped, capacity})},
                  {{ElementType::Str, {capacity}},
                   {ElementType::I64, {}},
                   {ElementType::Str, {size}}},
                  Repetition::Harmless);
    return slice(found[0], 0, 0, measure(found[1], capacity));
  }
};

struct Predict {
  int64_t count = 0;
  double threshold = 0;

  void describe(Schema &schema) {
    schema.summary(
        "Each of the `n` features that is among the ascending `keys` adds "
        "`weights / n` to the `labels` of its row. Gives the labels with the "
        "greatest totals, and those; then -1 and 0.");
    schema.attr("output_num", count, "How many").required().atLeast(1);
    schema.attr("weight_threshold", threshold, "The least total").required();
    schema.gradient(Gradient::Zero);
    schema.placement(Placement::PartlyInRuntime);
    declareInputs(schema, "integers features, integers keys");
    schema.integers("labels").rank(2);
    schema.floats("weights");
  }

  Datum build(Tensor features, Tensor keys, Tensor labels,
              Tensor weights) const {
    auto [rows, isFound] = findKeys(features, keys);
    labels = withShape(labels, {keys.dim(0), labels.dim(1)}, "labels");
    weights = withShape(weights, labels.shape(), "weights");
    // With room for the places that no label takes.
    auto votes = [&, &rows = rows, &isFound = isFound](Tensor table) {
      return cropOrPad(flatten(rowsOrZeros(table, rows, isFound)), 0, 0, count);
    };
    Tensor names = votes(labels),
           shares = votes(weights) / largerOf(features.dim(0), 1),
           counts = votes(full({ElementType::Bool, labels.shape()}, 1));

    auto [order, isFirst, runs] = sortIntoRuns(names);
    auto total = [&, &order = order, &runs = runs](Reduction reduction,
                                                   Tensor x) {
      return scatter(reduction, full(x.spec(), 0), runs, gather(x, order, 0),
                     0);
    };
    Tensor totals = where(total(Reduction::Max, counts),
                          total(Reduction::Sum, shares), -HUGE_VAL);
    Tensor best = argSort(totals, 0, Order::Descending, count),
           scores = gather(totals, best, 0),
           isKept = (scores >= threshold) & isFinite(scores);
    Tensor winners =
        gather(overwrite(names, runs, gather(names, order, 0), 0), best, 0);
    return tupleOf({where(isKept, cast(winners, ElementType::I32), -1),
                    where(isKept, scores, 0)});
  }
};

struct LshProjection {
  bool isSparse = false;

  void describe(Schema &schema) {
    schema.summary(
        "A bit for each of `seeds[rows, bits]`: whether the weighted sum of "
        "its FarmHash fingerprints with the features is positive.");
    schema
        .choice("type", isSparse,
                "With dense, all bits. With sparse, each row's as a number, "
                "plus the row's number times `2^bits`",
                {{"sparse", true}, {"dense", false}})
        .required();
    schema.gradient(Gradient::Zero);
    schema.placement(Placement::PartlyInRuntime);
    schema.floats("seeds").rank(2);
    schema.integers("features").rank(1);
    schema.floats("weights").mayBeOmitted("optional");
  }

  Tensor build(Tensor seeds, Tensor features,
               std::optional<Tensor> weights) const {
    Tensor factors =
        weights ? cast(withShape(*weights, features.shape(), "weights"),
                       ElementType::F64)
                : full({ElementType::F64, features.shape()}, 1);
    Tensor bits = runAlgorithm(
        "project_hashes",
        {cast(seeds, ElementType::F32), cast(features, ElementType::I32),
         factors,
         sizesAsVector({seeds.shape().numElements(), features.dim(0)})},
        {{ElementType::Bool, seeds.shape()}})[0];
    if (!isSparse)
      return cast(flatten(bits), ElementType::I32);
    require(fixedSize(seeds.dim(1)) <= 32,
            "a row of 'seeds' can have at most 32 bits, but got {0}",
            seeds.spec());
    Tensor numbers = iota(seeds.dim(0));
    for (Tensor bit : unstack(bits, 1))
      numbers = 2 * numbers + asIndex(bit);
    return cast(numbers, ElementType::I32);
  }
};
} // namespace

void mindspore::populateTextOps(OperatorTable &table) {
  constexpr Placement inRuntime = Placement::PartlyInRuntime;
  table.add<Simple<
      normalizeText, "strings text",
      "Lowers case, drops punctuation, expands contractions, puts spaces "
      "around `?` and `!`, cuts at 300 bytes, and adds `<S>` and `<E>`.",
      Gradient::Zero, inRuntime>>("CustomNormalize");
  table.add<SkipGram>("SkipGram");
  table.add<Simple<
      extractFeatures, "strings grams",
      "For each gram, its FarmHash fingerprint modulo 1000000 as i32, and its "
      "number of words as f32. Both are 0 if it has only `<S>` and `<E>`.",
      Gradient::Zero, inRuntime>>("CustomExtractFeatures");
  table.add<Predict>("CustomPredict");
  table.add<Simple<
      lookUp, "integers wanted, integers keys, values",
      "The row of `values` for each of `wanted` that is among the ascending "
      "`keys`, or else zeros or the empty string; and as u8, whether it is.">>(
      "HashtableLookup");
  table.add<LshProjection>("LshProjection");
}
