//===- Optimizers.cpp - MindSpore's optimizers ----------------------------===//
//
// Each assigns its state in the order written here, and gives the new values.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

/// Declares inputs by their names. A star marks a parameter that is assigned,
/// and `grad` has the shape of the first. The others are scalars.
static void describeStep(Schema &schema, const Twine &summary,
                         StringRef inputs) {
  schema.summary(summary);
  schema.gradient(Gradient::Refused);
  schema.ignore({"use_locking"});
  for (StringRef name : llvm::split(inputs, ", ")) {
    if (name.consume_front("*"))
      schema.floats(name).likeFirst().assigned();
    else if (name == "grad")
      schema.floats(name).likeFirst();
    else
      schema.floats(name).single();
  }
}

/// Moves `average` towards `target` by `1 - decay`.
static Tensor track(const Variable &average, Operand decay, Tensor target) {
  Tensor kept = average.value * decay;
  const auto *constant = std::get_if<double>(&decay);
  return average.assign(
      kept + target * (constant ? Operand(1 - *constant) : 1 - decay));
}

static Tensor descend(const Variable &var, Tensor step) {
  return var.assign(var.value - step);
}

static Tensor correctedRate(Tensor rate, Tensor firstPower,
                            Tensor secondPower) {
  return rate * sqrt(1 - secondPower) / (1 - firstPower);
}

static Tensor gradientDescent(Variable var, Tensor rate, Tensor g) {
  return descend(var, rate * g);
}

static Tensor proximalDescent(Variable var, Tensor rate, Tensor l1, Tensor l2,
                              Tensor g) {
  return var.assign(shrink(var.value - rate * g, rate * l1) / (1 + rate * l2));
}

static Datum proximalAdagrad(Variable var, Variable accum, Tensor rate,
                             Tensor l1, Tensor l2, Tensor g) {
  Tensor sum = accum.assign(accum.value + g * g);
  return tupleOf({proximalDescent(var, rate / sqrt(sum), l1, l2, g), sum});
}

static Datum adaMax(Variable var, Variable m, Variable v, Tensor power,
                    Tensor rate, Tensor beta1, Tensor beta2, Tensor epsilon,
                    Tensor g) {
  Tensor first = track(m, beta1, g),
         bound = v.assign(maximum(beta2 * v.value, abs(g)));
  return tupleOf({descend(var, rate / (1 - power) * first / (bound + epsilon)),
                  first, bound});
}

static Datum adamWeightDecay(Variable var, Variable m, Variable v, Tensor rate,
                             Tensor beta1, Tensor beta2, Tensor epsilon,
                             Tensor decay, Tensor g) {
  Tensor first = track(m, beta1, g), second = track(v, beta2, g * g);
  return tupleOf({descend(var, rate * (first / (sqrt(second) + epsilon) +
                                       decay * var.value)),
                  first, second});
}

static Datum adadelta(Variable var, Variable accum, Variable updates,
                      Tensor rate, Tensor rho, Tensor epsilon, Tensor g) {
  Tensor squares = track(accum, rho, g * g),
         step = g * sqrt(updates.value + epsilon) / sqrt(squares + epsilon);
  Tensor steps = track(updates, rho, step * step);
  return tupleOf({descend(var, rate * step), squares, steps});
}

static Tensor dualAveraging(Variable var, Variable accum, Variable squares,
                            Tensor g, Tensor rate, Tensor l1, Tensor l2,
                            Tensor step) {
  Tensor sum = accum.assign(accum.value + g),
         root = sqrt(squares.assign(squares.value + g * g)),
         count = cast(step, g.element());
  return var.assign(-rate * shrink(sum, l1 * count) /
                    (l2 * count * rate + root));
}

template <bool IsPower>
static Datum bySigns(Variable var, Variable m, Tensor rate, Tensor base,
                     Tensor decay, Tensor beta, Tensor g) {
  Tensor average = track(m, beta, g),
         agreement = decay * sign(g) * sign(average);
  return tupleOf(
      {descend(var,
               rate * (IsPower ? exp(base * agreement) : base + agreement) * g),
       average});
}

static Tensor rmsProp(Variable var, Variable squares, Variable moment,
                      Tensor rate, Tensor g, Tensor decay, Tensor momentum,
                      Tensor epsilon) {
  Tensor root = sqrt(track(squares, decay, g * g) + epsilon);
  return descend(var, moment.assign(momentum * moment.value + rate * g / root));
}

static Tensor centredRmsProp(Variable var, Variable means, Variable squares,
                             Variable moment, Tensor g, Tensor rate,
                             Tensor decay, Tensor momentum, Tensor epsilon) {
  Tensor centre = track(means, decay, g),
         root = sqrt(track(squares, decay, g * g) - centre * centre + epsilon);
  return descend(var, moment.assign(momentum * moment.value + rate * g / root));
}

static Tensor followLeader(Variable var, Variable accum, Variable linear,
                           Tensor g, Tensor rate, Tensor l1, Tensor l2,
                           Tensor ratePower) {
  // The usual power is a root, which unlike `pow` is vector code.
  auto raised = [&](Tensor x) {
    return llvm::equal(constantElements(ratePower), std::array{-0.5})
               ? sqrt(x)
               : pow(x, -ratePower);
  };
  Tensor scale = raised(accum.assign(accum.value + g * g));
  Tensor sum = linear.assign(linear.value + g -
                             (scale - raised(accum.value)) / rate * var.value);
  return var.assign(
      where(abs(sum) > l1, -shrink(sum, l1) / (scale / rate + 2 * l2), 0));
}

namespace {
template <auto Function, Text Inputs, Text Summary>
struct Step {
  static void describe(Schema &schema) {
    describeStep(schema, Summary.characters.data(), Inputs.characters.data());
  }
  static constexpr auto build = Function;
};

struct DualAveraging {
  static void describe(Schema &schema) {
    describeStep(schema, "Adagrad with dual averaging.",
                 "*var, *accum, *squared_accum, grad, lr, l1, l2");
    schema.integers("step").single();
  }
  static constexpr auto build = dualAveraging;
};

struct Adam {
  bool nesterov = false;

  void describe(Schema &schema) {
    describeStep(schema,
                 "Adam. The two powers correct the bias of its moments.",
                 "*var, *m, *v, beta1_power, beta2_power, lr, beta1, beta2, "
                 "epsilon, grad");
    schema.attr("use_nesterov", nesterov, "Whether the step looks ahead");
  }

  Datum build(Variable var, Variable m, Variable v, Tensor power1,
              Tensor power2, Tensor rate, Tensor beta1, Tensor beta2,
              Tensor epsilon, Tensor g) const {
    Tensor first = track(m, beta1, g), second = track(v, beta2, g * g),
           direction = nesterov ? beta1 * first + (1 - beta1) * g : first;
    return tupleOf({descend(var, correctedRate(rate, power1, power2) *
                                     direction / (sqrt(second) + epsilon)),
                    first, second});
  }
};

struct AmsGrad {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;

  void describe(Schema &schema) {
    describeStep(schema, "Adam, dividing by the greatest second moment so far.",
                 "*var, *m, *v, *vhat, beta1_power, beta2_power, lr, grad");
    schema.attr("beta1", beta1, "The decay of the first moment");
    schema.attr("beta2", beta2, "The decay of the second moment");
    schema.attr("epsilon", epsilon, "Added to the divisor");
  }

  Datum build(Variable var, Variable m, Variable v, Variable most,
              Tensor power1, Tensor power2, Tensor rate, Tensor g) const {
    Tensor first = track(m, beta1, g), second = track(v, beta2, g * g),
           greatest = most.assign(maximum(most.value, second));
    return tupleOf({descend(var, correctedRate(rate, power1, power2) * first /
                                     (sqrt(greatest) + epsilon)),
                    first, second, greatest});
  }
};

template <bool HasEpsilon>
struct Adagrad {
  double epsilon = 0;
  bool accumulates = true;

  void describe(Schema &schema) {
    describeStep(schema,
                 "Adagrad: divides the step by the root of the summed squares.",
                 "*var, *accum, lr, grad");
    if (HasEpsilon)
      schema.attr("epsilon", epsilon, "Added to the divisor").required();
    schema.attr("update_slots", accumulates, "Whether `accum` grows");
  }

  Datum build(Variable var, Variable accum, Tensor rate, Tensor g) const {
    Tensor sum = accumulates ? accum.assign(accum.value + g * g) : accum.value;
    return tupleOf({descend(var, rate * g / (sqrt(sum) + epsilon)), sum});
  }
};

struct Momentum {
  bool nesterov = false;
  double gradientScale = 1;

  void describe(Schema &schema) {
    describeStep(schema, "Gradient descent with momentum.",
                 "*variable, *accumulation, learning_rate, grad, momentum");
    schema.attr("use_nesterov", nesterov, "Whether the step looks ahead");
    schema.attr("gradient_scale", gradientScale,
                "Multiplies the gradient first");
  }

  Tensor build(Variable var, Variable accum, Tensor rate, Tensor g,
               Tensor momentum) const {
    Tensor slope = g * gradientScale,
           velocity = accum.assign(accum.value * momentum + slope);
    return descend(var,
                   (nesterov ? velocity * momentum + slope : velocity) * rate);
  }
};

struct KerasMomentum {
  bool nesterov = false;

  void describe(Schema &schema) {
    describeStep(schema,
                 "Gradient descent with momentum, where `accum` includes the "
                 "learning rate.",
                 "*var, *accum, lr, grad, momentum");
    schema.attr("use_nesterov", nesterov, "Whether the step looks ahead");
  }

  Datum build(Variable var, Variable accum, Tensor rate, Tensor g,
              Tensor momentum) const {
    Tensor velocity = accum.assign(momentum * accum.value - rate * g);
    return tupleOf(
        {var.assign(var.value +
                    (nesterov ? momentum * velocity - rate * g : velocity)),
         velocity});
  }
};

struct Sgd {
  double dampening = 0;
  double decay = 0;
  bool nesterov = false;

  void describe(Schema &schema) {
    describeStep(schema,
                 "Gradient descent with momentum. Where `stat` is positive the "
                 "step is the first, and sets `accum` to the gradient.",
                 "*var, grad, lr, *accum, momentum, *stat");
    schema.attr("dampening", dampening,
                "The share of the gradient that `accum` leaves out");
    schema.attr("weight_decay", decay,
                "The factor of `var` that is added to the gradient");
    schema.attr("nesterov", nesterov, "Whether the step looks ahead");
    require(!nesterov || dampening == 0,
            "'dampening' must be 0 with 'nesterov', but got {0}", dampening);
  }

  Tensor build(Variable var, Tensor g, Tensor rate, Variable accum,
               Tensor momentum, Variable isFirst) const {
    g = decay == 0 ? g : g + decay * var.value;
    Tensor hasMomentum = momentum > 0,
           velocity = where(isFirst.value > 0, g,
                            momentum * accum.value + (1 - dampening) * g);
    accum.assign(where(hasMomentum, velocity, accum.value));
    isFirst.assign(where(hasMomentum & (isFirst.value > 0), 0, isFirst.value));
    return descend(
        var, rate * where(hasMomentum,
                          nesterov ? g + momentum * velocity : velocity, g));
  }
};

/// Lets a dense step work on some rows of three parameters.
struct SparseStep {
  static void describeRows(Schema &schema) {
    schema.floats("grad").ranks(1);
    schema.integers("indices").rank(1);
  }

  static Datum onRows(std::array<Variable, 3> state, Tensor g, Tensor indices,
                      function_ref<void(ArrayRef<Variable>, Tensor)> step) {
    indices = checkRange(indices, 0, state[0].value.dim(0), "'indices'");
    Tensors results;
    SmallVector<Variable, 3> rows;
    for (const Variable &whole : state) {
      rows.push_back({gather(whole.value, indices, 0),
                      [&, position = results.size()](Tensor next) {
                        results[position] = whole.assign(
                            overwrite(whole.value, indices, next, 0));
                      }});
      results.push_back(whole.value);
    }
    step(rows, withShape(g, rows[0].value.shape(), "grad"));
    return tupleOf(results);
  }
};

struct SparseAdadelta : SparseStep {
  double epsilon = 0;

  void describe(Schema &schema) {
    describeStep(schema,
                 "`ApplyAdadelta` on the rows that `indices` names. Of equal "
                 "indices, the last counts.",
                 "*var, *accum, *accum_update, lr, rho");
    describeRows(schema);
    schema.attr("epsilon", epsilon, "Added under both roots")
        .required()
        .atLeast(0);
  }

  Datum build(Variable var, Variable accum, Variable updates, Tensor rate,
              Tensor rho, Tensor g, Tensor indices) const {
    return onRows({var, accum, updates}, g, indices,
                  [&](ArrayRef<Variable> rows, Tensor slope) {
                    adadelta(rows[0], rows[1], rows[2], rate, rho,
                             scalar(epsilon, slope.element()), slope);
                  });
  }
};

struct SparseRmsProp : SparseStep {
  double rho = 0;
  double momentum = 0;
  double epsilon = 0;

  void describe(Schema &schema) {
    describeStep(schema,
                 "`ApplyRMSProp` on the rows that `indices` names. Of equal "
                 "indices, the last counts.",
                 "*var, *ms, *mom, lr");
    describeRows(schema);
    schema.attr("rho", rho, "The decay of the mean square")
        .required()
        .atLeast(0);
    schema.attr("momentum", momentum, "The decay of `mom`")
        .required()
        .atLeast(0);
    schema.attr("epsilon", epsilon, "Added under the root")
        .required()
        .atLeast(0);
  }

  Datum build(Variable var, Variable squares, Variable moment, Tensor rate,
              Tensor g, Tensor indices) const {
    return onRows({var, squares, moment}, g, indices,
                  [&](ArrayRef<Variable> rows, Tensor slope) {
                    ElementType element = slope.element();
                    rmsProp(rows[0], rows[1], rows[2], rate, slope,
                            scalar(rho, element), scalar(momentum, element),
                            scalar(epsilon, element));
                  });
  }
};

struct Lars {
  double epsilon = 1e-5;
  double trust = 0.001;
  bool clips = false;

  void describe(Schema &schema) {
    schema.summary("The gradient with weight decay, scaled by the ratio of the "
                   "norms of `weight` and of itself. It assigns nothing.");
    schema.attr("epsilon", epsilon, "Added to the divisor");
    schema.attr("hyperpara", trust, "Multiplies the ratio");
    schema.attr("use_clip", clips,
                "Whether the ratio is divided by `lr` and limited to 1");
    schema.floats("weight");
    schema.floats("grad").likeFirst();
    schema.scalars(
        {"weight_square_sum", "grad_square_sum", "weight_decay", "lr"});
  }

  Tensor build(Tensor w, Tensor g, Tensor weightSquares, Tensor gradientSquares,
               Tensor decay, Tensor rate) const {
    Tensor length = sqrt(weightSquares),
           ratio = trust * length /
                   (sqrt(gradientSquares) + decay * length + epsilon);
    return (clips ? minimum(ratio / rate, 1) : ratio) * (g + decay * w);
  }
};
} // namespace

void mindspore::populateOptimizerOps(OperatorTable &table) {
  table.add<Adam>("Adam");
  table.add<Step<
      adamWeightDecay, "*var, *m, *v, lr, beta1, beta2, epsilon, decay, grad",
      "Adam with decoupled weight decay, and no correction of bias.">>(
      "AdamWeightDecay");
  table.add<AmsGrad>("ApplyAdamWithAmsgrad");
  table.add<
      Step<adaMax, "*var, *m, *v, beta1_power, lr, beta1, beta2, epsilon, grad",
           "Adam with the infinity norm.">>("ApplyAdaMax");
  table
      .add<Step<adadelta, "*var, *accum, *accum_update, lr, rho, epsilon, grad",
                "Adadelta.">>("ApplyAdadelta");
  table.add<Adagrad<false>>("ApplyAdagrad");
  table.add<Adagrad<true>>("ApplyAdagradV2");
  table.add<DualAveraging>("ApplyAdagradDA");
  table.add<Step<bySigns<false>, "*var, *m, lr, alpha, sign_decay, beta, grad",
                 "AddSign: the step grows where the gradient and its average "
                 "agree in sign.">>("ApplyAddSign");
  table
      .add<Step<bySigns<true>, "*var, *m, lr, logbase, sign_decay, beta, grad",
                "PowerSign: as `ApplyAddSign`, but by an exponential factor.">>(
          "ApplyPowerSign");
  table.add<Step<rmsProp, "*var, *ms, *mom, lr, grad, decay, momentum, epsilon",
                 "RMSProp, with `epsilon` under the root.">>("ApplyRMSProp");
  table.add<Step<centredRmsProp,
                 "*var, *mean_gradient, *mean_square, *moment, grad, lr, "
                 "decay, momentum, epsilon",
                 "RMSProp with the variance in the place of the mean square.">>(
      "ApplyCenteredRMSProp");
  table.add<
      Step<followLeader, "*var, *accum, *linear, grad, lr, l1, l2, lr_power",
           "Follow the Regularized Leader.">>("ApplyFtrl");
  table.add<
      Step<gradientDescent, "*var, alpha, grad", "Subtracts `alpha * grad`.">>(
      "ApplyGradientDescent");
  table.add<
      Step<proximalDescent, "*var, alpha, l1, l2, grad",
           "Gradient descent, and then the proximal step of both penalties.">>(
      "ApplyProximalGradientDescent");
  table.add<Step<proximalAdagrad, "*var, *accum, lr, l1, l2, grad",
                 "`ApplyProximalGradientDescent` at Adagrad's rate.">>(
      "ApplyProximalAdagrad");
  table.add<Momentum>("ApplyMomentum");
  table.add<KerasMomentum>("ApplyKerasMomentum");
  table.add<Sgd>("SGD");
  table.add<SparseAdadelta>("SparseApplyAdadelta");
  table.add<SparseRmsProp>("SparseApplyRMSProp");
  table.add<Lars>("LARSUpdate");
}
