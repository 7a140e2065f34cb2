//===- Shapes.h - Rearranging tensors -------------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_SHAPES_H
#define GRAFT_OPERATORS_FUNCTIONS_SHAPES_H

#include "graft/Operators/Tensor.h"
#include "graft/Support/PartialSpec.h"

namespace graft {

/// Resolves axes that may count from the end, and refuses one that repeats.
Ints resolveAxes(Tensor x, ArrayRef<int64_t> axes);

inline Ints allAxes(Tensor x) { return axisRange(0, x.rank()); }

/// Replaces the one unknown size, if there is any, by what makes `count`
/// elements.
Shape completeSizes(const PartialShape &sizes, Dim count);

/// Each element's position along `axis`, as i64.
Tensor coordinate(const Shape &shape, int64_t axis);

Tensor flatten(Tensor x);

/// `axis` is the new axis, of size 1, and counts from the end of the result.
Tensor expandDims(Tensor x, int64_t axis);

/// Drops `axes`, which must have size 1.
Tensor squeeze(Tensor x, ArrayRef<int64_t> axes);

/// Puts `sizes` in the place of `axis`.
Tensor splitAxis(Tensor x, int64_t axis, const Shape &sizes);

/// Makes one axis of `count` neighbours.
Tensor mergeAxes(Tensor x, int64_t first, int64_t count);

Tensor moveAxis(Tensor x, int64_t from, int64_t to);
Tensor swapAxes(Tensor x, int64_t first, int64_t second);
inline Tensor swapLastAxes(Tensor x) { return swapAxes(x, -1, -2); }

/// The reduced axes disappear.
Tensor reduceAway(Reduction reduction, Tensor x, ArrayRef<int64_t> axes);

/// The slice at `index`, without the axis.
Tensor sliceAt(Tensor x, int64_t axis, Dim index);

/// `count` parts of equal size.
Tensors splitEvenly(Tensor x, int64_t axis, int64_t count);

/// `axis` is the new axis.
Tensor stack(ArrayRef<Tensor> inputs, int64_t axis);

/// The slices along `axis`, without it.
Tensors unstack(Tensor x, int64_t axis);

Tensor reverse(Tensor x, int64_t axis);

/// Moves elements towards the end, from where they come round to the start.
Tensor roll(Tensor x, int64_t axis, int64_t shift);

/// `ab` becomes `abab`.
Tensor tile(Tensor x, int64_t axis, Dim count);

/// `ab` becomes `aabb`.
Tensor repeatEach(Tensor x, int64_t axis, Dim count);

/// Between `[batch, size * size * channels, height, width]` and `[batch,
/// channels, size * height, size * width]`. Within a block the channel varies
/// fastest.
Tensor depthToSpace(Tensor x, int64_t size);
Tensor spaceToDepth(Tensor x, int64_t size);

/// In the place of `axis`, one for the positions of a window and one for its
/// taps.
Tensor frames(Tensor x, int64_t axis, int64_t size, int64_t stride,
              int64_t dilation = 1);

/// Before `abc` these see a value, `aa`, `cb`, `ba`, `bc`, and an extreme.
enum class Border : uint8_t {
  Constant,
  Edge,
  Reflect,
  Symmetric,
  Circular,
  Maximum,
  Minimum
};

/// Pads each axis.
Tensor extend(Tensor x, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
              Border border, double value = 0);

/// The positions that one of Python's slices takes.
struct Range {
  Range(Dim size, std::optional<Dim> begin, std::optional<Dim> end,
        int64_t step = 1);

  Dim start;
  Dim count;
  int64_t step;
};

inline Tensor slice(Tensor x, int64_t axis, const Range &range) {
  return slice(x, axis, range.start, range.count, range.step);
}

/// `x`, with `part` in the place of the slice that `ranges` take from its first
/// axes.
Tensor replaceSlice(Tensor x, ArrayRef<Range> ranges, Tensor part);

} // namespace graft

#endif // GRAFT_OPERATORS_FUNCTIONS_SHAPES_H
