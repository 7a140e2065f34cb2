//===- Shapes.cpp - Rearranging tensors -----------------------------------===//

#include "graft/Operators/Functions.h"

using namespace graft;

Ints graft::resolveAxes(Tensor x, ArrayRef<int64_t> axes) {
  Ints resolved;
  for (int64_t axis : axes) {
    require(!llvm::is_contained(resolved, x.axis(axis)),
            "no axis may repeat, but got {0}", spell(axes));
    resolved.push_back(x.axis(axis));
  }
  return resolved;
}

Shape graft::completeSizes(const PartialShape &sizes, Dim count) {
  require(llvm::count(sizes, std::nullopt) <= 1,
          "only one size can be inferred, but {0} are left open",
          llvm::count(sizes, std::nullopt));
  Dim known = 1;
  for (std::optional<Dim> size : sizes)
    known = known * size.value_or(1);
  Shape shape;
  for (std::optional<Dim> size : sizes) {
    require(size || known != 0, "no size can be inferred beside a size of 0");
    shape.push_back(size ? *size : floorDiv(count, known));
  }
  return shape;
}

Tensor graft::coordinate(const Shape &shape, int64_t axis) {
  return broadcastAlong(iota(shape[axis]), shape, axis);
}

Tensor graft::flatten(Tensor x) {
  return reshape(x, {x.shape().numElements()});
}

Tensor graft::expandDims(Tensor x, int64_t axis) {
  int64_t rank = x.rank() + 1;
  require(
      axis >= -rank && axis < rank,
      "the new axis must be in [{0}, {1}) for a tensor of type {2}, but got "
      "{3}",
      -rank, rank, x.spec(), axis);
  Shape shape = x.shape();
  shape.insert(shape.begin() + (axis < 0 ? axis + rank : axis), 1);
  return reshape(x, shape);
}

Tensor graft::squeeze(Tensor x, ArrayRef<int64_t> axes) {
  for (int64_t axis : axes)
    require(assumeEqual(x.dim(axis), 1),
            "axis {0} of {1} cannot be dropped, since its size is not 1", axis,
            x.spec());
  return reshape(x, x.shape().pick(otherAxes(resolveAxes(x, axes), x.rank())));
}

Tensor graft::splitAxis(Tensor x, int64_t axis, const Shape &sizes) {
  axis = x.axis(axis);
  require(assumeEqual(x.dim(axis), sizes.numElements()),
          "axis {0} of {1} cannot be split into {2}", axis, x.spec(), sizes);
  return reshape(x,
                 x.shape().slice(0, axis) | sizes | x.shape().from(axis + 1));
}

Tensor graft::mergeAxes(Tensor x, int64_t first, int64_t count) {
  Shape shape = x.shape();
  return reshape(x, shape.slice(0, first) |
                        Shape{shape.slice(first, first + count).numElements()} |
                        shape.from(first + count));
}

Tensor graft::moveAxis(Tensor x, int64_t from, int64_t to) {
  return transpose(x, moveAxis(x.rank(), x.axis(from), x.axis(to)));
}

Tensor graft::swapAxes(Tensor x, int64_t first, int64_t second) {
  Ints order = allAxes(x);
  std::swap(order[x.axis(first)], order[x.axis(second)]);
  return transpose(x, order);
}

Tensor graft::reduceAway(Reduction reduction, Tensor x,
                         ArrayRef<int64_t> axes) {
  return squeeze(reduce(reduction, x, axes), axes);
}

Tensor graft::sliceAt(Tensor x, int64_t axis, Dim index) {
  return squeeze(slice(x, axis, index, 1), axis);
}

Tensors graft::splitEvenly(Tensor x, int64_t axis, int64_t count) {
  Dim size = floorDiv(x.dim(axis), count);
  require(assumeEqual(size * count, x.dim(axis)),
          "axis {0} of {1} does not divide into {2} equal parts", axis,
          x.spec(), count);
  Tensors parts;
  for (int64_t part = 0; part < count; ++part)
    parts.push_back(slice(x, axis, size * part, size));
  return parts;
}

Tensor graft::stack(ArrayRef<Tensor> inputs, int64_t axis) {
  return concat(
      llvm::map_to_vector(
          inputs, [&](Tensor input) { return expandDims(input, axis); }),
      axis);
}

Tensors graft::unstack(Tensor x, int64_t axis) {
  Tensors parts;
  for (int64_t index = 0; index < fixedSize(x.dim(axis)); ++index)
    parts.push_back(sliceAt(x, axis, index));
  return parts;
}

Tensor graft::reverse(Tensor x, int64_t axis) {
  return slice(x, axis, positivePart(x.dim(axis) - 1), x.dim(axis), -1);
}

Tensor graft::roll(Tensor x, int64_t axis, int64_t shift) {
  Dim size = x.dim(axis);
  if (size == 0)
    return x;
  int64_t distance = std::abs(shift);
  Dim rest =
      smallerOf(positivePart(distance - floorDiv(distance, size) * size), size);
  Dim moved = shift < 0 ? size - rest : rest;
  return conform(concat({slice(x, axis, size - moved, moved),
                         slice(x, axis, 0, size - moved)},
                        axis),
                 x.shape());
}

/// Repeats `x` along a new axis at `position`, which is then merged into
/// `axis`.
static Tensor repeatAround(Tensor x, int64_t axis, int64_t position,
                           Dim count) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + position, count);
  return mergeAxes(broadcastAlong(x, shape, otherAxes(position, shape.rank())),
                   axis, 2);
}

Tensor graft::tile(Tensor x, int64_t axis, Dim count) {
  return repeatAround(x, x.axis(axis), x.axis(axis), count);
}

Tensor graft::repeatEach(Tensor x, int64_t axis, Dim count) {
  return repeatAround(x, x.axis(axis), x.axis(axis) + 1, count);
}

Tensor graft::depthToSpace(Tensor x, int64_t size) {
  Tensor blocks =
      splitAxis(x, 1, {size, size, floorDiv(x.dim(1), Dim(size) * size)});
  return mergeAxes(mergeAxes(transpose(blocks, {0, 3, 4, 1, 5, 2}), 4, 2), 2,
                   2);
}

Tensor graft::spaceToDepth(Tensor x, int64_t size) {
  for (int64_t axis : {3, 2})
    x = splitAxis(x, axis, {floorDiv(x.dim(axis), size), size});
  return mergeAxes(transpose(x, {0, 3, 5, 1, 2, 4}), 1, 3);
}

Tensor graft::frames(Tensor x, int64_t axis, int64_t size, int64_t stride,
                     int64_t dilation) {
  Dim span = Dim(size - 1) * dilation + 1,
      count = positivePart(floorDiv(x.dim(axis) - span, stride) + 1);
  if (count == 0)
    x = cropOrPad(x, axis, 0, 1);
  return gather(
      x, expandDims(iota(count), 1) * Dim(stride) + iota(size) * Dim(dilation),
      axis);
}

/// For borders that are wider than the data, and so fold more than once.
static Tensor extendFar(Tensor x, int64_t axis, int64_t low, int64_t high,
                        bool repeatsEdge) {
  Dim size = x.dim(axis),
      period = largerOf(2 * size - (repeatsEdge ? 0 : 2), 1);
  Tensor phase = flooredRemainder(iota(low + size + high) - low,
                                  sizeAs(period, ElementType::I64));
  return gather(x, where(phase < size, phase, (period - repeatsEdge) - phase),
                axis);
}

static Tensor extendAxis(Tensor x, int64_t axis, int64_t low, int64_t high,
                         Border border) {
  Dim size = x.dim(axis);
  if (border == Border::Circular)
    return gather(x,
                  flooredRemainder(iota(low + size + high) - Dim(low),
                                   sizeAs(size, ElementType::I64)),
                  axis);
  if (border == Border::Reflect || border == Border::Symmetric) {
    int64_t skipped = border == Border::Reflect;
    if (provablyLess(size, std::max(low, high) + skipped))
      return extendFar(x, axis, low, high, skipped == 0);
    return concat({reverse(slice(x, axis, skipped, low), axis), x,
                   reverse(slice(x, axis, size - skipped - high, high), axis)},
                  axis);
  }
  auto side = [&](Dim edge, int64_t width) {
    Tensor value = border == Border::Edge
                       ? slice(x, axis, edge, 1)
                       : reduce(border == Border::Maximum ? Reduction::Max
                                                          : Reduction::Min,
                                x, axis);
    Shape shape = x.shape();
    shape[x.axis(axis)] = width;
    return broadcastTo(value, shape);
  };
  return concat({side(0, low), x, side(size - 1, high)}, axis);
}

Tensor graft::extend(Tensor x, ArrayRef<int64_t> low, ArrayRef<int64_t> high,
                     Border border, double value) {
  if (border == Border::Constant)
    return pad(x, Shape::of(low), Shape::of(high), value);
  for (int64_t axis : allAxes(x))
    if (low[axis] > 0 || high[axis] > 0)
      x = extendAxis(x, axis, low[axis], high[axis], border);
  return x;
}

Range::Range(Dim size, std::optional<Dim> begin, std::optional<Dim> end,
             int64_t step)
    : step(step) {
  require(step != 0, "a slice's step must not be 0");
  // Backwards, a slice is a forward one of the reversed axis.
  auto distance = [&](Dim index) {
    // A named size is never negative.
    bool isFromEnd = provablyLess(index, 0) == (step > 0);
    index = step > 0 ? index : -1 - index;
    // People write a huge end for "all", and it must not overflow.
    if (provablyAtMost(TensorSpec::maxBytes, index))
      return size;
    return isFromEnd ? positivePart(size + index) : smallerOf(index, size);
  };
  Dim first = begin ? distance(*begin) : 0, last = end ? distance(*end) : size;
  count = ceilDiv(positivePart(last - first), std::abs(step));
  start = step > 0 ? first : positivePart(size - 1 - first);
}

Tensor graft::replaceSlice(Tensor x, ArrayRef<Range> ranges, Tensor part) {
  auto place = [&](Tensor spread) {
    Shape low(x.rank(), 0), high = low;
    for (auto [axis, range] : llvm::enumerate(ranges)) {
      low[axis] = range.start;
      if (range.step < 0) {
        spread = reverse(spread, axis);
        low[axis] = low[axis] + positivePart(range.count - 1) * range.step;
      }
      spread = dilate(spread, axis, std::abs(range.step));
      high[axis] = x.dim(axis) - low[axis] - spread.dim(axis);
    }
    return pad(spread, low, high);
  };
  return where(place(full({ElementType::Bool, part.shape()}, 1)), place(part),
               x);
}
