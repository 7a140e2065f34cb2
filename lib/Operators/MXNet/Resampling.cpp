//===- Resampling.cpp - MXNet's resizing and warping of images ------------===//
//
// A grid is `[batch, 2, height, width]`: an x and a y for each pixel, from -1
// at the first pixel of the source to 1 at the last.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

static Tensor sampleGrid(Tensor data, Tensor grid) {
  requireFloat(data);
  requireRank(data, 4);
  requireRank(grid, 4, "grid");
  grid = widen(
      withShape(grid, Shape{data.dim(0), 2} | grid.shape().from(2), "grid"));
  Tensor x = (sliceAt(grid, 1, 0) + 1) * (data.dim(3) - 1) / 2,
         y = (sliceAt(grid, 1, 1) + 1) * (data.dim(2) - 1) / 2;
  return moveAxis(samplePoints(data, coordinate(x.shape(), 0), y, x), -1, 1);
}

/// The grid of the pixels at `x` and `y` in an image of the sizes `space`.
static Tensors normalized(Tensor x, Tensor y, const Shape &space) {
  return {2 * x / (space[1] - 1) - 1, 2 * y / (space[0] - 1) - 1};
}

static Tensor affineGrid(Tensor matrices, const Ints &sizes) {
  require(!llvm::is_contained(sizes, 0), "'target_shape' must be given");
  Shape space = Shape::of(sizes);
  ElementType element = matrices.element();
  Tensors plane = normalized(cast(coordinate(space, 1), element),
                             cast(coordinate(space, 0), element), space);
  plane.push_back(full({element, space}, 1));
  return tensorDot(splitAxis(matrices, 1, {2, 3}), stack(plane, 0), 2, 0);
}

namespace {
struct BilinearResize {
  enum class Mode : uint8_t {
    Size,
    Like,
    OddScale,
    EvenDown,
    EvenUp,
    OddDown,
    OddUp
  };

  std::array<int64_t, 2> sizes{1, 1};
  std::array<std::optional<double>, 2> scales;
  Mode mode = Mode::Size;
  bool alignsCorners = true;

  void describe(Schema &schema) {
    schema.summary("Resizes images by bilinear interpolation.");
    schema.attr("height", sizes[0], "The output's height").atLeast(1);
    schema.attr("width", sizes[1], "The output's width").atLeast(1);
    schema.attr("scale_height", scales[0],
                "If given, the factor for the height instead");
    schema.attr("scale_width", scales[1],
                "If given, the factor for the width instead");
    schema.choice("mode", mode,
                  "Where the size comes from: those attributes, a second "
                  "input, the factors applied to the gaps of an odd "
                  "size, or the nearest even or odd size",
                  {{"size", Mode::Size},
                   {"like", Mode::Like},
                   {"odd_scale", Mode::OddScale},
                   {"to_even_down", Mode::EvenDown},
                   {"to_even_up", Mode::EvenUp},
                   {"to_odd_down", Mode::OddDown},
                   {"to_odd_up", Mode::OddUp}});
    schema.attr("align_corners", alignsCorners,
                "Whether the centres of the corner pixels stay in place, or "
                "their outer edges");
    schema.input("data");
    schema.input("like").when(mode == Mode::Like, "for like");
  }

  /// Rounded down. A named size needs a factor that is exact in binary.
  static Dim scaled(Dim size, double factor) {
    constexpr int64_t unit = 1 << 10;
    require(factor > 0 && factor < unit,
            "a scale must be above 0 and below {0}", unit);
    if (double units = factor * unit; units == std::floor(units))
      return floorDiv(size * static_cast<int64_t>(units), unit);
    return static_cast<int64_t>(static_cast<float>(factor) *
                                static_cast<float>(fixedSize(size)));
  }

  Dim sizeAlong(int64_t axis, Dim from) const {
    Dim odd = from - 2 * floorDiv(from, 2);
    switch (mode) {
    case Mode::OddScale:
      require(scales[axis].has_value(), "odd_scale needs both scales");
      return scaled(from - odd, *scales[axis]) + odd;
    case Mode::EvenDown:
      return from - odd;
    case Mode::EvenUp:
      return from + odd;
    case Mode::OddDown:
      return from + odd - 1;
    case Mode::OddUp:
      return from - odd + 1;
    default:
      return scales[axis] ? scaled(from, *scales[axis]) : sizes[axis];
    }
  }

  Tensor positions(Dim from, Dim to, ElementType element) const {
    Tensor pixel = cast(iota(to), element);
    if (alignsCorners)
      return pixel * (sizeAs(from - 1, element) / largerOf(to - 1, 1));
    // A single pixel sees the first one, and not the middle.
    Tensor step = where(sizeAs(to, element) > 1, sizeAs(from, element) / to, 0);
    return maximum((pixel + 0.5) * step - 0.5, 0);
  }

  Tensor build(Tensor data, std::optional<Tensor> like) const {
    requireFloat(data);
    requireRank(data, 4);
    Tensors along;
    for (int64_t axis : {0, 1}) {
      Dim from = data.dim(2 + axis);
      along.push_back(
          positions(from, like ? like->dim(2 + axis) : sizeAlong(axis, from),
                    computeType(data.element())));
    }
    return resample(data, along[0], along[1]);
  }
};

struct BilinearSampler : KeepsElement {
  static void describe(Schema &schema) {
    schema.summary(
        "Interpolates images at the points of a grid, which has an x and a y "
        "from -1 to 1 on axis 1. Beyond the edge are zeros.");
    schema.ignore({"cudnn_off"});
    schema.input({"data", "grid"});
  }

  static constexpr auto build = sampleGrid;
};

struct GridGenerator : KeepsElement {
  bool isWarp = false;
  Ints sizes{0, 0};

  void describe(Schema &schema) {
    schema.summary("Makes a grid for `BilinearSampler`.");
    schema
        .choice("transform_type", isWarp,
                "Whether `data` is a matrix of 2 by 3 for each image, or a "
                "flow in pixels",
                {{"affine", false}, {"warp", true}})
        .required();
    schema
        .attr("target_shape", sizes, "For affine: the grid's height and width")
        .entries(2)
        .atLeast(0);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    requireRank(data, isWarp ? 4 : 2);
    if (!isWarp)
      return affineGrid(data, sizes);
    Shape space = data.shape().from(2);
    Tensors flow =
        unstack(withShape(data, Shape{data.dim(0), 2} | space, "data"), 1);
    return stack(
        normalized(flow[0] + cast(coordinate(space, 1), data.element()),
                   flow[1] + cast(coordinate(space, 0), data.element()), space),
        1);
  }
};

struct SpatialTransformer : KeepsElement {
  Ints sizes{0, 0};
  bool isAffine = true, isBilinear = true;

  void describe(Schema &schema) {
    schema.summary(
        "`BilinearSampler` at the grid that `GridGenerator` makes of `loc`.");
    schema.attr("target_shape", sizes, "The output's height and width")
        .entries(2)
        .atLeast(0);
    schema.choice("transform_type", isAffine, "The kind of transformation",
                  {{"affine", true}});
    schema.choice("sampler_type", isBilinear, "The kind of interpolation",
                  {{"bilinear", true}});
    schema.ignore({"cudnn_off"});
    schema.input({"data", "loc"});
  }

  Tensor build(Tensor data, Tensor matrices) const {
    requireRank(matrices, 2, "loc");
    return sampleGrid(data, affineGrid(matrices, sizes));
  }
};
} // namespace

void mxnet::populateResamplingOps(OperatorTable &table) {
  table.add<BilinearResize>("_contrib_BilinearResize2D");
  table.add<BilinearSampler>("BilinearSampler");
  table.add<GridGenerator>("GridGenerator");
  table.add<SpatialTransformer>("SpatialTransformer");
}
