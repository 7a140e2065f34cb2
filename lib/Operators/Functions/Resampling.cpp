//===- Resampling.cpp - Reading images between pixels ---------------------===//
//
// The channels go last, where a pixel is a run of vectors. Beside a convolution
// the transposes cancel.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

using namespace graft;

static Tensor channelsLast(Tensor images) {
  require(images.rank() == 4,
          "expected a batch of images, of rank 4, but got {0}", images.spec());
  return moveAxis(images, 1, -1);
}

Tensor graft::enlarge(Tensor images, Dim down, Dim across) {
  Tensor pixels = channelsLast(images);
  Dim batch = pixels.dim(0), height = pixels.dim(1), width = pixels.dim(2),
      channels = pixels.dim(3);
  Tensor blocks = broadcastAlong(
      pixels, {batch, height, down, width, across, channels}, {0, 1, 3, 5});
  return moveAxis(
      reshape(blocks, {batch, height * down, width * across, channels}), -1, 1);
}

static Tensor interpolate(Tensor x, int64_t axis, Tensor positions) {
  Tensor before = floor(positions), low = gather(x, before, axis);
  Tensor share = alongAxis(cast(positions - before, x.element()), low, axis);
  return low * (1 - share) + gather(x, before + 1, axis) * share;
}

Tensor graft::resample(Tensor images, Tensor rows, Tensor columns) {
  Tensor pixels = widen(channelsLast(images));
  return moveAxis(cast(interpolate(interpolate(pixels, 2, columns), 1, rows),
                       images.element()),
                  -1, 1);
}

Tensor graft::averageAdaptively(Tensor x, int64_t axis, Dim count) {
  if (count == 1)
    return mean(x, axis);
  axis = x.axis(axis);
  Dim size = x.dim(axis);
  Tensor span = expandDims(iota(count), 1), first = span * size / count,
         end = (span * size + (size + count - 1)) / count;
  Tensor positions = first + iota(ceilDiv(size, count) + 1);
  Tensor taken = gather(widen(x), positions, axis);
  auto spread = [&](Tensor table, const Shape &shape) {
    return broadcastAlong(table, shape, {axis, axis + 1});
  };
  Tensor sums =
      reduce(Reduction::Sum,
             where(spread(positions < end, taken.shape()), taken, 0), axis + 1);
  Tensor means = sums / spread(cast(end - first, sums.element()), sums.shape());
  return cast(squeeze(means, axis + 1), x.element());
}

Tensor graft::samplePoints(Tensor images, Tensor image, Tensor y, Tensor x) {
  Tensor pixels = widen(channelsLast(images));
  Shape grid = pixels.shape().dropBack();
  y = widen(y);
  x = widen(x);
  std::optional<Tensor> sum;
  for (int down : {0, 1})
    for (int across : {0, 1}) {
      Tensor row = floor(y) + down, column = floor(x) + across;
      Tensor weight = (down ? y - floor(y) : row + 1 - y) *
                      (across ? x - floor(x) : column + 1 - x);
      Tensor isInside =
          (row >= 0) & (row < grid[1]) & (column >= 0) & (column < grid[2]);
      Tensor term = gather(mergeAxes(pixels, 0, 3),
                           ravel({image, row, column}, grid), 0) *
                    expandDims(where(isInside, weight, 0), -1);
      sum = sum ? *sum + term : term;
    }
  return cast(*sum, images.element());
}
