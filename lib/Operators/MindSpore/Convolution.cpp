//===- Convolution.cpp - MindSpore's convolutions -------------------------===//

#include "Sliding.h"

using namespace graft;
using namespace graft::mindspore;

namespace {
struct Filtering : Sliding {
  int64_t features = 0;
  int64_t groups = 1;
  int64_t mode = 1;

  void describeFilter(Schema &schema, StringRef padName = "pad",
                      StringRef layoutName = "data_format") {
    schema.attr("out_channel", features, "The number of filters")
        .required()
        .atLeast(1);
    describeSizes(schema, "kernel_size", kernel, "The window's sizes")
        .required();
    schema.attr("mode", mode, "Must be 1");
    require(mode == 1, "'mode' must be 1, but got {0}", mode);
    describePadding(schema, padName);
    describeSizes(schema, "stride", strides, "The step");
    describeSizes(schema, "dilation", dilations,
                  "The spacing of the window's taps");
    schema
        .attr("group", groups,
              "Into how many independent groups the channels divide")
        .atLeast(1);
    describeLayout(schema, layout, layoutName);
  }

  /// `weight`, in the type that suits an input of type `input`.
  Tensor asFilter(Tensor weight, const TensorSpec &input) const {
    int64_t axis = channelAxis(layout, spaceRank + 2);
    TensorSpec expected{input.element, Shape{features} | Shape::of(kernel)};
    expected.shape.insert(expected.shape.begin() + axis,
                          floorDiv(input.shape[axis], groups));
    weight = conform(weight, expected.shape);
    require(weight.spec() == expected,
            "'weight' must have type {0}, but got {1}", expected,
            weight.spec());
    return weight;
  }
};

template <int64_t SpaceRank>
struct Convolution : Filtering {
  void describe(Schema &schema) {
    spaceRank = SpaceRank;
    schema.summary("Cross-correlates `x` with `weight`, which is laid out as "
                   "`x` is, with filters in place of the batch.");
    describeFilter(schema);
    schema.input("x").rank(SpaceRank + 2);
    schema.input("weight");
  }

  Tensor build(Tensor x, Tensor weight) const {
    return convolve(x, asFilter(weight, x.spec()), layout,
                    windowOver(spaceOf(x.shape())), dilations, groups);
  }
};

struct TransposedConvolution : Filtering {
  std::optional<Ints> padList;

  void describe(Schema &schema) {
    schema.summary(
        "The gradient of the `Conv2D` with these attributes, for an input of "
        "the given `shape`. So `out_channel` counts the channels of `dy`.");
    describeFilter(schema);
    schema
        .attr("pad_list", padList,
              "Unless all zeros: top, bottom, left and right, in the place of "
              "what pad_mode says")
        .atLeast(0)
        .entries(4);
    if (padList && llvm::any_of(*padList, std::identity())) {
      pads = *padList;
      padding = Padding::Explicit;
    }
    schema.input("dy").rank(4);
    schema.input({"weight", "shape"});
  }

  Tensor build(Tensor dy, Tensor weight, const Shape &shape) const {
    require(shape.rank() == 4, "'shape' must have 4 sizes, but got {0}", shape);
    int64_t axis = channelAxis(layout, 4);
    require(assumeEqual(floorDiv(shape[axis], groups) * groups, shape[axis]) &&
                features % groups == 0,
            "'group' must divide both {0} and {1} channels, but got {2}",
            shape[axis], features, groups);
    Shape space = spaceOf(shape), expected{shape[0]};
    Window window = windowOver(space);
    for (int64_t each : {0, 1})
      expected.push_back(floorDiv(window.low[each] + space[each] +
                                      window.high[each] - spanOf(each),
                                  strides[each]) +
                         1);
    expected.insert(expected.begin() + axis, features);
    return deconvolve(withShape(dy, expected, "dy"),
                      asFilter(weight, {dy.element(), shape}), layout, space,
                      window, dilations, groups);
  }
};

struct Adder : Filtering {
  void describe(Schema &schema) {
    schema.summary("`Conv2D` with `-abs(x - weight)` in the place of each "
                   "product. Padding takes part as zeros.");
    describeFilter(schema, "pad_list", "format");
    schema.ignore({"in_channel"});
    schema.floats("x").rank(4);
    schema.floats("weight");
    schema.floats("bias").mayBeOmitted("optional");
  }

  Tensor build(Tensor x, Tensor weight, std::optional<Tensor> bias) const {
    int64_t axis = channelAxis(layout, 4);
    weight = moveAxis(asFilter(weight, x.spec()), axis, -1);
    // Both become `[..., group, filter, height, width, channel]`.
    Tensor patches = expandDims(
        moveAxis(splitAxis(patchesOf(x), -1, {groups, weight.dim(-1)}), -2, 3),
        4);
    Tensor filters = splitAxis(weight, 0, {groups, features / groups});
    Tensor y = -mergeAxes(
        reduceAway(Reduction::Sum, abs(patches - filters), {5, 6, 7}), 3, 2);
    return moveAxis(bias ? y + withShape(*bias, {features}, "bias") : y, -1,
                    axis);
  }
};

struct VolumePatches : Sliding {
  void describe(Schema &schema) {
    spaceRank = 3;
    schema.summary("What lies under a sliding window, along axis 1, with the "
                   "channel varying fastest. Padding is zeros.");
    describeSizes(schema, "kernel_size", kernel, "The window's sizes")
        .required();
    describeSizes(schema, "strides", strides, "The step").required();
    describePadding(schema, "", "padding");
    schema.input("x").rank(5);
  }

  Tensor build(Tensor x) const {
    return moveAxis(mergeAxes(patchesOf(x), 4, 4), -1, 1);
  }
};

struct BiasAdd {
  Layout layout = Layout::ChannelsFirst;

  void describe(Schema &schema) {
    schema.summary("Adds a number to each channel.");
    describeLayout(schema, layout);
    schema.input("x").ranks(2);
    schema.input("bias");
  }

  Tensor build(Tensor x, Tensor bias) const {
    int64_t axis = channelAxis(layout, x.rank());
    TensorSpec expected{x.element(), {x.dim(axis)}};
    require(conform(bias, expected.shape).spec() == expected,
            "'bias' must have type {0}, but got {1}", expected, bias.spec());
    return x + alongAxis(bias, x, axis);
  }
};
} // namespace

void mindspore::populateConvolutionOps(OperatorTable &table) {
  table.add<Adder>("Adder");
  table.add<BiasAdd>("BiasAdd");
  table.add<Convolution<2>>("Conv2D");
  table.add<Convolution<3>>("Conv3D");
  table.add<TransposedConvolution>("Conv2DTranspose");
  table.add<VolumePatches>("ExtractVolumePatches");
}
