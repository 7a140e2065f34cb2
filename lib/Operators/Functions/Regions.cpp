//===- Regions.cpp - Pooling regions of interest --------------------------===//
//
// A bin's size depends on data. So a loop takes one region at a time, and goes
// over its whole image with weights or masks, first along one axis and then
// along the other.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

#include <cmath>

using namespace graft;

/// `pool` takes `[height, width, channels]` and one region's two tables, and
/// gives `[rows, columns, channels]`.
static Tensor eachRegion(Tensor images, Tensor owners, Tensor down,
                         Tensor across,
                         function_ref<Tensor(Tensor, Tensor, Tensor)> pool) {
  Tensor pixels = moveAxis(widen(images), 1, -1);
  auto step = [&](ArrayRef<Tensor>, ArrayRef<Tensor> region) {
    Tensor image =
        pixels.dim(0) == 1 ? squeeze(pixels, 0) : gather(pixels, region[0], 0);
    return ScanResult{{}, {pool(image, region[1], region[2])}};
  };
  Tensor pooled =
      scan({}, {owners, down, across}, /*reverse=*/false, step).outputs[0];
  return moveAxis(cast(pooled, images.element()), -1, 1);
}

Tensor graft::weighRegions(Tensor images, Tensor owners, Tensor down,
                           Tensor across) {
  return eachRegion(images, owners, down, across,
                    [](Tensor image, Tensor rows, Tensor columns) {
                      return einsum("ph,hwc,qw->pqc", {rows, image, columns});
                    });
}

/// Along `axis`, the maximum under each row of `masks`.
static Tensor maximumUnder(Tensor x, int64_t axis, Tensor masks) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + axis, masks.dim(0));
  Tensor seen = where(broadcastAlong(masks, shape, {axis, axis + 1}),
                      expandDims(x, axis), -HUGE_VAL);
  return squeeze(firstMaximum(seen, axis + 1), axis + 1);
}

Tensor graft::binMasks(const Span &span, Operand shift, Dim size) {
  ElementType element = span.start.element();
  Tensor bin = cast(iota(span.bins), element),
         start = expandDims(span.start, 1),
         length = expandDims(span.length, 1) / span.bins;
  Tensor first = floor(bin * length + start) + shift,
         end = ceil((bin + 1) * length + start) + shift;
  Tensor pixel = cast(iota(size), element);
  return (pixel >= expandDims(first, 2)) & (pixel < expandDims(end, 2));
}

// An empty bin gives 0, and the first of equal pixels gets the gradient.
Tensor graft::poolRegions(Tensor images, Tensor regions, double scale,
                          ArrayRef<int64_t> bins) {
  Tensors fields = unstack(widen(stopGradient(conform(regions, 1, 5))), 1),
          masks;
  for (int64_t axis : {0, 1}) {
    Tensor low = roundHalfAway(fields[2 - axis] * scale),
           high = roundHalfAway(fields[4 - axis] * scale);
    masks.push_back(
        binMasks({full(low.spec(), 0), maximum(high - low + 1, 1), bins[axis]},
                 expandDims(low, 1), images.dim(2 + axis)));
  }
  return eachRegion(images, fields[0], masks[0], masks[1],
                    [](Tensor image, Tensor rows, Tensor columns) {
                      Tensor maxima = maximumUnder(
                          maximumUnder(image, 1, columns), 0, rows);
                      return where(equal(maxima, -HUGE_VAL), 0, maxima);
                    });
}

namespace {
/// Evenly spaced points in each bin along one axis, `[regions, bins, ...]`.
struct Samples {
  Samples(const Span &span, int64_t fixedCount, Dim size)
      : size(size), binLength(perRegion(span.length) / Dim(span.bins)),
        binStart(perRegion(span.start) +
                 cast(reshape(iota(span.bins), {span.bins, 1, 1}),
                      span.start.element()) *
                     binLength),
        count(fixedCount > 0 ? sizeAs(fixedCount, binLength.element())
                             : maximum(ceil(binLength), 1)) {}

  static Tensor perRegion(Tensor x) { return reshape(x, {x.dim(0), 1, 1, 1}); }

  Tensor numbers(Dim limit) const { return cast(iota(limit), count.element()); }

  Tensor position(Tensor number) const {
    return binStart + (number + 0.5) * binLength / count;
  }

  /// A point within one pixel of the image sees its edge, and others nothing.
  Tensor weight(Tensor position) const {
    return where((position >= -1) & (position <= size), 1 / count, 0);
  }

  /// `[regions, bins, size]`: what all of a bin's points take from each pixel.
  /// Points are more than half a pixel apart, so few reach any one.
  Tensor weightsOfPixels() const {
    constexpr int mostNear = 6;
    Tensor pixel = expandDims(numbers(size), 1);
    Tensor before = floor((pixel - 1 - binStart) * count / binLength - 0.5);
    Tensor number =
        where(before > 0, minimum(before, count - 1), 0) + numbers(mostNear);
    Tensor at = position(number);
    Tensor nearness = maximum(1 - abs(clamp(at, 0, size - 1) - pixel), 0);
    return reduceAway(Reduction::Sum,
                      where(number < count, nearness * weight(at), 0), -1);
  }

  Dim size;
  Tensor binLength;
  Tensor binStart;
  Tensor count;
};
} // namespace

Tensor graft::alignRegions(Tensor images, Tensor owners, ArrayRef<Span> spans,
                           int64_t samples) {
  const Span &down = spans[0], &across = spans[1];
  Samples rows(down, samples, images.dim(2)),
      columns(across, samples, images.dim(3));
  if (samples == 0)
    return weighRegions(images, owners, rows.weightsOfPixels(),
                        columns.weightsOfPixels());

  // `[regions, rows, columns, points down, points across]`.
  Dim regions = owners.dim(0);
  Tensor y = reshape(rows.position(rows.numbers(samples)),
                     {regions, down.bins, 1, samples, 1}),
         x = reshape(columns.position(columns.numbers(samples)),
                     {regions, 1, across.bins, 1, samples});
  Tensor values =
      samplePoints(widen(images), reshape(owners, {regions, 1, 1, 1, 1}),
                   clamp(y, 0, rows.size - 1), clamp(x, 0, columns.size - 1));
  Tensor weights = expandDims(rows.weight(y) * columns.weight(x), -1);
  return moveAxis(cast(reduceAway(Reduction::Sum, values * weights, {3, 4}),
                       images.element()),
                  -1, 1);
}
