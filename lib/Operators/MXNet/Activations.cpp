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

struct Softmax {
  int64_t axis = -1;
  std::optional<double> temperature;
  std::optional<ElementType> element;
  std::optional<bool> useLength = false;

  void describe(Schema &schema) {
    schema.summary("Turns scores into probabilities along an axis.");
    schema.attr("axis", axis, "The axis that sums to 1");
    schema.attr("temperature", temperature, "Divides the scores first");
    schema.attr("dtype", element, "The output's type, if not the input's");
    schema.attr("use_length", useLength,
                "Whether positions from `length` on are left out and give 0");
    schema.input("data");
    schema.input("length").when(useLength == true, "with use_length");
  }

  void infer(TypeFlow &flow) const {
    Port data = flow.input("data");
    if (!element)
      TypeFlow::sameType({data, flow.output()});
    std::optional<Shape> shape = data.shape();
    if (!shape || axis < -shape->rank() || axis >= shape->rank())
      return;
    Shape rows = shape->pick(
        otherAxes(axis < 0 ? axis + shape->rank() : axis, shape->rank()));
    flow.input("length").expectShape(
        rows.empty() ? PartialShape{1}
                     : PartialShape(rows.begin(), rows.end()));
  }

  Tensor build(Tensor data, std::optional<Tensor> length) const {
    requireFloat(data);
    ElementType result = element.value_or(data.element());
    require(isFloat(result), "'dtype' must be a float type, but got {0}",
            result);
    Tensor scores =
        result == ElementType::F64 ? cast(data, result) : widen(data);
    std::optional<Tensor> mask;
    if (length) {
      Shape rows = data.shape();
      rows[data.axis(axis)] = 1;
      mask = alongAxis(iota(data.dim(axis)), data, axis) <
             reshape(cast(*length, ElementType::I64), rows);
    }
    return cast(softmax(scores / temperature.value_or(1), axis, mask), result);
  }
};
} // namespace

void mxnet::populateActivationOps(OperatorTable &table) {
  table.add<Activation>("Activation");
  table.add<Dropout>("Dropout");
  table.add<LeakyRelu>("LeakyReLU");
  table.add<Softmax>("softmax");
}
