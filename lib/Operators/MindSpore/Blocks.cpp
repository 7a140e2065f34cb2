//===- Blocks.cpp - Between blocks of space and the batch or the channels -===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

namespace {
template <Tensor (*Function)(Tensor, int64_t), Text Summary>
struct WithChannels {
  int64_t size = 0;

  void describe(Schema &schema) {
    schema.summary(Summary.characters.data());
    schema.attr("block_size", size, "The side of a block")
        .required()
        .atLeast(1);
    schema.input("x").rank(4);
  }

  Tensor build(Tensor x) const { return Function(x, size); }
};

template <bool ToBatch, bool IsSquare>
struct WithBatch {
  static constexpr StringRef marginName = ToBatch ? "paddings" : "crops";
  Ints block;
  IntTuples margins;

  void describe(Schema &schema) {
    schema.summary(
        ToBatch ? "Pads the last axes, cuts them into blocks, and moves each "
                  "place in a block to the front of the batch."
                : "Takes the places in a block from the front of the batch, "
                  "spreads them over the last axes, and crops those.");
    Schema::Rules rules =
        schema
            .attr(IsSquare ? "block_size" : "block_shape", block,
                  IsSquare ? "The side of a block"
                           : "A block's size along each axis, or one for all")
            .required()
            .atLeast(1);
    if (IsSquare)
      rules.entries(1);
    schema.attr(marginName, margins, "Before and after each of those axes")
        .required();
    schema.input("x");
  }

  Tensor build(Tensor x) const {
    Ints amounts = flattenPairs(margins, marginName);
    int64_t count = std::ssize(margins), first = x.rank() - count;
    Shape sizes =
        block.size() == 1 ? Shape(count, block.front()) : Shape::of(block);
    require(sizes.rank() == count && first >= 1,
            "the block and '{0}' must cover the same last axes of {1}, but "
            "cover {2} and {3}",
            marginName, x.spec(), sizes.rank(), count);
    // Takes `[leading..., size, place, size, place, ...]` to `[places...,
    // leading..., sizes...]`.
    Ints order;
    for (int64_t axis = 0; axis < count; ++axis)
      order.push_back(first + 2 * axis + 1);
    order.append(otherAxes(order, first + 2 * count));

    if (ToBatch) {
      for (int64_t axis = count - 1; axis >= 0; --axis) {
        x = cropOrPad(x, first + axis, amounts[2 * axis],
                      amounts[2 * axis + 1]);
        x = splitAxis(
            x, first + axis,
            {floorDiv(x.dim(first + axis), sizes[axis]), sizes[axis]});
      }
      return mergeAxes(transpose(x, order), 0, count + 1);
    }
    x = transpose(
        splitAxis(x, 0, sizes | Shape{floorDiv(x.dim(0), sizes.numElements())}),
        inverse(order));
    for (int64_t axis = 0; axis < count; ++axis)
      x = cropOrPad(mergeAxes(x, first + axis, 2), first + axis,
                    -amounts[2 * axis], -amounts[2 * axis + 1]);
    return x;
  }
};
} // namespace

void mindspore::populateBlockOps(OperatorTable &table) {
  table.add<WithChannels<depthToSpace,
                         "Spreads groups of channels over square blocks of "
                         "pixels. The channel varies fastest.">>(
      "DepthToSpace");
  table.add<WithChannels<spaceToDepth, "The inverse of `DepthToSpace`.">>(
      "SpaceToDepth");
  table.add<WithBatch<false, true>>("BatchToSpace");
  table.add<WithBatch<false, false>>("BatchToSpaceND");
  table.add<WithBatch<true, true>>("SpaceToBatch");
  table.add<WithBatch<true, false>>("SpaceToBatchND");
}
