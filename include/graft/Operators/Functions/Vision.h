//===- Vision.h - Images, regions and boxes -------------------------------===//
//
// Images are `[batch, channels, height, width]`.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_VISION_H
#define GRAFT_OPERATORS_FUNCTIONS_VISION_H

#include "graft/Operators/Tensor.h"

namespace graft {

//===----------------------------------------------------------------------===//
// Resampling
//===----------------------------------------------------------------------===//

/// Repeats each pixel.
Tensor enlarge(Tensor images, Dim down, Dim across);

/// Bilinear interpolation at each pair of `rows` and `columns`, two vectors of
/// positions. One beyond the edge sees the edge.
Tensor resample(Tensor images, Tensor rows, Tensor columns);

/// Averages along `axis` over `count` spans that cover it, and may overlap.
Tensor averageAdaptively(Tensor x, int64_t axis, Dim count);

/// What a sample sees beyond the edge.
enum class Outside : uint8_t { Zeros, Edge };

/// Linear interpolation in `pixels[batch, space..., channels]`. `owners` and
/// the coordinates on each axis of space broadcast together, and the channels
/// follow their axes.
Tensor interpolateAt(Tensor pixels, Tensor owners, ArrayRef<Tensor> coordinates,
                     Outside outside);

/// Bilinear interpolation at points, whose three coordinates broadcast
/// together. Beyond the edge are zeros. The channels are the result's last
/// axis.
Tensor samplePoints(Tensor images, Tensor image, Tensor y, Tensor x);

//===----------------------------------------------------------------------===//
// Regions of interest
//===----------------------------------------------------------------------===//

// Each region is a grid of bins in the image that `owners` names for it.
// Results are `[regions, channels, rows, columns]`.

/// Sums the pixels with the weights `down[regions, rows, height]` times
/// `across[regions, columns, width]`.
Tensor weighRegions(Tensor images, Tensor owners, Tensor down, Tensor across);

/// One axis of each region, in pixels.
struct Span {
  Tensor start;
  Tensor length;
  int64_t bins;
};

/// `[regions, bins, size]`: whether a pixel lies in a bin. Its edges are
/// rounded outwards, and then moved by `shift`.
Tensor binMasks(const Span &span, Operand shift, Dim size);

/// RoIPool: the maximum of each bin. `regions[count, 5]` has each one's image
/// and corners, which are scaled and rounded to pixels.
Tensor poolRegions(Tensor images, Tensor regions, double scale,
                   ArrayRef<int64_t> bins);

/// RoIAlign: averages `samples` points along each axis of each bin. For 0, as
/// many as the bin has pixels. `spans` is down, then across.
Tensor alignRegions(Tensor images, Tensor owners, ArrayRef<Span> spans,
                    int64_t samples);

//===----------------------------------------------------------------------===//
// Boxes
//===----------------------------------------------------------------------===//

/// Boxes as their low and high corners, each with x and y along its last axis.
struct Boxes {
  /// From `[..., 4]`: left, top, right and bottom.
  static Boxes ofCorners(Tensor corners);
  /// From `[..., 4]`: the centre, the width and the height.
  static Boxes ofCentres(Tensor centres);
  static Boxes around(Tensor centre, Tensor size) {
    return {centre - size / 2, centre + size / 2};
  }

  Tensor centre() const { return (low + high) / 2; }
  Tensor size() const { return high - low; }
  /// 0 for a box that is turned inside out.
  Tensor area() const;
  Tensor asCorners() const { return concat({low, high}, -1); }
  Tensor asCentres() const { return concat({centre(), size()}, -1); }

  /// Moved and scaled by `offsets[..., 4]`: the centre in units of the size,
  /// and the size by logarithms.
  Boxes decode(Tensor offsets) const;
  /// The offsets that `decode` would turn into `target`.
  Tensor encode(const Boxes &target) const;

  Tensor low;
  Tensor high;
};

/// The area that two boxes share. They broadcast.
Tensor sharedArea(const Boxes &lhs, const Boxes &rhs);

/// The intersection's area over the union's, or 0. The boxes broadcast.
Tensor intersectionOverUnion(const Boxes &lhs, const Boxes &rhs);

/// Non-maximum suppression of the first `counts[batch]` of `boxes[batch, n]`,
/// which are in order from the best. Gives `[batch, most]`: the positions of
/// those that no kept box of their class overlaps by more than `limit`, then
/// -1. `enough` can lower `most` at run time.
Tensor suppressOverlaps(const Boxes &boxes, std::optional<Tensor> classes,
                        Tensor counts, Operand limit, Dim most,
                        std::optional<Tensor> enough = std::nullopt);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_VISION_H
