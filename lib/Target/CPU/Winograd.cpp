//===- Winograd.cpp - Convolution with fewer multiplications --------------===//
//
// Along one axis, a tile of `m` results under a filter of `r` taps takes only
// `m + r - 1` multiplications (Lavin and Gray, "Fast Algorithms for
// Convolutional Neural Networks"):
//
//   y = A' ((G filter) * (B' x))        dfilter = G' ((A dy) * (B' x))
//
// Over all tiles and channels, `*` is one matrix product for each point.
//
//===----------------------------------------------------------------------===//

#include "Winograd.h"

#include <cmath>

using namespace graft;
using namespace graft::cpu;
using llvm::divideCeilSigned;

/// With more points along an axis, `f32` would lose too many digits.
static constexpr int64_t mostPoints = 6;

namespace {
using Matrix = SmallVector<SmallVector<double>>;

/// The algorithm along one axis. It evaluates polynomials at some points, the
/// last of which is infinity. With a stride, each phase of the filter meets one
/// phase of the input, and has points of its own.
struct Algorithm {
  Algorithm(int64_t tile, int64_t taps, int64_t stride);

  int64_t points() const { return std::ssize(input); }

  int64_t tile;
  int64_t stride;
  /// `A`, `G` and `B'`, each with a row for each point.
  Matrix results, filter, input;
};

using Algorithms = std::array<Algorithm, 2>;
} // namespace

/// Opposite points share most of their work. Of the sets that are exact in a
/// few bits, these round about least.
static SmallVector<double> finitePoints(int64_t count) {
  SmallVector<double> points(count % 2, 0);
  if (count >= 4)
    points.append({0.625, -0.625, 1.5, -1.5});
  else if (count >= 2)
    points.append({1, -1});
  return points;
}

/// The `count` lowest coefficients of the monic polynomial with `roots`.
static SmallVector<double> withRoots(ArrayRef<double> roots, int64_t count) {
  SmallVector<double> coefficients(count, 0);
  coefficients.front() = 1;
  for (double root : roots)
    for (int64_t power : llvm::reverse(llvm::seq(count)))
      coefficients[power] = (power > 0 ? coefficients[power - 1] : 0) -
                            root * coefficients[power];
  return coefficients;
}

static SmallVector<double> powersOf(double point, int64_t count,
                                    double divisor) {
  return llvm::map_to_vector(llvm::seq(count), [&](int64_t power) {
    return std::pow(point, power) / divisor;
  });
}

/// `size` entries, of which the one at `position` is 1.
static SmallVector<double> unitRow(int64_t size, int64_t position) {
  SmallVector<double> row(size, 0);
  row[position] = 1;
  return row;
}

Algorithm::Algorithm(int64_t tile, int64_t taps, int64_t stride)
    : tile(tile), stride(stride) {
  for (int64_t phase : llvm::seq(std::min(stride, taps))) {
    int64_t ownTaps = divideCeilSigned(taps - phase, stride),
            count = tile + ownTaps - 1;
    auto addPoint = [&](SmallVector<double> onResults, ArrayRef<double> onTaps,
                        ArrayRef<double> onInputs) {
      results.push_back(std::move(onResults));
      filter.emplace_back(taps, 0);
      input.emplace_back((tile - 1) * stride + taps, 0);
      for (auto [position, factor] : llvm::enumerate(onTaps))
        filter.back()[position * stride + phase] = factor;
      for (auto [position, factor] : llvm::enumerate(onInputs))
        input.back()[position * stride + phase] = factor;
    };
    // A single tap leaves nothing to save.
    if (ownTaps == 1) {
      for (int64_t position : llvm::seq(tile))
        addPoint(unitRow(tile, position), 1.0, unitRow(tile, position));
      continue;
    }

    SmallVector<double> finite = finitePoints(count - 1);
    for (double point : finite) {
      SmallVector<double> others = finite;
      llvm::erase(others, point);
      double atPoint = 1;
      for (double other : others)
        atPoint *= point - other;
      addPoint(powersOf(point, tile, 1), powersOf(point, ownTaps, atPoint),
               withRoots(others, count));
    }
    addPoint(unitRow(tile, tile - 1), unitRow(ownTaps, ownTaps - 1),
             withRoots(finite, count));
  }
}

static mlir::DenseFPElementsAttr attributeOf(const Matrix &matrix,
                                             bool isTransposed) {
  std::array<int64_t, 2> sizes{std::ssize(matrix), std::ssize(matrix.front())};
  if (isTransposed)
    std::swap(sizes[0], sizes[1]);
  SmallVector<double> entries;
  for (int64_t row : llvm::seq(sizes[0]))
    for (int64_t column : llvm::seq(sizes[1]))
      entries.push_back(isTransposed ? matrix[column][row]
                                     : matrix[row][column]);
  return mlir::DenseFPElementsAttr::get(
      mlir::RankedTensorType::get(sizes,
                                  TensorScope::current().builder.getF64Type()),
      entries);
}

static int64_t pointsOf(const Algorithms &axes) {
  return axes[0].points() * axes[1].points();
}

/// The batch, and the tiles down and across each image of `output`.
static Shape tilesOf(const Shape &output, const Algorithms &axes) {
  return {output[0], ceilDiv(output[1], axes[0].tile),
          ceilDiv(output[2], axes[1].tile)};
}

static Tensor split(Tensor images, const Algorithms &axes,
                    Matrix Algorithm::*matrix, const Shape &tiles,
                    const Shape &low = {0, 0}) {
  auto steps = llvm::map_to_vector(axes, [&](const Algorithm &axis) {
    return axis.tile * (matrix == &Algorithm::input ? axis.stride : 1);
  });
  return create<SplitTilesOp>(
      {images.element(), tiles | Shape{pointsOf(axes), images.dim(-1)}},
      TensorScope::unwrap(images), attributeOf(axes[0].*matrix, false),
      attributeOf(axes[1].*matrix, false), steps, low);
}

static Tensor join(Tensor tiles, const Algorithms &axes,
                   Matrix Algorithm::*matrix, const Shape &images) {
  return create<JoinTilesOp>(
      {tiles.element(), images}, TensorScope::unwrap(tiles),
      attributeOf(axes[0].*matrix, true), attributeOf(axes[1].*matrix, true));
}

namespace {
/// What a convolution costs, in the time of a product's multiply-adds.
struct CostModel {
  CostModel(const Convolution &conv, bool isFilterConstant,
            const VectorUnit &unit)
      : typical(conv.typical), output(conv.output), taps(conv.window.sizes),
        strides(conv.window.strides), groups(conv.groups),
        channels(conv.channels()), features(conv.features()),
        lanes(unit.lanes(traits(conv.input.element()).bytes)),
        pace(lanes * unit.datapathBytes / unit.bytes),
        isFilterConstant(isFilterConstant) {}

  /// What Winograd's algorithm must beat.
  double budget() const;
  double costOf(const Algorithms &axes) const;
  /// The tiles that cost least, if that is under `least`, which it then
  /// becomes.
  std::optional<Algorithms> choose(double &least) const;

  TypicalSize typical;
  Shape output;
  Ints taps, strides;
  int64_t groups, channels, features, lanes;
  /// The lanes of one cycle, by which the time of all else is counted.
  int64_t pace;
  bool isFilterConstant;
};
} // namespace

/// While a weight comes from main memory, a core does this many multiply-adds
/// for each lane of its datapath.
static constexpr double weightTime = 1.6;

double CostModel::budget() const {
  double pixels = typical(output.dropBack().numElements());
  double direct = std::max(pixels, weightTime * pace) * groups *
                  llvm::product_of(taps) * channels *
                  llvm::alignTo(features, lanes);
  // What is hardly faster, or takes no time anyway, is not worth the rounding.
  constexpr double leastGain = 1.1, fixedCost = 1 << 19;
  return direct / leastGain - fixedCost;
}

double CostModel::costOf(const Algorithms &axes) const {
  double tiles = typical(tilesOf(output, axes).numElements());
  // A short sum spends some steps on beginning and ending.
  double weights = (channels + 4.0) * llvm::alignTo(features, lanes);
  // Larger weights also cost room, so that of two close choices the smaller
  // wins.
  double perWeight = isFilterConstant
                         ? std::max(tiles, weightTime * pace) + pace / 4.0
                         : tiles + 4.0 * pace;
  double transforms =
      1.25 * pace * tiles *
      (llvm::alignTo(channels, lanes) + llvm::alignTo(features, lanes));
  return groups * pointsOf(axes) * (weights * perWeight + transforms);
}

std::optional<Algorithms> CostModel::choose(double &least) const {
  auto tilesAlong = [&](int64_t axis) {
    int64_t longest = divideCeilSigned(taps[axis], strides[axis]);
    return axisRange(
        1, longest == 1 ? 2 : std::max<int64_t>(mostPoints - longest + 2, 1));
  };
  std::optional<Algorithms> best;
  for (int64_t down : tilesAlong(0))
    for (int64_t across : tilesAlong(1)) {
      Algorithms axes{
          {{down, taps[0], strides[0]}, {across, taps[1], strides[1]}}};
      // A transform must keep a whole row of a patch in registers.
      if (double cost = costOf(axes);
          cost < least &&
          std::max(axes[0].points(), axes[1].points()) < 2 * mostPoints) {
        least = cost;
        best = axes;
      }
    }
  return best;
}

static bool isCandidate(const Convolution &conv) {
  return conv.output.rank() == 4 && conv.dilations == Ints{1, 1} &&
         llvm::product_of(conv.window.sizes) > 1 &&
         *llvm::max_element(conv.window.strides) <= 4;
}

/// Makes an equal convolution of stride 1, whose input has the pixels that one
/// stride covers as channels.
static void removeStrides(Convolution &conv, Tensor &filter,
                          ArrayRef<int64_t> taps) {
  Shape blocks{conv.output[0]};
  for (int64_t axis : {1, 0}) {
    int64_t stride = conv.window.strides[axis];
    Dim count = conv.output[axis + 1] + taps[axis] - 1,
        low = conv.window.low[axis];
    conv.input =
        splitAxis(cropOrPad(conv.input, axis + 1, low,
                            count * stride - low - conv.input.dim(axis + 1)),
                  axis + 1, {count, stride});
    filter = splitAxis(
        cropOrPad(filter, axis, 0, taps[axis] * stride - filter.dim(axis)),
        axis, {taps[axis], stride});
  }
  conv.input = mergeAxes(swapAxes(conv.input, 2, 3), 3, 3);
  filter = mergeAxes(swapAxes(filter, 1, 2), 2, 3);
  conv.window = {Ints(taps), {1, 1}, {0, 0}, {0, 0}};
}

std::optional<Tensor> cpu::convolveByWinograd(Convolution conv, Tensor filter,
                                              bool isFilterConstant,
                                              const VectorUnit &unit) {
  if (!isCandidate(conv))
    return std::nullopt;
  CostModel model(conv, isFilterConstant, unit);
  double least = model.budget();
  std::optional<Algorithms> axes = model.choose(least);

  // With few channels, a product should sum over the phases too. That takes a
  // copy of the input.
  if (int64_t phases = llvm::product_of(model.strides);
      phases > 1 && conv.groups == 1) {
    for (auto [taps, stride] : llvm::zip_equal(model.taps, model.strides))
      taps = divideCeilSigned(taps, std::exchange(stride, 1));
    model.channels *= phases;
    least -= 2.0 * model.pace * conv.typical(conv.input.shape().numElements());
    if (std::optional<Algorithms> better = model.choose(least)) {
      axes = better;
      removeStrides(conv, filter, model.taps);
    }
  }
  if (!axes)
    return std::nullopt;

  int64_t points = pointsOf(*axes);
  Shape tiles = tilesOf(conv.output, *axes);
  Tensor weights = split(expandDims(mergeAxes(filter, 2, 2), 0), *axes,
                         &Algorithm::filter, {1, 1, 1});
  weights =
      reshape(weights, {points, conv.channels(), conv.groups, conv.features()});
  weights = mergeAxes(swapAxes(weights, 1, 2), 0, 2);

  // The products of all points and groups are one grouped convolution.
  Tensor patches =
      split(conv.input, *axes, &Algorithm::input, tiles, conv.window.low);
  Ints ones{1, 1};
  Shape zeros{0, 0};
  Tensor products = create<PackedConvOp>(
      {filter.element(), tiles | Shape{points * conv.output.back()}},
      TensorScope::unwrap(mergeAxes(patches, 3, 2)),
      TensorScope::unwrap(pack(weights, tiles.numElements(), unit)), ones, ones,
      ones, zeros, zeros);
  return join(splitAxis(products, 3, {points, conv.output.back()}), *axes,
              &Algorithm::results, conv.output);
}

// The sum over tiles is cut into chunks, each of which stays in the cache.
std::optional<Tensor> cpu::filterGradientByWinograd(const Convolution &conv,
                                                    Tensor cotangent,
                                                    const VectorUnit &unit) {
  if (!isCandidate(conv) || conv.groups > 1 || !conv.output.isFixed())
    return std::nullopt;
  int64_t channels = conv.channels(), features = conv.features();
  CostModel model(conv, /*isFilterConstant=*/false, unit);
  double least = model.budget();
  std::optional<Algorithms> axes = model.choose(least);
  if (!axes)
    return std::nullopt;

  int64_t points = pointsOf(*axes);
  Shape tiles = tilesOf(conv.output, *axes);
  // Each chunk leaves a whole gradient, which must be smaller than its inputs.
  int64_t wanted =
      std::clamp<int64_t>(2 * std::min(channels, features), 64, 512);
  Dim depth = largestBlock(tiles, wanted).numElements(),
      chunks = floorDiv(tiles.numElements(), depth);
  if (4 * depth.value() < wanted && chunks != 1)
    return std::nullopt;
  auto byPoint = [&](Tensor patches) {
    return swapAxes(reshape(patches, {chunks, depth, points, patches.dim(-1)}),
                    1, 2);
  };
  Tensor patches =
      split(conv.input, *axes, &Algorithm::input, tiles, conv.window.low);
  // Otherwise it would equal the forward pass's, which would have to be kept.
  TensorScope::unwrap(patches).getDefiningOp<SplitTilesOp>().setRepeated(true);
  Tensor lhs = byPoint(patches),
         rhs = mergeAxes(
             byPoint(split(cotangent, *axes, &Algorithm::results, tiles)), 0,
             2);

  Ints transposed{0, 1, 3, 2};
  Tensor parts = create<StridedMatMulOp>(
      {lhs.element(), {chunks * points, channels, features}},
      TensorScope::unwrap(lhs), TensorScope::unwrap(pack(rhs, channels, unit)),
      lhs.shape().pick(transposed), lhs.shape().strides().pick(transposed), 2,
      1);
  parts = reshape(parts, {chunks, 1, 1, points, channels * features});
  return join(chunks == 1 ? parts : reduce(Reduction::Sum, parts, 0), *axes,
              &Algorithm::filter,
              Shape{1} | Shape::of(conv.window.sizes) |
                  Shape{channels * features});
}
