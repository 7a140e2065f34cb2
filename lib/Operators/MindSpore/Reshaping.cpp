//===- Reshaping.cpp - MindSpore's operators on shapes and axes -----------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

static Tensor reshapeTo(Tensor x, const Shape &sizes) {
  PartialShape shape;
  for (Dim size : sizes) {
    require(!provablyLess(size, -1), "sizes must be at least -1, but got {0}",
            sizes);
    shape.push_back(size == -1 ? std::nullopt : std::optional<Dim>(size));
  }
  return reshape(x, completeSizes(shape, x.shape().numElements()));
}

static Datum shapeOf(Tensor x) { return tupleOfSizes(x.shape()); }
static Tensor shapeAsTensor(Tensor x) { return sizesAsVector(x.shape()); }
static Number rankOf(Tensor x) { return Number::ofSize(x.rank()); }
static Number sizeOf(Tensor x) {
  return Number::ofSize(x.shape().numElements());
}
static ElementType elementOf(Tensor x) { return x.element(); }
static Tensor flattenSamples(Tensor x) {
  return reshape(x, {x.dim(0), x.shape().from(1).numElements()});
}

static Tensor permute(Tensor x, const Ints &permutation) {
  require(std::ssize(permutation) == x.rank(),
          "the permutation must name each axis of {0}, but got {1}", x.spec(),
          spell(permutation));
  return transpose(x, resolveAxes(x, permutation));
}

/// A size of -1 keeps that of `x`, counted from the right.
static Tensor stretch(Tensor x, Shape shape) {
  for (auto [size, own] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(x.shape())))
    size = size == -1 ? own : size;
  return broadcastTo(x, shape);
}

static Tensor repeatWhole(Tensor x, Shape multiples) {
  x = reshape(x, Shape(std::max<int64_t>(multiples.rank() - x.rank(), 0), 1) |
                     x.shape());
  multiples = Shape(x.rank() - multiples.rank(), 1) | multiples;
  for (int64_t axis : allAxes(x))
    x = tile(x, axis, multiples[axis]);
  return x;
}

static Datum broadcastAxes(const Shape &lhs, const Shape &rhs) {
  int64_t rank = commonShape(lhs, rhs).rank();
  auto axesOfOnes = [&](const Shape &shape) {
    Shape axes;
    for (auto [axis, size] :
         llvm::enumerate(Shape(rank - shape.rank(), 1) | shape))
      if (size == 1 && lhs != rhs)
        axes.push_back(static_cast<int64_t>(axis));
    return sizesAsVector(axes);
  };
  return tupleOf({axesOfOnes(lhs), axesOfOnes(rhs)});
}

/// For each letter of `to`, its place in `from`.
static Ints placesOfLetters(StringRef from, StringRef to) {
  Ints places;
  for (char letter : to)
    places.push_back(static_cast<int64_t>(from.find_insensitive(letter)));
  require(
      from.size() == to.size() &&
          std::ranges::is_permutation(places, axisRange(0, std::ssize(from))),
      "the formats must have the same letters, each once, but got {0} and {1}",
      quote(from), quote(to));
  return places;
}

namespace {
struct BroadcastTo {
  Ints shape;

  void describe(Schema &schema) {
    schema.summary("Repeats `x` to fill a shape.");
    schema.attr("shape", shape, "The shape, in which -1 keeps a size of `x`")
        .required();
    schema.input("x");
  }

  Tensor build(Tensor x) const { return stretch(x, Shape::of(shape)); }
};

struct Squeeze {
  Ints axes;

  void describe(Schema &schema) {
    schema.summary("Drops axes of size 1.");
    schema.attr("axis", axes, "Which; all if empty");
    schema.input("x");
  }

  Tensor build(Tensor x) const {
    if (!axes.empty())
      return squeeze(x, axes);
    // The rank cannot wait for a named size.
    return squeeze(x, llvm::filter_to_vector(allAxes(x), [&](int64_t axis) {
                     return fixedSize(x.dim(axis)) == 1;
                   }));
  }
};

struct Unsqueeze {
  Ints axes;

  void describe(Schema &schema) {
    schema.summary("Adds axes of size 1.");
    schema.attr("axis", axes, "Their places in the result").required();
    schema.input("x");
  }

  Tensor build(Tensor x) const {
    Ints places =
        resolveAxes(reshape(x, x.shape() | Shape(axes.size(), 1)), axes);
    llvm::sort(places);
    for (int64_t place : places)
      x = expandDims(x, place);
    return x;
  }
};

struct ToFormat {
  std::string from;
  std::string to;

  void describe(Schema &schema) {
    schema.summary("Transposes between two layouts.");
    schema.attr("src_t", from, "The layout of `x`, such as NCHW").required();
    schema.attr("dst_t", to, "The same letters in the order wanted").required();
    schema.input("x");
  }

  Tensor build(Tensor x) const { return permute(x, placesOfLetters(from, to)); }
};

struct MapAxes {
  std::string from = "NHWC";
  std::string to = "NCHW";

  void describe(Schema &schema) {
    schema.summary("For each axis number, the place in `src_format` of that "
                   "letter of `dst_format`.");
    schema.attr("src_format", from, "A layout");
    schema.attr("dst_format", to, "The same letters in another order");
    schema.gradient(Gradient::Zero);
    schema.integers("axes");
  }

  Tensor build(Tensor axes) const {
    Tensor places = sizesAsVector(Shape::of(placesOfLetters(from, to)));
    return cast(gather(places, checkedIndices(axes, places.dim(0), "axes"), 0),
                axes.element());
  }
};

struct Reverse {
  Ints axes;

  void describe(Schema &schema) {
    schema.summary("Reverses the order of elements along some axes.");
    schema.attr("axis", axes, "The axes").required();
    schema.input("x");
  }

  Tensor build(Tensor x) const {
    for (int64_t axis : resolveAxes(x, axes))
      x = reverse(x, axis);
    return x;
  }
};

struct Roll {
  Ints shifts;
  Ints axes;

  void describe(Schema &schema) {
    schema.summary("Moves elements towards the end, from where they come round "
                   "to the start.");
    // MindSpore 1.8 had the other names.
    schema
        .attr(schema.has("shift") ? "shift" : "shifts", shifts,
              "How far along each axis; also `shift`")
        .required();
    schema.attr(schema.has("axis") ? "axis" : "dims", axes,
                "The axes, or none for all elements as one row; also `axis`");
    schema.ignore({"shift", "axis"});
    schema.input("x");
  }

  Tensor build(Tensor x) const {
    if (axes.empty() && shifts.size() == 1)
      return reshape(roll(flatten(x), 0, shifts.front()), x.shape());
    require(shifts.size() == axes.size(),
            "there must be a shift for each axis, but got {0} for {1}",
            spell(shifts), spell(axes));
    for (auto [shift, axis] : llvm::zip_equal(shifts, axes))
      x = roll(x, axis, shift);
    return x;
  }
};

template <Tensor (*Join)(ArrayRef<Tensor>, int64_t), Text Summary>
struct Joining {
  int64_t axis = 0;

  void describe(Schema &schema) {
    schema.summary(Summary.characters.data());
    schema.attr("axis", axis, "The axis");
    schema.input("tensors");
  }

  Tensor build(const Tensors &tensors) const { return Join(tensors, axis); }
};

template <auto Function, Text Summary>
using Property = Simple<Function, "x", Summary, Gradient::Zero>;
} // namespace

void mindspore::populateReshapingOps(OperatorTable &table) {
  table.add<Property<shapeOf, "The sizes, as a tuple of Ints.">>("Shape");
  table.add<Property<shapeAsTensor, "The sizes, as a vector of i64. It serves "
                                    "wherever a shape is needed.">>(
      "TensorShape", {"DynamicShape"});
  table.add<Property<rankOf, "The number of axes, as an Int.">>("Rank");
  table.add<Property<sizeOf, "The number of elements, as an Int.">>("Size");
  table.add<Property<elementOf, "The element type.">>("DType");
  table.add<Simple<broadcastAxes, "lhs, rhs",
                   "For each of two shapes, the axes along which broadcasting "
                   "would repeat it, as i64. None if they are equal.",
                   Gradient::Zero>>("DynamicBroadcastGradientArgs");
  table.add<MapAxes>("DataFormatDimMap");

  table.add<Simple<reshapeTo, "x, shape",
                   "The same elements in another shape. One size may be -1, to "
                   "be inferred.">>("Reshape");
  table
      .add<Simple<flattenSamples, "x", "Makes one axis of all but the first.">>(
          "Flatten");
  table.add<Simple<expandDims, "x, axis", "Adds an axis of size 1.">>(
      "ExpandDims");
  table.add<Squeeze>("Squeeze");
  table.add<Unsqueeze>("Unsqueeze");
  table.add<Simple<permute, "x, permutation", "Reorders the axes.">>(
      "Transpose");
  table.add<ToFormat>("ToFormat");
  table.add<Reverse>("ReverseV2");
  table.add<Roll>("Roll");
  table.add<BroadcastTo>("BroadcastTo");
  table.add<
      Simple<stretch, "x, shape",
             "Repeats `x` to fill a shape, in which -1 keeps a size of `x`.">>(
      "DynamicBroadcastTo");
  table.add<Simple<
      repeatWhole, "x, multiples",
      "Repeats all of `x` along each axis. The two line up from the right.">>(
      "Tile");
  table.add<Joining<concat, "Joins a tuple of tensors along an axis.">>(
      "Concat");
  table.add<Joining<stack, "Joins a tuple of tensors along a new axis.">>(
      "Stack", {"Pack"});
}
