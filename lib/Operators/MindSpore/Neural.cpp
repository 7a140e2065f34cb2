//===- Neural.cpp - MindSpore's neural layers -----------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

/// The height's and the width's entry. MindSpore takes one number, two, or one
/// for each of NCHW.
static Ints heightAndWidth(StringRef name, const Ints &values) {
  if (values.size() == 1)
    return {values[0], values[0]};
  require(values.size() == 2 ||
              (values.size() == 4 && values[0] == 1 && values[1] == 1),
          "'{0}' must be a number or a pair, but got {1}", name, spell(values));
  return Ints(ArrayRef(values).take_back(2));
}

namespace {
/// The attributes that convolution and pooling share.
struct Sliding {
  enum class Padding : uint8_t { Explicit, Same, Valid };

  Padding padding = Padding::Valid;
  Layout layout = Layout::ChannelsFirst;

  void describeLayout(Schema &schema) {
    schema.choice(
        "data_format", layout, "The order of axes",
        {{"NCHW", Layout::ChannelsFirst}, {"NHWC", Layout::ChannelsLast}});
  }

  /// `same` gives ceil(size / stride) positions, with the odd unit of padding
  /// at the end.
  Window windowOver(Tensor x, const Ints &sizes, const Ints &strides,
                    const Ints &dilations) const {
    require(x.rank() == 4, "'x' must have rank 4, but got {0}", x.spec());
    Window window{sizes, strides, {0, 0}, {0, 0}};
    for (int64_t axis = 0; padding == Padding::Same && axis < 2; ++axis) {
      Dim size = x.dim(firstSpaceAxis(layout) + axis);
      Dim total = (ceilDiv(size, strides[axis]) - 1) * strides[axis] +
                  Dim(sizes[axis] - 1) * dilations[axis] + 1 - size;
      if (provablyLess(total, 0))
        continue;
      window.low[axis] = floorDiv(positivePart(total), 2);
      window.high[axis] = total - window.low[axis];
    }
    return window;
  }
};

struct Conv2D : Sliding {
  int64_t features = 0;
  Ints kernel;
  int64_t mode = 1;
  Ints pads{0};
  Ints stride{1};
  Ints dilation{1};
  int64_t groups = 1;

  void describe(Schema &schema) {
    schema.summary("Cross-correlates `x` with `weight`, which is laid out as "
                   "`x` is, with filters in place of the batch.");
    schema.attr("out_channel", features, "The number of filters")
        .required()
        .atLeast(1);
    schema.attr("kernel_size", kernel, "The window's height and width")
        .required()
        .atLeast(1);
    schema.attr("mode", mode, "Must be 1");
    schema.choice("pad_mode", padding, "How to pad",
                  {{"pad", Padding::Explicit},
                   {"same", Padding::Same},
                   {"valid", Padding::Valid}});
    schema
        .attr("pad", pads,
              "With pad_mode pad: one number, or top, bottom, left and right")
        .atLeast(0);
    schema.attr("stride", stride, "The step").atLeast(1);
    schema.attr("dilation", dilation, "The spacing of the window's taps")
        .atLeast(1);
    schema
        .attr("group", groups,
              "Into how many independent groups the channels divide")
        .atLeast(1);
    describeLayout(schema);
    schema.input("x");
    schema.input("weight");
  }

  Tensor build(Tensor x, Tensor weight) const {
    require(mode == 1, "'mode' must be 1, but got {0}", mode);
    require(pads.size() == 1 || pads.size() == 4,
            "'pad' must be one number or four, but got {0}", spell(pads));
    require(padding == Padding::Explicit || *llvm::max_element(pads) == 0,
            "'pad' must be 0 unless 'pad_mode' is pad, but got {0}",
            spell(pads));
    Ints dilations = heightAndWidth("dilation", dilation);
    Window window = windowOver(x, heightAndWidth("kernel_size", kernel),
                               heightAndWidth("stride", stride), dilations);
    if (padding == Padding::Explicit) {
      Ints sides = pads.size() == 1 ? Ints(4, pads[0]) : pads;
      window.low = {sides[0], sides[2]};
      window.high = {sides[1], sides[3]};
    }
    TensorSpec expected{x.element(), Shape{features} | Shape::of(window.sizes)};
    expected.shape.insert(expected.shape.begin() + channelAxis(layout, 4),
                          floorDiv(x.dim(channelAxis(layout, 4)), groups));
    weight = conform(weight, expected.shape);
    require(weight.spec() == expected,
            "'weight' must have type {0}, but got {1}", expected,
            weight.spec());
    return convolve(x, weight, layout, window, dilations, groups);
  }
};

struct MaxPool : Sliding {
  Ints kernel{1};
  Ints stride{1};

  void describe(Schema &schema) {
    schema.summary(
        "The largest element under a sliding window, channel by channel.");
    schema.attr("kernel_size", kernel, "The window's height and width")
        .atLeast(1);
    schema.attr("strides", stride, "The step").atLeast(1);
    schema.choice("pad_mode", padding, "How to pad",
                  {{"same", Padding::Same}, {"valid", Padding::Valid}});
    describeLayout(schema);
    schema.input("x");
  }

  Tensor build(Tensor x) const {
    return reduceWindow(Reduction::Max, x,
                        windowOver(x, heightAndWidth("kernel_size", kernel),
                                   heightAndWidth("strides", stride), {1, 1}),
                        firstSpaceAxis(layout));
  }
};

struct BiasAdd {
  Layout layout = Layout::ChannelsFirst;

  void describe(Schema &schema) {
    schema.summary("Adds a number to each channel.");
    schema.choice("data_format", layout, "The order of axes",
                  {{"NCHW", Layout::ChannelsFirst},
                   {"NCDHW", Layout::ChannelsFirst},
                   {"NHWC", Layout::ChannelsLast}});
    schema.input("x");
    schema.input("bias");
  }

  Tensor build(Tensor x, Tensor bias) const {
    require(x.rank() >= 2, "'x' must have rank 2 or more, but got {0}",
            x.spec());
    int64_t axis = channelAxis(layout, x.rank());
    TensorSpec expected{x.element(), {x.dim(axis)}};
    require(conform(bias, expected.shape).spec() == expected,
            "'bias' must have type {0}, but got {1}", expected, bias.spec());
    return x + alongAxis(bias, x, axis);
  }
};

struct MatMul {
  bool transposeLhs = false;
  bool transposeRhs = false;

  void describe(Schema &schema) {
    schema.summary("Multiplies two matrices.");
    schema.attr("transpose_a", transposeLhs, "Whether `a` is transposed first");
    schema.attr("transpose_b", transposeRhs, "Whether `b` is transposed first");
    schema.input("a");
    schema.input("b");
  }

  Tensor build(Tensor lhs, Tensor rhs) const {
    require(lhs.rank() == 2 && rhs.rank() == 2,
            "inputs must have rank 2, but got {0} and {1}", lhs.spec(),
            rhs.spec());
    return matmul(transposeLhs ? swapLastAxes(lhs) : lhs,
                  transposeRhs ? swapLastAxes(rhs) : rhs);
  }
};

struct Dropout {
  double keptShare = 0.5;

  void describe(Schema &schema) {
    schema.summary("Zeros elements at random, and divides the rest by "
                   "`keep_prob`. Gives that and the mask. It draws from "
                   "the instance's generator.");
    schema.attr("keep_prob", keptShare,
                "The probability that an element stays");
    schema.ignore({"Seed0", "Seed1"});
    schema.input("x");
  }

  Datum build(Tensor x) const {
    require(keptShare > 0 && keptShare <= 1,
            "'keep_prob' must be in (0, 1], but got {0}",
            AttributeSyntax<double>::print(keptShare));
    require(isFloat(x.element()), "'x' must hold floats, but got {0}",
            x.spec());
    Tensor mask = drawMask(x.shape(), keptShare);
    return {Datum::Tuple{Datum(dropOut(x, mask, keptShare)), Datum(mask)}};
  }
};

struct LogSoftmax {
  int64_t axis = -1;

  void describe(Schema &schema) {
    schema.summary("The logarithm of the softmax along an axis.");
    schema.attr("axis", axis, "The axis");
    schema.input("x");
  }

  Tensor build(Tensor x) const { return logSoftmax(x, axis); }
};
} // namespace

void mindspore::populateNeuralOps(OperatorTable &table) {
  table.add<BiasAdd>("BiasAdd");
  table.add<Conv2D>("Conv2D");
  table.add<Dropout>("Dropout");
  table.add<LogSoftmax>("LogSoftmax");
  table.add<MatMul>("MatMul");
  table.add<MaxPool>("MaxPool");
}
