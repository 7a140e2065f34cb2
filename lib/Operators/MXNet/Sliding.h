//===- Sliding.h - The attributes of a sliding window ---------------------===//

#ifndef GRAFT_LIB_OPERATORS_MXNET_SLIDING_H
#define GRAFT_LIB_OPERATORS_MXNET_SLIDING_H

#include "Families.h"

namespace graft::mxnet {

/// A tuple with an entry for each axis of space, where an empty one means
/// `neutral` throughout.
inline Ints perAxis(StringRef name, const Ints &values, int64_t spaceRank,
                    int64_t neutral) {
  if (values.empty())
    return Ints(spaceRank, neutral);
  require(
      std::cmp_equal(values.size(), spaceRank),
      "'{0}' must have {1} entries, one for each axis of space, but got {2}",
      name, spaceRank, spell(values));
  return values;
}

/// The attributes that operators with a sliding window share.
struct Sliding {
  /// A layout with the rank that its name implies.
  using NamedLayout = std::pair<Layout, int64_t>;

  Ints kernel;
  Ints stride;
  Ints padding;
  Ints dilation;
  std::optional<NamedLayout> namedLayout;

  void describeWindow(Schema &schema) {
    schema
        .attr("stride", stride,
              "The step along each axis of space; by default 1")
        .atLeast(1);
    schema
        .attr("pad", padding,
              "The padding on both sides of each axis of space; by default 0")
        .atLeast(0);
  }

  void describeDilatedWindow(Schema &schema) {
    schema.attr("kernel", kernel, "The window's size along each axis of space")
        .required()
        .atLeast(1);
    describeWindow(schema);
    schema
        .attr("dilate", dilation,
              "The spacing of the window's taps; by default 1")
        .atLeast(1);
  }

  void describeLayout(Schema &schema) {
    using enum Layout;
    schema.choice("layout", namedLayout,
                  "The order of axes; by default channels come first",
                  {{"NCW", {ChannelsFirst, 3}},
                   {"NCHW", {ChannelsFirst, 4}},
                   {"NCDHW", {ChannelsFirst, 5}},
                   {"NWC", {ChannelsLast, 3}},
                   {"NHWC", {ChannelsLast, 4}},
                   {"NDHWC", {ChannelsLast, 5}}});
  }

  Layout layout() const {
    return namedLayout ? namedLayout->first : Layout::ChannelsFirst;
  }

  Ints dilations() const {
    return perAxis("dilate", dilation, std::ssize(kernel), 1);
  }

  /// How far the dilated window reaches along an axis of space.
  Dim reach(int64_t axis) const {
    return Dim(kernel[axis] - 1) * dilations()[axis] + 1;
  }

  /// How many places the window takes along each axis of space, with channels
  /// first.
  Shape positionsOver(Tensor data) const {
    Window window = windowOver(data);
    Shape counts;
    for (auto [axis, step] : llvm::enumerate(window.strides))
      counts.push_back(
          floorDiv(data.dim(2 + axis) + 2 * window.low[axis] - reach(axis),
                   step) +
          1);
    return counts;
  }

  /// Says that the output has the rank and the batch of `data`.
  static void keepBatch(TypeFlow &flow) {
    Port data = flow.input("data"), output = flow.output();
    if (!data.shape() && data.rank() > 0) {
      output.expectShape(PartialShape(*data.rank()));
      relateAxes(data, output, 0);
    }
  }

  Window windowOver(Tensor data) const {
    int64_t spaceRank = data.rank() - 2;
    require(spaceRank >= 1 && std::cmp_equal(kernel.size(), spaceRank),
            "'kernel' must have a size for each axis of {0} other than the "
            "batch and the channels, but got {1}",
            data.spec(), spell(kernel));
    require(*llvm::min_element(kernel) >= 1,
            "'kernel' must be at least 1, but got {0}", spell(kernel));
    if (namedLayout)
      require(namedLayout->second == data.rank(),
              "'layout' has {0} axes, but 'data' has type {1}",
              namedLayout->second, data.spec());
    Shape sides = Shape::of(perAxis("pad", padding, spaceRank, 0));
    return {kernel, perAxis("stride", stride, spaceRank, 1), sides, sides};
  }
};

} // namespace graft::mxnet

#endif // GRAFT_LIB_OPERATORS_MXNET_SLIDING_H
