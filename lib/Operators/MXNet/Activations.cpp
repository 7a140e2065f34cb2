//===- Activations.cpp - MXNet's activation functions ---------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Activation : KeepsType {
  Tensor (*function)(Tensor) = relu;

  void describe(Schema &schema) {
    schema.summary("Applies an activation function to each element.");
    schema
        .choice("act_type", function,
                "The function; softrelu is log(1 + exp(x))",
                {{"relu", relu},
                 {"sigmoid", sigmoid},
                 {"softrelu", softplus},
                 {"softsign", softsign},
                 {"tanh", graft::tanh}})
        .required();
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    return cast(function(widen(data)), data.element());
  }
};

struct LeakyRelu {
  enum class Kind : uint8_t { Elu, Gelu, Leaky, Prelu, Rrelu, Selu };

  Kind kind = Kind::Leaky;
  double slope = 0.25;
  double lowerBound = 0.125;
  double upperBound = 0.334;
  bool isTraining = false;

  void describe(Schema &schema) {
    schema.summary("Applies an activation function that lets some of a "
                   "negative input through.");
    schema.choice("act_type", kind, "The function; gelu uses erf",
                  {{"elu", Kind::Elu},
                   {"gelu", Kind::Gelu},
                   {"leaky", Kind::Leaky},
                   {"prelu", Kind::Prelu},
                   {"rrelu", Kind::Rrelu},
                   {"selu", Kind::Selu}});
    schema.attr("slope", slope, "The factor below zero, for leaky and elu");
    schema.attr("lower_bound", lowerBound,
                "For rrelu, whose slope is random in training and otherwise "
                "the mean of the bounds");
    schema.attr("upper_bound", upperBound, "For rrelu");
    schema.input("data");
    schema.weight("gamma").when(kind == Kind::Prelu, "for prelu");
    isTraining = schema.has(trainingHint);
  }

  static void infer(TypeFlow &flow) {
    Port data = flow.input("data"), gamma = flow.input("gamma");
    flow.oneElementType();
    TypeFlow::sameType({data, flow.output()});
    // One slope for each channel is only the default.
    if (!gamma.rank() && data.rank() >= 2)
      gamma.expectShape({data.dim(1)});
  }

  /// MXNet lines the slopes up with axes 1 and 0, where NumPy would begin at
  /// the last.
  static Tensor slopesFor(Tensor data, Tensor gamma) {
    if (gamma.shape() == data.shape())
      return gamma;
    require(gamma.rank() <= std::min<int64_t>(data.rank(), 2),
            "'gamma' must have a slope for each channel of {0}, but got {1}",
            data.spec(), gamma.spec());
    bool fitsChannels =
        gamma.rank() == 1 && data.rank() >= 2 && gamma.dim(0) == data.dim(1);
    return broadcastAlong(gamma, data.shape(),
                          fitsChannels ? Ints{1} : axisRange(0, gamma.rank()));
  }

  Tensor build(Tensor data, std::optional<Tensor> gamma) const {
    requireFloat(data);
    if (gamma)
      return leakyRelu(data, slopesFor(data, *gamma));
    return cast(apply(widen(data)), data.element());
  }

  Tensor apply(Tensor x) const {
    switch (kind) {
    case Kind::Elu:
      return elu(x, slope);
    case Kind::Gelu:
      return gelu(x);
    case Kind::Selu:
      return selu(x);
    case Kind::Rrelu:
      if (isTraining)
        return leakyRelu(x, lowerBound +
                                (upperBound - lowerBound) *
                                    cast(drawUniform(x.shape()), x.element()));
      return leakyRelu(x, (lowerBound + upperBound) / 2);
    default:
      return leakyRelu(x, slope);
    }
  }
};

struct Dropout : KeepsType {
  double droppedShare = 0.5;
  bool isAlwaysOn = false;
  Ints sharedAxes;
  bool isTraining = false;

  void describe(Schema &schema) {
    schema.summary("In training, zeros elements at random and divides the rest "
                   "by `1 - p`.");
    schema.attr("p", droppedShare, "The probability that an element is dropped")
        .atLeast(0);
    schema.choice("mode", isAlwaysOn, "Whether inference drops elements too",
                  {{"always", true}, {"training", false}});
    schema.attr("axes", sharedAxes,
                "The axes along which elements share their fate");
    schema.ignore({"cudnn_off"});
    schema.input("data");
    isTraining = schema.has(trainingHint);
  }

  Tensor build(Tensor data) const {
    require(droppedShare <= 1, "'p' must be at most 1, but got {0}",
            AttributeSyntax<double>::print(droppedShare));
    if (droppedShare == 0 || !(isTraining || isAlwaysOn))
      return data;
    requireFloat(data);
    Shape shape = data.shape();
    for (int64_t axis : sharedAxes)
      shape[data.axis(axis)] = 1;
    return dropOut(data, drawMask(shape, 1 - droppedShare), 1 - droppedShare);
  }
};

struct HardSigmoid : KeepsType {
  double slope = 0.2;
  double offset = 0.5;

  void describe(Schema &schema) {
    schema.summary("`alpha * data + beta`, clipped to [0, 1].");
    schema.attr("alpha", slope, "The slope");
    schema.attr("beta", offset, "The value at 0");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    // Unlike `clip`, it has no slope at its bounds.
    Tensor line = slope * data + offset;
    return where(line <= 0, 0, where(line >= 1, 1, line));
  }
};

struct SmoothL1 : KeepsType {
  double sigma = 1;

  void describe(Schema &schema) {
    schema.summary(
        "`(scalar * data)^2 / 2` near zero, and beyond that a line of "
        "slope 1.");
    schema.attr("scalar", sigma, "The parabola ends at `1 / scalar^2`");
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    return smoothAbs(data, 1 / (sigma * sigma));
  }
};

struct Quadratic : KeepsType {
  double a = 0, b = 0, c = 0;

  void describe(Schema &schema) {
    schema.summary("`a * data^2 + b * data + c`.");
    schema.attr("a", a, "The coefficient of the square");
    schema.attr("b", b, "The coefficient of `data`");
    schema.attr("c", c, "The constant");
    schema.input("data");
  }

  Tensor build(Tensor data) const { return data * (a * data + b) + c; }
};
} // namespace

void mxnet::populateActivationOps(OperatorTable &table) {
  table.add<Activation>("Activation", {"_npx_activation"});
  table.add<Dropout>("Dropout", {"_npx_dropout"});
  table.add<LeakyRelu>("LeakyReLU", {"_npx_leaky_relu"});
  table.add<HardSigmoid>("hard_sigmoid");
  table.add<SmoothL1>("smooth_l1", {"_npx_smooth_l1"});
  table.add<Quadratic>("_contrib_quadratic");
}
