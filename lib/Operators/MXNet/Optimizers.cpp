//===- Optimizers.cpp - MXNet's optimizer steps ---------------------------===//
//
// Each gives the new weight, and assigns only its own state.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Optimizer : KeepsFirstType {
  double rate = 0;
  double decay = 0;
  double gradientScale = 1;
  double gradientLimit = -1;

  void describeRate(Schema &schema) {
    schema.attr("lr", rate, "The learning rate").required();
  }

  void describeGradient(Schema &schema, std::initializer_list<StringRef> state,
                        StringRef limitName = "clip_gradient") {
    schema.attr("wd", decay, "The weight decay");
    schema.attr("rescale_grad", gradientScale, "Multiplies the gradient");
    schema.attr(limitName, gradientLimit,
                "Unless negative, the limit of the gradient's elements");
    schema.ignore({"lazy_update"});
    schema.input({"weight", "grad"});
    for (StringRef name : state)
      schema.weight(name).isAssigned = true;
  }

  static void infer(TypeFlow &flow) {
    KeepsFirstType::infer(flow);
    TypeFlow::sameShape(flow.inputs());
  }

  static Tensor limited(Tensor x, double limit) {
    return limit < 0 ? x : clamp(x, -limit, limit);
  }

  Tensor clipped(Tensor gradient) const {
    return limited(gradientScale * gradient, gradientLimit);
  }

  /// For those that add the decay before they clip.
  Tensor decayedAndClipped(Tensor gradient, Tensor weight) const {
    return limited(gradientScale * gradient + decay * weight, gradientLimit);
  }

  /// Moves a running average towards `value`.
  static Tensor average(const Variable &state, Tensor value, double kept) {
    return state.assign(kept * state.value + (1 - kept) * value);
  }
};

struct Sgd : Optimizer {
  enum class Momentum : uint8_t { None, Plain, Nesterov };

  Sgd(Momentum kind, bool hasMaster) : kind(kind), hasMaster(hasMaster) {}

  void describe(Schema &schema) {
    constexpr std::array kinds{"", " with momentum",
                               " with Nesterov's momentum"};
    schema.summary(Twine("A step of gradient descent") +
                   kinds[llvm::to_underlying(kind)] +
                   (hasMaster ? ", on a copy of the weight in float32." : "."));
    describeRate(schema);
    if (kind != Momentum::None)
      schema.attr("momentum", momentum,
                  "The share of the velocity that a step keeps");
    describeGradient(schema, {});
    schema.weight("mom").when(kind != Momentum::None, "").isAssigned = true;
    schema.weight("weight32").when(hasMaster, "").isAssigned = true;
  }

  Tensor build(Tensor weight, Tensor gradient, std::optional<Variable> velocity,
               std::optional<Variable> master) const {
    Tensor old = master ? master->value : weight;
    auto stepFrom = [&](Tensor place) {
      return -rate * (clipped(cast(gradient, old.element())) + decay * place);
    };
    Tensor step = stepFrom(old), next = old + step;
    if (velocity) {
      Tensor kept = momentum * velocity->value;
      bool looksAhead = kind == Momentum::Nesterov;
      next = next + (looksAhead ? momentum * (kept + step) : kept);
      // This one of MXNet's kernels has overwritten the weight by now.
      velocity->assign(kept + (looksAhead && master ? stepFrom(next) : step));
    }
    return master ? cast(master->assign(next), weight.element()) : next;
  }

  Momentum kind;
  bool hasMaster;
  double momentum = 0;
};

struct SignSgd : Optimizer {
  void describe(Schema &schema) {
    schema.summary("A step against the gradient's sign.");
    describeRate(schema);
    describeGradient(schema, {});
  }

  Tensor build(Tensor weight, Tensor gradient) const {
    return (1 - rate * decay) * weight - rate * sign(gradient);
  }
};

struct Signum : Optimizer {
  double momentum = 0;
  double directDecay = 0;

  void describe(Schema &schema) {
    schema.summary(
        "A step against the sign of the gradient's running average.");
    describeRate(schema);
    schema.attr("momentum", momentum,
                "The share of the average that a step keeps");
    schema.attr("wd_lh", directDecay,
                "A weight decay that bypasses the average");
    describeGradient(schema, {"mom"});
  }

  Tensor build(Tensor weight, Tensor gradient, Variable velocity) const {
    Tensor direction =
        average(velocity, -(clipped(gradient) + decay * weight), momentum);
    return (1 - rate * directDecay) * weight + rate * sign(direction);
  }
};

struct WithMoments : Optimizer {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  int64_t time = 0;

  void describeMoments(Schema &schema) {
    schema.attr("beta1", beta1,
                "The share of the first moment that a step keeps");
    schema.attr("beta2", beta2, "Likewise for the second");
    schema.attr("epsilon", epsilon, "Added to the second moment's root");
  }

  void describeTime(Schema &schema) {
    schema.attr("t", time, "The number of the step, from 1").required();
  }

  double correction(double beta) const { return 1 - std::pow(beta, time); }

  Tensor direction(Tensor gradient, const Variable &mean,
                   const Variable &variance, bool corrects = false) const {
    Tensor first =
        average(mean, gradient, beta1) / (corrects ? correction(beta1) : 1);
    return first / (sqrt(average(variance, square(gradient), beta2) /
                         (corrects ? correction(beta2) : 1)) +
                    epsilon);
  }
};

struct Adam : WithMoments {
  void describe(Schema &schema) {
    schema.summary("A step of Adam. The correction of bias is left to `lr`.");
    describeRate(schema);
    describeMoments(schema);
    describeGradient(schema, {"mean", "var"});
  }

  Tensor build(Tensor weight, Tensor gradient, Variable mean,
               Variable variance) const {
    return weight - rate * direction(decayedAndClipped(gradient, weight), mean,
                                     variance);
  }
};

struct AdamW : WithMoments {
  double eta = 1;

  void describe(Schema &schema) {
    schema.summary("A step of Adam with decoupled weight decay. Nothing "
                   "changes if the input `rescale_grad` is 0 or not finite.");
    describeRate(schema);
    describeMoments(schema);
    schema.attr("eta", eta, "Multiplies the whole step").required();
    describeGradient(schema, {"mean", "var"});
    schema.input("rescale_grad");
  }

  static void infer(TypeFlow &flow) {
    TypeFlow::sameShape(flow.inputs().drop_back());
  }

  Tensor build(Tensor weight, Tensor gradient, Variable mean, Variable variance,
               Tensor scale) const {
    scale = cast(reshape(scale, {}), weight.element());
    Tensor steps = isFinite(scale) & scale;
    auto guarded = [&](const Variable &state) {
      return Variable{state.value, [&](Tensor next) {
                        state.assign(where(steps, next, state.value));
                      }};
    };
    Tensor step = rate * direction(clipped(scale * gradient), guarded(mean),
                                   guarded(variance)) +
                  decay * weight;
    return where(steps, weight - eta * step, weight);
  }
};

struct LambDirection : WithMoments {
  bool correctsBias = true;

  LambDirection() { epsilon = 1e-6; }

  void describe(Schema &schema) {
    schema.summary(
        "The first half of a step of LAMB, which gives the direction.");
    describeMoments(schema);
    describeTime(schema);
    schema.attr("bias_correction", correctsBias,
                "Whether the moments' bias is corrected");
    describeGradient(schema, {"mean", "var"});
  }

  Tensor build(Tensor weight, Tensor gradient, Variable mean,
               Variable variance) const {
    return direction(clipped(gradient), mean, variance, correctsBias) +
           decay * weight;
  }
};

struct LambStep : KeepsFirstType {
  double rate = 0;
  double least = -1, greatest = -1;

  void describe(Schema &schema) {
    schema.summary("The second half of a step of LAMB. `r1` and `r2` are the "
                   "norms of the weight and of the direction `g`.");
    schema.attr("lr", rate, "The learning rate").required();
    schema.attr("lower_bound", least, "Unless negative, the least `r1`");
    schema.attr("upper_bound", greatest, "Unless negative, the greatest `r1`");
    schema.input({"weight", "g", "r1", "r2"});
  }

  Tensor build(Tensor weight, Tensor direction, Tensor r1, Tensor r2) const {
    r1 = clamp(r1, least < 0 ? -HUGE_VAL : least,
               greatest < 0 ? HUGE_VAL : greatest);
    return weight - rate * reshape(where(r1 & r2, r1 / r2, 1), {}) * direction;
  }
};

struct Ftml : WithMoments {
  Ftml() { beta1 = 0.6; }

  void describe(Schema &schema) {
    schema.summary("A step of Follow the Moving Leader.");
    describeRate(schema);
    describeMoments(schema);
    describeTime(schema);
    describeGradient(schema, {"d", "v", "z"}, "clip_grad");
  }

  Tensor build(Tensor weight, Tensor gradient, Variable d, Variable v,
               Variable z) const {
    gradient = decayedAndClipped(gradient, weight);
    Tensor divisor = d.assign(
        correction(beta1) / rate *
        (sqrt(average(v, square(gradient), beta2) / correction(beta2)) +
         epsilon));
    return -z.assign(beta1 * z.value + (1 - beta1) * gradient -
                     (divisor - beta1 * d.value) * weight) /
           divisor;
  }
};

struct RmsProp : Optimizer {
  explicit RmsProp(bool isCentred) : isCentred(isCentred) {}

  void describe(Schema &schema) {
    schema.summary(
        isCentred
            ? "A step of Graves's RMSProp, which is centred and has momentum."
            : "A step of RMSProp.");
    describeRate(schema);
    schema.attr("gamma1", kept, "The share of the moments that a step keeps");
    if (isCentred)
      schema.attr("gamma2", momentum, "The momentum");
    schema.attr("epsilon", epsilon, "Added under the root");
    schema.attr("clip_weights", weightLimit,
                "Unless negative, the limit of the weight's elements");
    describeGradient(schema, {"n"});
    for (StringRef name : {"g", "delta"})
      schema.weight(name).when(isCentred, "").isAssigned = true;
  }

  Tensor build(Tensor weight, Tensor gradient, Variable squares,
               std::optional<Variable> mean,
               std::optional<Variable> velocity) const {
    gradient = decayedAndClipped(gradient, weight);
    Tensor spread = average(squares, square(gradient), kept);
    if (mean)
      spread = spread - square(average(*mean, gradient, kept));
    Tensor step = -rate * gradient / sqrt(spread + epsilon);
    return limited(
        weight + (velocity ? velocity->assign(momentum * velocity->value + step)
                           : step),
        weightLimit);
  }

  bool isCentred;
  double kept = 0.95;
  double momentum = 0.9;
  double epsilon = 1e-8;
  double weightLimit = -1;
};

struct Ftrl : Optimizer {
  double l1 = 0.01;
  double beta = 1;

  void describe(Schema &schema) {
    schema.summary("A step of Follow the Regularized Leader.");
    describeRate(schema);
    schema.attr("lamda1", l1, "The strength of the L1 penalty");
    schema.attr("beta", beta, "Added to the root of the summed squares");
    describeGradient(schema, {"z", "n"});
  }

  Tensor build(Tensor weight, Tensor gradient, Variable z, Variable n) const {
    gradient = clipped(gradient);
    Tensor root = sqrt(n.assign(n.value + square(gradient)));
    Tensor sum =
        z.assign(z.value + gradient - (root - sqrt(n.value)) * weight / rate);
    return where(abs(sum) > l1,
                 -shrink(sum, l1) / ((beta + root) / rate + decay), 0);
  }
};
} // namespace

void mxnet::populateOptimizerOps(OperatorTable &table) {
  using enum Sgd::Momentum;
  table.add("sgd_update", {}, Sgd(None, /*hasMaster=*/false));
  table.add("sgd_mom_update", {}, Sgd(Plain, /*hasMaster=*/false));
  table.add("nag_mom_update", {}, Sgd(Nesterov, /*hasMaster=*/false));
  table.add("mp_sgd_update", {}, Sgd(None, /*hasMaster=*/true));
  table.add("mp_sgd_mom_update", {}, Sgd(Plain, /*hasMaster=*/true));
  table.add("mp_nag_mom_update", {}, Sgd(Nesterov, /*hasMaster=*/true));
  table.add<SignSgd>("signsgd_update");
  table.add<Signum>("signum_update");
  table.add<Adam>("adam_update");
  table.add<AdamW>("_adamw_update");
  table.add<LambDirection>("lamb_update_phase1");
  table.add<LambStep>("lamb_update_phase2");
  table.add<Ftml>("ftml_update");
  table.add("rmsprop_update", {}, RmsProp(/*isCentred=*/false));
  table.add("rmspropalex_update", {}, RmsProp(/*isCentred=*/true));
  table.add<Ftrl>("ftrl_update");
}
