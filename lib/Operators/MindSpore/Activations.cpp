//===- Activations.cpp - MindSpore's activations --------------------------===//

#include "Activated.h"

using namespace graft;
using namespace graft::mindspore;

static Tensor relu6(Tensor x) { return where(x >= 6, 6, relu(x)); }
static Tensor hardSwish(Tensor x) { return x * hardSigmoid(x); }
static Tensor swish(Tensor x) { return x * sigmoid(x); }
static Tensor fastGelu(Tensor x) { return x * sigmoid(1.702 * x); }
static Tensor mish(Tensor x) { return x * tanh(softplus(x)); }
static Tensor celu(Tensor x, double alpha) {
  return where(x > 0, x, alpha * expm1(minimum(x, 0) / alpha));
}
static Tensor hardShrink(Tensor x, double limit) {
  return where(abs(x) <= limit, 0, x);
}
static Tensor softShrink(Tensor x, double limit) { return shrink(x, limit); }
static Tensor leaky(Tensor x, double slope) { return leakyRelu(x, slope); }

static Tensor learnedLeaky(Tensor x, Tensor slope) {
  if (slope.shape().numElements() == 1)
    return leakyRelu(x, reshape(slope, {}));
  return leakyRelu(x, alongAxis(withShape(slope, {x.dim(1)}, "slope"), x, 1));
}

static Tensor gatedLinear(Tensor x, int64_t axis) {
  Tensors halves = splitEvenly(x, axis, 2);
  return halves[0] * sigmoid(halves[1]);
}

static Tensor plainSoftmax(Tensor x, int64_t axis) { return softmax(x, axis); }

void Activated::describeActivation(Schema &schema) {
  using enum Kind;
  schema.choice("activation_type", kind, "The function",
                {{"no_activation", None},
                 {"linear", None},
                 {"relu", Relu},
                 {"relu1", Relu1},
                 {"relu6", Relu6},
                 {"sigmoid", Sigmoid},
                 {"tanh", Tanh},
                 {"abs", Abs},
                 {"sign", Sign},
                 {"softsign", Softsign},
                 {"softplus", Softplus},
                 {"selu", Selu},
                 {"hard_tanh", HardTanh},
                 {"elu", Elu},
                 {"leaky_relu", LeakyRelu},
                 {"thresholdrelu", Threshold},
                 {"hsigmoid", HardSigmoid},
                 {"hswish", HardSwish},
                 {"swish", Swish},
                 {"gelu", Gelu}});
}

Tensor Activated::activate(Tensor x) const {
  switch (kind) {
  case Kind::None:
    return x;
  case Kind::Relu:
    return relu(x);
  case Kind::Relu1:
    return clamp(x, -1, 1);
  case Kind::Relu6:
    return relu6(x);
  case Kind::Sigmoid:
    return sigmoid(x);
  case Kind::Tanh:
    return tanh(x);
  case Kind::Abs:
    return abs(x);
  case Kind::Sign:
    return sign(x);
  case Kind::Softsign:
    return softsign(x);
  case Kind::Softplus:
    return softplus(x);
  case Kind::Selu:
    return selu(x);
  case Kind::HardTanh:
    return clamp(x, least, greatest);
  case Kind::Elu:
    return elu(x, alpha);
  case Kind::LeakyRelu:
    return leakyRelu(x, alpha);
  case Kind::Threshold:
    return where(x > alpha, x, 0);
  case Kind::HardSigmoid:
    return hardSigmoid(x);
  case Kind::HardSwish:
    return hardSwish(x);
  case Kind::Swish:
    return swish(x);
  case Kind::Gelu:
    return isApproximate ? approximateGelu(x) : gelu(x);
  }
  llvm_unreachable("unhandled activation");
}

namespace {
struct Activation : Activated {
  void describe(Schema &schema) {
    schema.summary("One of MindSpore Lite's activations.");
    describeActivation(schema);
    schema.attr("alpha", alpha,
                "For elu and leaky_relu the factor below 0; for thresholdrelu "
                "the threshold");
    schema.attr("min_val", least, "The lower bound of hard_tanh");
    schema.attr("max_val", greatest, "The upper bound of hard_tanh");
    schema.attr("approximate", isApproximate,
                "Whether gelu takes the form with tanh");
    schema.input("x");
  }

  Tensor build(Tensor x) const { return cast(activate(widen(x)), x.element()); }
};

struct WithConstant {
  Tensor (*function)(Tensor, double);
  StringRef name;
  /// The default, if there is one.
  std::optional<double> initial;
  StringRef summary;
  double value = 0;

  void describe(Schema &schema) {
    schema.summary(summary);
    value = initial.value_or(0);
    Schema::Rules rules = schema.attr(name, value, "See above");
    if (!initial)
      rules.required();
    if (name == "lambd")
      rules.atLeast(0);
    require(function != celu || value != 0, "'alpha' must not be 0");
    schema.floats("x");
  }

  Tensor build(Tensor x) const { return function(x, value); }
};

struct AlongAxis {
  Tensor (*function)(Tensor, int64_t);
  StringRef summary;
  Ints axis{-1};

  void describe(Schema &schema) {
    schema.summary(summary);
    schema.attr("axis", axis, "The axis").entries(1);
    schema.floats("x");
  }

  Tensor build(Tensor x) const { return function(x, x.axis(axis.front())); }
};

struct ReluWithMask {
  static void describe(Schema &schema) {
    schema.summary("`max(x, 0)`, and `u8[N, ceil(C / 16), H, W, 2]` with a bit "
                   "for each positive element, lowest first. For 8-bit `x`, "
                   "that has 32 channels in 4 bytes.");
    schema.input("x").rank(4);
  }

  static Datum build(Tensor x) {
    int64_t bytes = traits(x.element()).bytes == 1 ? 4 : 2;
    Dim blocks = ceilDiv(x.dim(1), 8 * bytes);
    Tensor bits =
        splitAxis(cropOrPad(x > 0, 1, 0, blocks * 8 * bytes - x.dim(1)), 1,
                  {blocks, bytes, 8});
    return tupleOf({relu(x), packBits(transpose(bits, {0, 1, 4, 5, 2, 3}))});
  }
};

template <Tensor (*Function)(Tensor), Text Summary>
using OnFloats = Simple<Function, "floats x", Summary>;
} // namespace

void mindspore::populateActivationOps(OperatorTable &table) {
  table.add<Activation>("Activation");
  table.add<Simple<relu, "x", "`max(x, 0)`.">>("ReLU");
  table.add<Simple<relu6, "x", "`min(max(x, 0), 6)`.">>("ReLU6");
  table.add<ReluWithMask>("ReLUV2");
  table.add<Simple<learnedLeaky, "floats x, floats slope",
                   "Below 0, `slope * x`, with one slope or one for each "
                   "position on axis 1.">>("PReLU");
  table.add<OnFloats<fastGelu, "`x * sigmoid(1.702 * x)`.">>("FastGeLU");
  table.add<OnFloats<approximateGelu,
                     "The Gaussian error linear unit, in its form with tanh.">>(
      "GeLU");
  table.add<OnFloats<hardSigmoid, "`ReLU6(x + 3) / 6`.">>("HSigmoid");
  table.add<OnFloats<hardSwish, "`x * HSigmoid(x)`.">>("HSwish");
  table.add<OnFloats<mish, "`x * tanh(Softplus(x))`.">>("Mish");
  table.add<OnFloats<selu, "The scaled exponential linear unit.">>("SeLU");
  table.add<OnFloats<swish, "`x * sigmoid(x)`.">>("SiLU");
  table.add<OnFloats<softplus, "`log(1 + exp(x))`.">>("Softplus");
  table.add<OnFloats<softsign, "`x / (1 + abs(x))`.">>("Softsign");
  table.add("CeLU", {},
            WithConstant{celu, "alpha", 1,
                         "Below 0, `alpha * (exp(x / alpha) - 1)`."});
  table.add("Elu", {},
            WithConstant{elu, "alpha", 1, "Below 0, `alpha * (exp(x) - 1)`."});
  table.add("HShrink", {},
            WithConstant{hardShrink, "lambd", 0.5,
                         "0 where `abs(x) <= lambd`, and `x` elsewhere."});
  table.add("SoftShrink", {},
            WithConstant{softShrink, "lambd", 0.5,
                         "Moves `x` towards 0 by `lambd`, but not past it."});
  table.add("LeakyRelu", {},
            WithConstant{leaky, "negative_slope", std::nullopt,
                         "Below 0, `negative_slope * x`."});
  table.add(
      "GLU", {},
      AlongAxis{
          gatedLinear,
          "The first half along an axis, times the sigmoid of the second."});
  table.add("Softmax", {},
            AlongAxis{plainSoftmax, "The softmax along an axis."});
  table.add(
      "LogSoftmax", {},
      AlongAxis{logSoftmax, "The logarithm of the softmax along an axis."});
}
