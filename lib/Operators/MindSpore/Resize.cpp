//===- Resize.cpp - MindSpore's resizing of images ------------------------===//
//
// The two axes are resized in turn. Along each, a result is a weighted sum of a
// few *taps*, whose places and weights are computed in f64.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

namespace {
struct Resizing {
  enum class Method : uint8_t { Nearest, Linear, Cubic };
  enum class Mapping : uint8_t { Asymmetric, AlignCorners, HalfPixel };
  enum class Rounding : uint8_t { Normal, Floor, Ceil, HalfDown, HalfUp };

  Layout layout = Layout::ChannelsFirst;
  Method method = Method::Linear;
  Mapping mapping = Mapping::Asymmetric;
  Rounding rounding = Rounding::Normal;
  double cubicSlope = -0.75;
  bool excludesOutside = false;

  /// Where in the input each place of the result reads.
  Tensor positions(Dim from, Dim to) const {
    Tensor place = cast(iota(to), ElementType::F64);
    if (mapping == Mapping::AlignCorners)
      return place * (from - 1) / largerOf(to - 1, 1);
    return mapping == Mapping::HalfPixel ? (place + 0.5) * from / to - 0.5
                                         : place * from / to;
  }

  Tensor nearest(Tensor position) const {
    if (rounding == Rounding::HalfUp ||
        (rounding == Rounding::Normal && mapping == Mapping::AlignCorners))
      return floor(position + 0.5);
    if (rounding == Rounding::HalfDown)
      return ceil(position - 0.5);
    return rounding == Rounding::Ceil ? ceil(position) : floor(position);
  }

  /// A triangle, or Keys' kernel.
  Tensor weightAt(Tensor distance) const {
    if (method == Method::Linear)
      return 1 - distance;
    double a = cubicSlope;
    return where(distance <= 1,
                 ((a + 2) * distance - (a + 3)) * square(distance) + 1,
                 a * (distance - 1) * square(distance - 2));
  }

  Tensor resizeAxis(Tensor x, int64_t axis, Dim size) const {
    Tensor position = positions(x.dim(axis), size);
    if (method == Method::Nearest)
      return gather(x, nearest(position), axis);
    int reach = method == Method::Cubic ? 2 : 1;
    Tensor taps = floor(position) +
                  expandDims(cast(iota(Dim(reach) * 2), ElementType::F64) +
                                 (1 - reach),
                             1),
           weights = weightAt(abs(taps - position));
    if (excludesOutside) {
      weights = where((taps >= 0) & (taps < x.dim(axis)), weights, 0);
      weights = weights / reduce(Reduction::Sum, weights, 0);
    }
    std::optional<Tensor> sum;
    for (auto [tap, weight] : llvm::zip_equal(
             unstack(taps, 0), unstack(cast(weights, x.element()), 0))) {
      Tensor pixels = gather(x, tap, axis),
             term = pixels * alongAxis(weight, pixels, axis);
      sum = sum ? *sum + term : term;
    }
    return *sum;
  }

  Tensor resize(Tensor x, const Shape &size) const {
    require(size.rank() == 2 && !provablyLess(size[0], 1) &&
                !provablyLess(size[1], 1),
            "the new height and width must be positive, but got {0}", size);
    bool isBlended = method != Method::Nearest,
         isRounded = isBlended && !isFloat(x.element());
    Tensor y = isBlended ? cast(x, isRounded ? ElementType::F32
                                             : computeType(x.element()))
                         : x;
    // Single pixels are dearer to gather than rows, so that is done where there
    // are fewer rows.
    int64_t first = firstSpaceAxis(layout),
            sooner = size[0].estimate() > x.dim(first).estimate();
    for (int64_t axis : {sooner, 1 - sooner})
      y = resizeAxis(y, first + axis, size[axis]);
    return cast(isRounded ? roundHalfAway(y) : y, x.element());
  }

  void describeCorners(Schema &schema) {
    bool alignsCorners = false, centresPixels = false;
    schema.attr("align_corners", alignsCorners,
                "Whether the centres of the corner pixels stay in place");
    schema.attr("half_pixel_centers", centresPixels,
                "Whether the outer edges of the image stay in place");
    require(!alignsCorners || !centresPixels,
            "'align_corners' and 'half_pixel_centers' exclude each other");
    if (alignsCorners || centresPixels)
      mapping = alignsCorners ? Mapping::AlignCorners : Mapping::HalfPixel;
    if (centresPixels)
      rounding = Rounding::HalfUp;
    schema.input("x").rank(4);
  }
};

struct Resize : Resizing {
  int64_t height = 0;
  int64_t width = 0;
  bool keepsRatio = false;

  void describe(Schema &schema) {
    schema.summary(
        "Resizes images. A pixel beyond the edge is read from the edge.");
    describeLayout(schema, layout, "format");
    schema.choice("method", method, "How pixels are blended",
                  {{"LINEAR", Method::Linear},
                   {"NEAREST", Method::Nearest},
                   {"CUBIC", Method::Cubic}});
    schema.attr("new_height", height, "The result's height");
    schema.attr("new_width", width, "The result's width");
    schema.choice("coordinate_transform_mode", mapping,
                  "Where a pixel of the result lies in `x`",
                  {{"ASYMMETRIC", Mapping::Asymmetric},
                   {"ALIGN_CORNERS", Mapping::AlignCorners},
                   {"HALF_PIXEL", Mapping::HalfPixel}});
    schema.attr("cubic_coeff", cubicSlope, "The parameter of Keys' kernel");
    schema.attr("exclude_outside", excludesOutside,
                "Whether pixels beyond the edge get no weight");
    schema.choice("nearest_mode", rounding,
                  "How NEAREST rounds. NORMAL is ROUND_HALF_UP with "
                  "ALIGN_CORNERS, and otherwise FLOOR",
                  {{"NORMAL", Rounding::Normal},
                   {"FLOOR", Rounding::Floor},
                   {"CEIL", Rounding::Ceil},
                   {"ROUND_HALF_DOWN", Rounding::HalfDown},
                   {"ROUND_HALF_UP", Rounding::HalfUp}});
    schema.attr("preserve_aspect_ratio", keepsRatio, "Must be false");
    require(!keepsRatio, "'preserve_aspect_ratio' must be false; give the size "
                         "that keeps the ratio");
    schema.ignore({"extrapolation_value"});
    schema.input("x").rank(4);
    schema.input("size").mayBeOmitted(
        "in the place of new_height and new_width");
  }

  Tensor build(Tensor x, const std::optional<Shape> &size) const {
    return resize(x, size.value_or(Shape{height, width}));
  }
};

template <Resizing::Method Kind>
struct ResizeToAttribute : Resizing {
  Ints size;

  void describe(Schema &schema) {
    method = Kind;
    schema.summary(Kind == Method::Linear
                       ? "Resizes images by bilinear interpolation."
                       : "Resizes images by taking the nearest pixel.");
    schema.attr("size", size, "The new height and width").required();
    describeCorners(schema);
  }

  Tensor build(Tensor x) const { return resize(x, Shape::of(size)); }
};

struct ResizeToInput : Resizing {
  void describe(Schema &schema) {
    method = Method::Nearest;
    schema.summary(
        "`ResizeNearestNeighbor`, with the new height and width as an input.");
    describeCorners(schema);
    schema.input("size");
  }

  Tensor build(Tensor x, const Shape &size) const { return resize(x, size); }
};
} // namespace

void mindspore::populateResizeOps(OperatorTable &table) {
  table.add<Resize>("Resize");
  table.add<ResizeToAttribute<Resizing::Method::Linear>>("ResizeBilinear");
  table.add<ResizeToAttribute<Resizing::Method::Nearest>>(
      "ResizeNearestNeighbor");
  table.add<ResizeToInput>("DynamicResizeNearestNeighbor");
}
