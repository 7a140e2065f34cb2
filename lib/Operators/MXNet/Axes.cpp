//===- Axes.cpp - MXNet's transposes and broadcasts -----------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
/// For an operator that reorders axes as its `permutation` for a rank says.
template <typename Self>
struct Permutes {
  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    Port data = flow.inputs().front(), output = flow.output();
    std::optional<int64_t> rank = data.rank() ? data.rank() : output.rank();
    // Forwards, expansion says it all, and says better what is wrong.
    if (!rank || data.shape())
      return;
    data.expectShape(PartialShape(*rank));
    output.expectShape(PartialShape(*rank));
    relateAxes(output, data,
               static_cast<const Self *>(this)->permutation(*rank));
  }

  Tensor build(Tensor data) const {
    return transpose(data,
                     static_cast<const Self *>(this)->permutation(data.rank()));
  }

  static int64_t resolve(int64_t axis, int64_t rank) {
    require(axis >= -rank && axis < rank,
            "the axis must be in [{0}, {1}), but got {2}", -rank, rank, axis);
    return axis < 0 ? axis + rank : axis;
  }
};

struct Transpose : Permutes<Transpose> {
  Ints axes;

  void describe(Schema &schema) {
    schema.summary("Reorders axes.");
    schema.attr(
        "axes", axes,
        "The input's axis for each of the output's; by default, all reversed");
    schema.input("data");
  }

  Ints permutation(int64_t rank) const {
    return axes.empty() ? Ints(llvm::reverse(axisRange(0, rank))) : axes;
  }
};

struct SwapAxis : Permutes<SwapAxis> {
  int64_t first = 0, second = 0;

  void describe(Schema &schema) {
    schema.summary("Exchanges two axes.");
    schema.attr("dim1", first, "One axis");
    schema.attr("dim2", second, "The other");
    schema.input("data");
  }

  Ints permutation(int64_t rank) const {
    Ints order = axisRange(0, rank);
    std::swap(order[resolve(first, rank)], order[resolve(second, rank)]);
    return order;
  }
};

struct MoveAxis : Permutes<MoveAxis> {
  Ints sources, destinations;

  void describe(Schema &schema) {
    schema.summary("Moves some axes, and keeps the others in order.");
    schema.attr("source", sources, "The axes").required();
    schema.attr("destination", destinations, "Their new places").required();
    schema.input("a");
  }

  Ints permutation(int64_t rank) const {
    Ints order(rank, -1);
    for (auto [source, destination] : llvm::zip(sources, destinations))
      order[resolve(destination, rank)] = resolve(source, rank);
    Ints others = otherAxes(order, rank);
    require(
        sources.size() == destinations.size() &&
            others.size() + sources.size() == order.size(),
        "'source' and 'destination' must name equally many distinct axes, but "
        "got {0} and {1}",
        spell(sources), spell(destinations));
    for (int64_t &axis : llvm::reverse(order))
      axis = axis < 0 ? others.pop_back_val() : axis;
    return order;
  }
};

struct Blocks : KeepsElement {
  bool toSpace = false;
  int64_t size = 0;

  void describe(Schema &schema) {
    schema.summary(toSpace ? "Spreads groups of channels over square blocks of "
                             "pixels. The channel varies fastest."
                           : "The inverse of `depth_to_space`.");
    schema.attr("block_size", size, "The side of a block")
        .required()
        .atLeast(1);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireRank(data, 4);
    return toSpace ? depthToSpace(data, size) : spaceToDepth(data, size);
  }
};

struct Reverse : KeepsType {
  std::optional<Ints> axes;

  void describe(Schema &schema) {
    schema.summary("Reverses the order of elements along some axes.");
    schema.attr("axis", axes, "The axes; all for None").required();
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    for (int64_t axis : resolveAxes(data, axes.value_or(allAxes(data))))
      data = reverse(data, axis);
    return data;
  }
};

struct Roll : KeepsType {
  Ints shifts;
  std::optional<Ints> axes;

  void describe(Schema &schema) {
    schema.summary(
        "Moves elements along some axes. Those that leave at the end "
        "come in at the start.");
    schema.attr("shift", shifts, "How far: one for all axes, or one for each")
        .required();
    schema.attr("axis", axes, "The axes; by default all elements in a row");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    Ints rolled = axes.value_or(Ints{0});
    require(shifts.size() == 1 || shifts.size() == rolled.size(),
            "'shift' must have one entry, or one for each axis, but got {0}",
            spell(shifts));
    Tensor result = axes ? data : flatten(data);
    for (auto [index, axis] : llvm::enumerate(rolled))
      result = roll(result, axis, shifts[index % shifts.size()]);
    return reshape(result, data.shape());
  }
};

struct BroadcastTo : KeepsElement {
  bool isNumpy = false;
  Ints sizes = {};

  void describe(Schema &schema) {
    schema.summary("Repeats `data` along axes of size 1.");
    schema.attr("shape", sizes,
                isNumpy ? "The output's sizes, where -2 copies the input's"
                        : "The output's sizes, where 0 copies the input's");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    Shape shape = Shape::of(sizes);
    require(isNumpy || shape.rank() == data.rank(),
            "'shape' must have a size for each axis of {0}, but got {1}",
            data.spec(), shape);
    for (auto [size, own] :
         llvm::zip(llvm::reverse(shape), Shape(llvm::reverse(data.shape()))))
      size = size == (isNumpy ? -2 : 0) ? own : size;
    return broadcastTo(data, shape);
  }
};

struct BroadcastAxis : KeepsElement {
  Ints axes, sizes;

  void describe(Schema &schema) {
    schema.summary("Repeats `data` along some axes of size 1.");
    schema.attr("axis", axes, "The axes");
    schema.attr("size", sizes, "Their new sizes").atLeast(0);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    require(axes.size() == sizes.size(),
            "'axis' and 'size' must be equally long, but got {0} and {1}",
            spell(axes), spell(sizes));
    Shape shape = data.shape();
    for (auto [axis, size] : llvm::zip_equal(axes, sizes))
      shape[data.axis(axis)] = size;
    return broadcastTo(data, shape);
  }
};

struct BroadcastLike {
  std::optional<Ints> lhsAxes, rhsAxes;

  void describe(Schema &schema) {
    schema.summary(
        "Repeats `lhs` along axes of size 1, to the sizes of `rhs`.");
    schema.attr("lhs_axes", lhsAxes, "The axes that grow; by default all");
    schema.attr("rhs_axes", rhsAxes, "The axes that give their sizes");
    schema.input({"lhs", "rhs"});
  }

  Tensor build(Tensor lhs, Tensor rhs) const {
    Ints grown = lhsAxes.value_or(allAxes(lhs)),
         given = rhsAxes.value_or(allAxes(rhs));
    require(
        grown.size() == given.size(),
        "the axes of 'lhs' and 'rhs' must come in pairs, but got {0} and {1}",
        spell(grown), spell(given));
    Shape shape = lhs.shape();
    for (auto [axis, model] : llvm::zip_equal(grown, given))
      shape[lhs.axis(axis)] = rhs.dim(model);
    return broadcastTo(lhs, shape);
  }
};
} // namespace

void mxnet::populateAxisOps(OperatorTable &table) {
  table.add<Transpose>("transpose", {"_np_transpose"});
  table.add<SwapAxis>("SwapAxis", {"swapaxes", "_npi_swapaxes"});
  table.add<MoveAxis>("_np_moveaxis");
  table.add("depth_to_space", {}, Blocks{.toSpace = true});
  table.add<Blocks>("space_to_depth");
  table.add<Reverse>("reverse", {"flip", "_npi_flip"});
  table.add<Roll>("_np_roll");
  table.add<BroadcastTo>("broadcast_to");
  table.add("_npi_broadcast_to", {}, BroadcastTo{.isNumpy = true});
  table.add<BroadcastAxis>("broadcast_axis", {"broadcast_axes"});
  table.add<BroadcastLike>("broadcast_like");
}
