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

Tensor graft::interpolateAt(Tensor pixels, Tensor owners,
                            ArrayRef<Tensor> coordinates, Outside outside) {
  Shape grid = pixels.shape().dropBack();
  Tensor rows = mergeAxes(pixels, 0, grid.rank());
  std::optional<Tensor> sum;
  // A bit for each axis says which of the two neighbours a corner is.
  for (unsigned corner = 0; corner < 1U << coordinates.size(); ++corner) {
    Tensors indices{owners};
    Tensor weight = scalar(1, pixels.element());
    for (auto [axis, position] : llvm::enumerate(coordinates)) {
      bool isAfter = (corner >> axis & 1) != 0;
      Tensor before = floor(position),
             index = indices.emplace_back(isAfter ? before + 1 : before);
      Tensor share = isAfter ? position - before : before + 1 - position;
      weight = weight *
               (outside == Outside::Edge
                    ? share
                    : where((index >= 0) & (index < grid[axis + 1]), share, 0));
    }
    Tensor term =
        gather(rows, ravel(indices, grid), 0) * expandDims(weight, -1);
    sum = sum ? *sum + term : term;
  }
  return *sum;
}

Tensor graft::samplePoints(Tensor images, Tensor image, Tensor y, Tensor x) {
  return cast(interpolateAt(widen(channelsLast(images)), image,
                            {widen(y), widen(x)}, Outside::Zeros),
              images.element());
}
