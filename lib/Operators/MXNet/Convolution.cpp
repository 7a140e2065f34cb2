//===- Convolution.cpp - MXNet's convolutions -----------------------------===//

#include "Sliding.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Filtering : Sliding {
  int64_t features = 0;
  int64_t groups = 1;
  bool noBias = false;

  void describeFilter(Schema &schema) {
    describeDilatedWindow(schema);
    describeLayout(schema);
    schema.attr("num_filter", features, "The number of output channels")
        .required()
        .atLeast(1);
    schema
        .attr("num_group", groups,
              "Into how many independent groups the channels divide")
        .atLeast(1);
    schema.attr("no_bias", noBias, "Whether the bias is left out");
    schema.ignore({"workspace", "cudnn_tune", "cudnn_off"});
  }

  void describeWeights(Schema &schema) const {
    schema.weight("weight");
    schema.weight("bias").when(!noBias, "unless no_bias");
  }

  /// A transposed convolution's weight has the input's channels first.
  void inferFilter(TypeFlow &flow, bool isTransposed) const {
    require(!kernel.empty(), "'kernel' must not be empty");
    require(features % groups == 0,
            "'num_group' must divide 'num_filter', but got {0} and {1}", groups,
            features);
    Port data = flow.input("data");
    flow.oneElementType();
    auto rank = static_cast<int64_t>(kernel.size()) + 2;
    data.expectShape(PartialShape(rank));
    keepBatch(flow);

    int64_t axis = channelAxis(layout(), rank);
    std::optional<Dim> channels = data.dim(axis), depth;
    if (channels) {
      depth = floorDiv(*channels, groups);
      require(!provablyDiffer(*depth * groups, *channels),
              "'num_group' must divide the {0} channels of 'data', but got {1}",
              *channels, groups);
    }
    PartialShape weight{isTransposed ? channels : features};
    llvm::append_range(weight, kernel);
    weight.insert(weight.begin() + axis,
                  isTransposed ? features / groups : depth);
    flow.input("weight").expectShape(weight);
    flow.input("bias").expectShape({features});
    flow.output().expectDim(axis, features);
  }

  Tensor addBias(Tensor result, std::optional<Tensor> bias) const {
    return bias ? result + alongAxis(*bias, result,
                                     channelAxis(layout(), result.rank()))
                : result;
  }
};

struct Convolution : Filtering {
  void describe(Schema &schema) {
    schema.summary(
        "Cross-correlates `data` with `weight`, and adds `bias`. The weight is "
        "laid out as the data is, with filters in place of the batch.");
    describeFilter(schema);
    schema.input("data");
    describeWeights(schema);
  }

  void infer(TypeFlow &flow) const {
    inferFilter(flow, /*isTransposed=*/false);
    // A convolutional RNN's first state learns its sizes from here.
    Port data = flow.input("data");
    if (data.shape())
      return;
    auto spaceRank = std::ssize(kernel);
    for (int64_t axis = 0; axis < spaceRank; ++axis) {
      int64_t at = firstSpaceAxis(layout()) + axis;
      if (std::optional<Dim> size = flow.output().dim(at);
          size && perAxis("stride", stride, spaceRank, 1)[axis] == 1)
        data.expectDim(at, *size + reach(axis) - 1 -
                               Dim(2) *
                                   perAxis("pad", padding, spaceRank, 0)[axis]);
    }
  }

  Tensor build(Tensor data, Tensor weight, std::optional<Tensor> bias) const {
    requireFloat(data);
    return addBias(
        convolve(data, weight, layout(), windowOver(data), dilations(), groups),
        bias);
  }
};

struct Deconvolution : Filtering {
  Ints adjustment;
  Ints target;

  Deconvolution() { noBias = true; }

  void describe(Schema &schema) {
    schema.summary(
        "The transpose of `Convolution` by the same weight, plus `bias`.");
    describeFilter(schema);
    schema
        .attr("adj", adjustment,
              "Added to the output's size along each axis of space")
        .atLeast(0);
    schema
        .attr("target_shape", target,
              "The output's sizes in space, which then decide `pad` and `adj`")
        .atLeast(0);
    schema.input("data");
    describeWeights(schema);
  }

  void infer(TypeFlow &flow) const { inferFilter(flow, /*isTransposed=*/true); }

  Tensor build(Tensor data, Tensor weight, std::optional<Tensor> bias) const {
    requireFloat(data);
    Window window = windowOver(data);
    auto spaceRank = std::ssize(kernel);
    // Old files write zeros where they mean nothing.
    auto given = [&](StringRef name, const Ints &values) {
      return perAxis(
          name, llvm::count(values, 0) == std::ssize(values) ? Ints() : values,
          spaceRank, 0);
    };
    Ints wanted = given("target_shape", target),
         extra = given("adj", adjustment);
    Shape space;
    for (int64_t axis = 0; axis < spaceRank; ++axis) {
      Dim whole = (data.dim(firstSpaceAxis(layout()) + axis) - 1) *
                      window.strides[axis] +
                  reach(axis);
      if (wanted[axis] > 0)
        window.low[axis] = ceilDiv(whole - wanted[axis], 2);
      space.push_back(wanted[axis] > 0
                          ? wanted[axis]
                          : whole - 2 * window.low[axis] + extra[axis]);
      require(!provablyLess(whole, wanted[axis]) &&
                  !provablyLess(space.back(), 1),
              "the output's size along axis {0} of space must be from 1 to "
              "{1}, but would be {2}",
              axis, whole, space.back());
    }
    return addBias(
        deconvolve(data, weight, layout(), space, window, dilations(), groups),
        bias);
  }
};

struct UpSampling : Variadic {
  int64_t scale = 0;
  int64_t features = 0;
  bool isBilinear = false;
  bool sums = false;

  void describe(Schema &schema) {
    schema.summary("Enlarges images. nearest repeats the pixels of each input "
                   "up to one size, and joins the "
                   "results. bilinear is a `Deconvolution` of each channel by "
                   "the second input.");
    schema.attr("scale", scale, "The factor, for the first input")
        .required()
        .atLeast(1);
    schema.attr("num_filter", features, "For bilinear: the number of channels");
    schema
        .choice("sample_type", isBilinear, "The method",
                {{"bilinear", true}, {"nearest", false}})
        .required();
    schema.choice("multi_input_mode", sums, "How nearest joins its results",
                  {{"concat", false}, {"sum", true}});
    schema.ignore({"workspace"});
    describeList(schema);
  }

  int64_t side() const { return 2 * scale - scale % 2; }

  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    if (!isBilinear)
      return;
    require(flow.inputs().size() == 2,
            "bilinear takes 2 inputs (data and weight), but got {0}",
            flow.inputs().size());
    flow.inputs()[1].expectShape({flow.inputs()[0].dim(1), 1, side(), side()});
  }

  Tensor bilinear(Tensor data, Tensor weight) const {
    Deconvolution layer;
    layer.kernel = {side(), side()};
    layer.stride = {scale, scale};
    layer.padding = {scale / 2, scale / 2};
    layer.groups = fixedSize(weight.dim(0));
    return layer.build(data, weight, std::nullopt);
  }

  Tensor build(ArrayRef<Tensor> data) const {
    if (isBilinear)
      return bilinear(data[0], data[1]);
    checkCount(data);
    Tensors parts{enlarge(data[0], scale, scale)};
    for (Tensor input : data.drop_front()) {
      Dim factor = floorDiv(parts[0].dim(2), input.dim(2));
      parts.push_back(enlarge(input, factor, factor));
    }
    if (!sums)
      return concat(parts, 1);
    for (Tensor part : llvm::drop_begin(parts))
      parts[0] = parts[0] + withShape(part, parts[0].shape(), "data");
    return parts[0];
  }
};

struct DeformableConvolution : Filtering {
  int64_t offsetGroups = 1;

  void describe(Schema &schema) {
    schema.summary("A `Convolution` of images whose taps move by `offset`, "
                   "which has a y and an x for "
                   "each group and tap at each output pixel.");
    describeFilter(schema);
    schema
        .attr("num_deformable_group", offsetGroups,
              "How many groups of channels have offsets of their own")
        .atLeast(1);
    schema.input({"data", "offset"});
    describeWeights(schema);
  }

  void infer(TypeFlow &flow) const {
    inferFilter(flow, /*isTransposed=*/false);
  }

  Tensor build(Tensor data, Tensor offset, Tensor weight,
               std::optional<Tensor> bias) const {
    requireFloat(data);
    requireRank(data, 4);
    Window window = windowOver(data);
    Dim batch = data.dim(0), taps = Shape::of(kernel).numElements();
    Shape space = positionsOver(data);
    offset = withShape(offset, Shape{batch, 2 * taps * offsetGroups} | space,
                       "offset");

    // Each group of each image counts as an image.
    Shape points = Shape{batch * offsetGroups} | Shape::of(kernel) | space;
    Tensors at = unstack(
        reshape(widen(offset), points.slice(0, 3) | Shape{2} | space), 3);
    Tensor isInside = full({ElementType::Bool, points}, 1);
    for (int64_t axis : {0, 1}) {
      Tensor position =
          at[axis] +
          cast(coordinate(points, 3 + axis) * Dim(window.strides[axis]) +
                   coordinate(points, 1 + axis) * Dim(dilations()[axis]) -
                   window.low[axis],
               at[axis].element());
      isInside = isInside & (position >= 0) & (position < data.dim(2 + axis));
      at[axis] = where(position < data.dim(2 + axis) - 1, position,
                       data.dim(2 + axis) - 1);
    }
    Tensor images = mergeAxes(
        splitAxis(data, 1, {offsetGroups, floorDiv(data.dim(1), offsetGroups)}),
        0, 2);
    Tensor seen =
        where(expandDims(isInside, -1),
              samplePoints(images, coordinate(points, 0), at[0], at[1]), 0);

    // With the taps among the channels, as the weight has them, the window is
    // one pixel.
    Tensor columns = reshape(moveAxis(seen, -1, 1),
                             Shape{batch, data.dim(1) * taps} | space);
    Tensor filter = reshape(weight, {features, weight.dim(1) * taps, 1, 1});
    return addBias(convolve(columns, filter, Layout::ChannelsFirst,
                            {{1, 1}, {1, 1}, {0, 0}, {0, 0}}, {1, 1}, groups),
                   bias);
  }
};

struct Columns : Sliding, KeepsElement {
  /// `[batch, channels, taps..., positions...]`: what lies under each window.
  Shape unfoldedShape(Tensor images) const {
    Shape places = positionsOver(images);
    return images.shape().slice(0, 2) | Shape::of(kernel) | places;
  }

  /// For `[taps..., positions...]`, the position in the flattened, padded
  /// space.
  Tensor positions(Tensor images, const Shape &padded) const {
    Shape shape = unfoldedShape(images).from(2);
    Tensors coordinates;
    for (auto [axis, step] : llvm::enumerate(windowOver(images).strides))
      coordinates.push_back(coordinate(shape, axis) * Dim(dilations()[axis]) +
                            coordinate(shape, kernel.size() + axis) *
                                Dim(step));
    return ravel(coordinates, padded.from(2));
  }

  Tensor padded(Tensor images) const {
    Shape sides = Shape{0, 0} | windowOver(images).low;
    return pad(images, sides, sides);
  }

  Shape columnShape(Tensor images) const {
    Shape shape = unfoldedShape(images);
    return {shape[0], shape.slice(1, images.rank()).numElements(),
            shape.from(images.rank()).numElements()};
  }
};

struct ImageToColumns : Columns {
  void describe(Schema &schema) {
    schema.summary("Lists what lies under a sliding window, as `[batch, "
                   "channels * taps, positions]`.");
    describeDilatedWindow(schema);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    Tensor whole = padded(data);
    return reshape(gather(mergeAxes(whole, 2, data.rank() - 2),
                          positions(data, whole.shape()), 2),
                   columnShape(data));
  }
};

struct ColumnsToImage : Columns {
  Ints space;

  void describe(Schema &schema) {
    schema.summary(
        "Adds each element at the place from which `im2col` would take it.");
    schema.attr("output_size", space, "The output's sizes in space")
        .required()
        .atLeast(1);
    describeDilatedWindow(schema);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireRank(data, 3);
    Dim channels = floorDiv(data.dim(1), Shape::of(kernel).numElements());
    Tensor images = full(
        {data.element(), Shape{data.dim(0), channels} | Shape::of(space)}, 0);
    Tensor whole = padded(images);
    Tensor columns = reshape(withShape(data, columnShape(images), "data"),
                             unfoldedShape(images));
    Tensor sums =
        reshape(scatter(Reduction::Sum, mergeAxes(whole, 2, std::ssize(space)),
                        positions(images, whole.shape()), columns, 2),
                whole.shape());
    for (auto [axis, low] : llvm::enumerate(windowOver(images).low))
      sums = slice(sums, 2 + axis, low, space[axis]);
    return sums;
  }
};
} // namespace

void mxnet::populateConvolutionOps(OperatorTable &table) {
  table.add<Convolution>("Convolution", {"Convolution_v1", "_npx_convolution"});
  table.add<Deconvolution>("Deconvolution", {"_npx_deconvolution"});
  table.add<UpSampling>("UpSampling");
  table.add<DeformableConvolution>("_contrib_DeformableConvolution");
  table.add<ImageToColumns>("im2col");
  table.add<ColumnsToImage>("col2im");
}
