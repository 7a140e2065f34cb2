//===- Resampling.cpp - MindSpore's reading of images at given places -----===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

static Tensor hsvToRgb(Tensor x) {
  require(x.rank() >= 1 && assumeEqual(x.dim(-1), 3),
          "'x' must have a last axis of 3, but got {0}", x.spec());
  Tensors parts = splitEvenly(conform(x, -1, 3), -1, 3);
  // Each colour is the same trapezoid over the hue's six sectors, shifted.
  Tensor sector = 6 * parts[0] + table({x.element(), {3}}, {5, 3, 1});
  sector = sector - 6 * floor(sector / 6);
  return parts[2] * (1 - parts[1] * clamp(minimum(sector, 4 - sector), 0, 1));
}

namespace {
struct CropAndResize {
  enum class Method : uint8_t { Bilinear, Nearest, WholePixels };

  Method method = Method::Bilinear;
  double outside = 0;

  void describe(Schema &schema) {
    schema.summary("Resizes boxes of `images[batch, height, width, channels]` "
                   "to `size`, as f32. A box is top, left, bottom and right, "
                   "as shares of the image.");
    schema.choice("method", method,
                  "How. bilinear_v2 cuts out whole pixels, and resizes those "
                  "by their centres",
                  {{"bilinear", Method::Bilinear},
                   {"nearest", Method::Nearest},
                   {"bilinear_v2", Method::WholePixels}});
    schema.attr("extrapolation_value", outside, "What lies beyond the image");
    schema.input("images").rank(4);
    schema.input("boxes").rank(2);
    declareInputs(schema, "integers box_index, size");
  }

  /// `[boxes, count]`, along an axis of `size` pixels.
  Tensor positions(Tensor from, Tensor to, Dim size, Dim count) const {
    Tensor place = cast(iota(count), from.element());
    if (method == Method::WholePixels) {
      Tensor first = floor(from * size),
             length = maximum(floor(to * size) - first + 1, 1);
      return clamp(
          first + clamp((place + 0.5) * length / count - 0.5, 0, length - 1), 0,
          size - 1);
    }
    Tensor step = (to - from) * (size - 1) / largerOf(count - 1, 1);
    return where(sizeAs(count - 1, ElementType::I64),
                 from * (size - 1) + place * step,
                 0.5 * (from + to) * (size - 1));
  }

  Tensor build(Tensor images, Tensor boxes, Tensor owners,
               const Shape &size) const {
    require(size.rank() == 2,
            "'size' must be a height and a width, but got {0}", size);
    Dim count = boxes.dim(0);
    Tensors edges = splitEvenly(
                cast(withShape(boxes, {count, 4}, "boxes"), ElementType::F32),
                1, 4),
            at;
    owners = reshape(checkRange(withShape(owners, {count}, "box_index"), 0,
                                images.dim(0), "'box_index'"),
                     {count, 1, 1});
    Tensor isInside = scalar(1, ElementType::Bool);
    for (int64_t axis : {0, 1}) {
      Tensor position = at.emplace_back(
          expandDims(positions(edges[axis], edges[axis + 2],
                               images.dim(1 + axis), size[axis]),
                     2 - axis));
      isInside =
          isInside & (position >= 0) & (position <= images.dim(1 + axis) - 1);
    }
    images = cast(images, ElementType::F32);
    Tensor pixels =
        method == Method::Nearest
            ? gather(mergeAxes(images, 0, 3),
                     ravel({owners, roundHalfAway(at[0]), roundHalfAway(at[1])},
                           images.shape().dropBack()),
                     0)
            : interpolateAt(images, owners, at, Outside::Edge);
    return where(expandDims(isInside, -1), pixels, outside);
  }
};

struct GridSampler {
  enum class Padding : uint8_t { Zeros, Border, Reflection };

  bool isNearest = false;
  Padding padding = Padding::Zeros;
  bool alignsCorners = false;

  void describe(Schema &schema) {
    schema.summary("Reads `x[batch, channels, depth, height, width]` at the "
                   "points of `grid[batch, ..., 3]`, whose coordinates run "
                   "from -1 to 1 and begin with the width's.");
    schema.choice("interpolation_mode", isNearest, "How",
                  {{"bilinear", false}, {"nearest", true}});
    schema.choice("padding_mode", padding, "What lies beyond the edge",
                  {{"zeros", Padding::Zeros},
                   {"border", Padding::Border},
                   {"reflection", Padding::Reflection}});
    schema.attr("align_corners", alignsCorners,
                "Whether -1 and 1 are the centres of the outer pixels, instead "
                "of their edges");
    schema.floats("x").rank(5);
    schema.floats("grid").rank(5);
  }

  Tensor toPixels(Tensor point, Dim size) const {
    if (padding == Padding::Reflection) {
      Tensor phase = point + 1 - 4 * floor((point + 1) / 4);
      point = where(phase > 2, 3 - phase, phase - 1);
    }
    Tensor position = alignsCorners ? (point + 1) / 2 * (size - 1)
                                    : ((point + 1) * size - 1) / 2;
    if (padding != Padding::Zeros)
      position = where(position <= 0, 0,
                       where(position >= size - 1, size - 1, position));
    return isNearest ? roundHalfEven(position) : position;
  }

  Tensor build(Tensor x, Tensor grid) const {
    Shape points = Shape{x.dim(0)} | grid.shape().slice(1, 4);
    grid = withShape(grid, points | Shape{3}, "grid");
    Tensors at;
    for (int64_t axis : {0, 1, 2})
      at.push_back(toPixels(sliceAt(grid, -1, 2 - axis), x.dim(2 + axis)));
    return moveAxis(interpolateAt(moveAxis(x, 1, -1), coordinate(points, 0), at,
                                  Outside::Zeros),
                    -1, 1);
  }
};

struct RegionPooling {
  int64_t height = 0;
  int64_t width = 0;
  double scale = 1;

  void describe(Schema &schema) {
    schema.summary("The maximum of each bin of each region, or 0 for an empty "
                   "one. A row of `rois` is an image's number, and then left, "
                   "top, right and bottom.");
    schema.attr("pooled_h", height, "The rows of bins").required().atLeast(1);
    schema.attr("pooled_w", width, "The columns of bins").required().atLeast(1);
    schema.attr("scale", scale,
                "Turns a region's coordinates into pixels of `x`");
    schema.floats("x").rank(4);
    schema.floats("rois").rank(2);
  }

  Tensor build(Tensor x, Tensor regions) const {
    regions = withShape(regions, {regions.dim(0), 5}, "rois");
    checkRange(sliceAt(regions, 1, 0), 0, x.dim(0), "the images in 'rois'");
    return poolRegions(x, regions, scale, {height, width});
  }
};
} // namespace

void mindspore::populateResamplingOps(OperatorTable &table) {
  table.add<CropAndResize>("CropAndResize");
  table.add<GridSampler>("GridSampler3D");
  table.add<RegionPooling>("ROIPooling");
  table.add<Simple<hsvToRgb, "floats x",
                   "From hue, saturation and value along the last axis to red, "
                   "green and blue, all from 0 to 1.">>("HSVToRGB");
}
