//===- Windows.cpp - MXNet's convolution and pooling ----------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

/// A tuple with an entry for each axis of space, where an empty one means
/// `neutral` throughout.
static Ints perAxis(StringRef name, const Ints &values, int64_t spaceRank,
                    int64_t neutral) {
  if (values.empty())
    return Ints(spaceRank, neutral);
  require(
      std::cmp_equal(values.size(), spaceRank),
      "'{0}' must have {1} entries, one for each axis of space, but got {2}",
      name, spaceRank, spell(values));
  return values;
}

/// Whether the window can lie wholly in the padding, which is at least as wide
/// on the right as on the left.
static bool canMissData(const Window &window) {
  return !llvm::equal(window.high, window.sizes, provablyLess);
}

namespace {
/// The attributes that convolution and pooling share.
struct Sliding {
  /// A layout with the rank that its name implies.
  using NamedLayout = std::pair<Layout, int64_t>;

  Ints kernel;
  Ints stride;
  Ints padding;
  std::optional<NamedLayout> namedLayout;

  void describeWindow(Schema &schema) {
    using enum Layout;
    schema
        .attr("stride", stride,
              "The step along each axis of space; by default 1")
        .atLeast(1);
    schema
        .attr("pad", padding,
              "The padding on both sides of each axis of space; by default 0")
        .atLeast(0);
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

struct Convolution : Sliding {
  Ints dilation;
  int64_t features = 0;
  int64_t groups = 1;
  bool noBias = false;

  void describe(Schema &schema) {
    schema.summary(
        "Cross-correlates `data` with `weight`, and adds `bias`. The weight is "
        "laid out as the data is, with filters in place of the batch.");
    schema.attr("kernel", kernel, "The window's size along each axis of space")
        .required()
        .atLeast(1);
    describeWindow(schema);
    schema
        .attr("dilate", dilation,
              "The spacing of the window's taps; by default 1")
        .atLeast(1);
    schema.attr("num_filter", features, "The number of output channels")
        .required()
        .atLeast(1);
    schema
        .attr("num_group", groups,
              "Into how many independent groups the channels divide")
        .atLeast(1);
    schema.attr("no_bias", noBias, "Whether the bias is left out");
    schema.ignore({"workspace", "cudnn_tune", "cudnn_off"});
    schema.input("data");
    schema.weight("weight");
    schema.weight("bias").when(!noBias, "unless no_bias");
  }

  void infer(TypeFlow &flow) const {
    require(!kernel.empty(), "'kernel' must not be empty");
    require(features % groups == 0,
            "'num_group' must divide 'num_filter', but got {0} and {1}", groups,
            features);
    Port data = flow.input("data");
    flow.oneElementType();
    auto rank = static_cast<int64_t>(kernel.size()) + 2;
    data.expectShape(PartialShape(rank));

    int64_t axis = channelAxis(layout(), rank);
    std::optional<Dim> depth;
    if (std::optional<Dim> channels = data.dim(axis)) {
      depth = floorDiv(*channels, groups);
      require(!provablyDiffer(*depth * groups, *channels),
              "'num_group' must divide the {0} channels of 'data', but got {1}",
              *channels, groups);
    }
    PartialShape weight{features};
    llvm::append_range(weight, kernel);
    weight.insert(weight.begin() + axis, depth);
    flow.input("weight").expectShape(weight);
    flow.input("bias").expectShape({features});
  }

  Tensor build(Tensor data, Tensor weight, std::optional<Tensor> bias) const {
    requireFloat(data);
    Tensor result =
        convolve(data, weight, layout(), windowOver(data),
                 perAxis("dilate", dilation, data.rank() - 2, 1), groups);
    return bias ? result + alongAxis(*bias, result,
                                     channelAxis(layout(), data.rank()))
                : result;
  }
};

struct Pooling : Sliding {
  enum class Kind : uint8_t { Average, Norm, Max, Sum };
  enum class Convention : uint8_t { Full, Same, Valid };

  Kind kind = Kind::Max;
  bool isGlobal = false;
  Convention convention = Convention::Valid;
  std::optional<int64_t> power;
  std::optional<bool> countPadding;

  void describe(Schema &schema) {
    schema.summary(
        "Combines the elements under a sliding window, channel by channel.");
    schema.attr("kernel", kernel, "The window's size along each axis of space");
    describeWindow(schema);
    schema.choice("pool_type", kind, "How elements combine",
                  {{"avg", Kind::Average},
                   {"lp", Kind::Norm},
                   {"max", Kind::Max},
                   {"sum", Kind::Sum}});
    schema.attr("global_pool", isGlobal,
                "Whether one window covers all of space, whatever `kernel`, "
                "`stride` and `pad` say");
    schema.choice("pooling_convention", convention,
                  "valid rounds the output's size down and full rounds it up; "
                  "same, for one axis of space, pads on the right",
                  {{"full", Convention::Full},
                   {"same", Convention::Same},
                   {"valid", Convention::Valid}});
    schema.attr("p_value", power, "The power for lp: 1, 2 or 3");
    schema.attr("count_include_pad", countPadding,
                "Whether `pad` counts in an average, as it does by default");
    schema.ignore({"cudnn_off"});
    schema.input("data");
  }

  static void infer(TypeFlow &flow) { flow.oneElementType(); }

  /// Extends the padding on the right so that the window takes as many
  /// positions as the convention asks.
  Window withOverhang(Window window, Tensor data) const {
    if (convention == Convention::Same)
      require(data.rank() == 3 && window.low.front() == 0,
              "'pooling_convention' same needs one axis of space and no 'pad', "
              "but 'data' has type {0}",
              data.spec());
    for (size_t axis = 0;
         convention != Convention::Valid && axis < kernel.size(); ++axis) {
      Dim padded =
          data.shape()[firstSpaceAxis(layout()) + axis] + 2 * window.low[axis];
      int64_t step = window.strides[axis];
      Dim moves = convention == Convention::Full
                      ? ceilDiv(padded - kernel[axis], step)
                      : ceilDiv(padded, step) - 1;
      Dim overhang = moves * step + kernel[axis] - padded;
      if (!provablyLess(overhang, 0) && !provablyLess(moves, 0))
        window.high[axis] = window.high[axis] + overhang;
    }
    return window;
  }

  /// `reduceSpace` applies a reduction under each window.
  Tensor combine(Tensor data,
                 function_ref<Tensor(Reduction, Tensor)> reduceSpace) const {
    if (kind != Kind::Norm || power == 1)
      return reduceSpace(kind == Kind::Max ? Reduction::Max : Reduction::Sum,
                         data);
    require(power == 2 || power == 3,
            "'p_value' must be 1, 2 or 3 for lp pooling, but got {0}",
            power ? std::to_string(*power) : "None");
    Tensor x = widen(data);
    if (power == 2)
      return cast(sqrt(reduceSpace(Reduction::Sum, x * x)), data.element());
    // MXNet takes no absolute value, so odd powers keep their sign.
    Tensor cubes = reduceSpace(Reduction::Sum, x * x * x);
    Tensor root = pow(abs(cubes), 1.0 / 3);
    return cast(where(cubes < 0, -root, root), data.element());
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    require(data.rank() >= 3,
            "'data' must have a batch, channels and an axis of space, but has "
            "type {0}",
            data.spec());
    int64_t first = firstSpaceAxis(layout());
    if (isGlobal) {
      Ints space = axisRange(first, first + data.rank() - 2);
      return kind == Kind::Average
                 ? mean(data, space)
                 : combine(data, [&](Reduction reduction, Tensor x) {
                     return reduce(reduction, x, space);
                   });
    }

    Window declared = windowOver(data), window = withOverhang(declared, data);
    if (kind != Kind::Average) {
      Tensor result = combine(data, [&](Reduction reduction, Tensor x) {
        return reduceWindow(reduction, x, window, first);
      });
      // MXNet's maximum of nothing is finite.
      return kind == Kind::Max && canMissData(window)
                 ? maximum(result, -largestFinite(data.element()))
                 : result;
    }
    // The overhang never counts.
    Shape counted =
        countPadding.value_or(true) ? declared.low : Shape(kernel.size(), 0);
    return averagePool(data, layout(), window, counted, counted);
  }
};
} // namespace

void mxnet::populateWindowOps(OperatorTable &table) {
  table.add<Convolution>("Convolution");
  table.add<Pooling>("Pooling");
}
