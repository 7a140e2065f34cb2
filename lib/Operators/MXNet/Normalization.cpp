//===- Normalization.cpp - MXNet's normalization layers -------------------===//

#include "Families.h"
#include "graft/Operators/Gradients.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct BatchNorm {
  double epsilon = 1e-3;
  double momentum = 0.9;
  bool fixGamma = true;
  bool useGlobalStats = false;
  bool outputStatistics = false;
  int64_t axis = 1;
  bool usesBatch = false;

  void describe(Schema &schema) {
    schema.summary(
        "Normalizes each channel, then scales and shifts it. Training uses the "
        "batch's mean and variance, and moves "
        "`moving_mean` and `moving_var` towards them; inference uses those.");
    schema.attr("eps", epsilon, "Added to the variance");
    schema.attr("momentum", momentum,
                "The share of the moving statistics that a step keeps");
    schema.attr("fix_gamma", fixGamma, "Whether 1 takes the place of `gamma`");
    schema.attr("use_global_stats", useGlobalStats,
                "Whether training behaves as inference does");
    schema.attr("output_mean_var", outputStatistics,
                "Whether the mean and the inverse deviation are outputs too");
    schema.attr("axis", axis, "The axis of the channels");
    schema.ignore({"cudnn_off", "min_calib_range", "max_calib_range"});
    schema.input("data");
    usesBatch = schema.has(trainingHint) && !useGlobalStats;
    schema.weight("gamma");
    schema.weight("beta");
    schema.weight("moving_mean").isAssigned = usesBatch;
    schema.weight("moving_var").isAssigned = usesBatch;
    schema.outputs(outputStatistics ? 3 : 1);
  }

  void infer(TypeFlow &flow) const {
    Port data = flow.input("data");
    TypeFlow::sameType({data, flow.output()});
    // With 16-bit data, MXNet keeps the parameters in f32.
    std::optional<ElementType> element = data.element();
    for (const Port &parameter : flow.inputs().drop_front())
      parameter.expect(
          {element ? std::optional(computeType(*element)) : std::nullopt,
           PartialShape{data.dim(axis)}});
  }

  /// A statistic that has no value is not a parameter, and is reported later.
  void move(const Datum &statistic, Tensor target) const {
    if (const auto *moving = statistic.getIf<Variable>())
      moving->assign(moving->value * momentum + target * (1 - momentum));
  }

  Tensors build(Tensor data, Tensor gamma, Tensor beta, const Datum &movingMean,
                const Datum &movingVariance) const {
    requireFloat(data);
    if (!usesBatch)
      return byStatistics(data, gamma, beta, movingMean.to<Tensor>(),
                          movingVariance.to<Tensor>());
    auto [values, mean, variance, deviation] = standardize(
        widen(data), otherAxes(data.axis(axis), data.rank()), epsilon);
    move(movingMean, reshape(mean, beta.shape()));
    move(movingVariance, reshape(variance, beta.shape()));
    Tensor scaled = fixGamma ? values : values * alongAxis(gamma, data, axis);
    return {cast(scaled + alongAxis(beta, data, axis), data.element()),
            stopGradient(reshape(mean, beta.shape())),
            stopGradient(1 / reshape(deviation, beta.shape()))};
  }

  Tensors byStatistics(Tensor data, Tensor gamma, Tensor beta, Tensor mean,
                       Tensor variance) const {
    Tensor inverseDeviation = 1 / sqrt(variance + epsilon);
    Tensor scale = fixGamma ? inverseDeviation : inverseDeviation * gamma;
    Tensor centred = widen(data) - alongAxis(mean, data, axis);
    Tensor scaled = centred * alongAxis(scale, data, axis);
    return {cast(scaled + alongAxis(beta, data, axis), data.element()), mean,
            inverseDeviation};
  }
};

struct LayerNorm {
  int64_t axis = -1;
  double epsilon = 1e-5;
  bool outputStatistics = false;

  void describe(Schema &schema) {
    schema.summary("Normalizes along an axis by the data's own mean and "
                   "variance, then scales and shifts.");
    schema.attr("axis", axis, "The axis to normalize");
    schema.attr("eps", epsilon, "Added to the variance");
    schema.attr("output_mean_var", outputStatistics,
                "Whether the mean and the deviation are outputs too");
    schema.input("data");
    schema.weight("gamma");
    schema.weight("beta");
    schema.outputs(outputStatistics ? 3 : 1);
  }

  void infer(TypeFlow &flow) const {
    Port data = flow.input("data");
    flow.oneElementType();
    TypeFlow::sameType({data, flow.output()});
    for (const Port &parameter : flow.inputs().drop_front())
      parameter.expectShape({data.dim(axis)});
  }

  Tensors build(Tensor data, Tensor gamma, Tensor beta) const {
    requireFloat(data);
    auto [values, mean, variance, deviation] =
        standardize(widen(data), axis, epsilon);
    Tensor scaled = values * alongAxis(widen(gamma), data, axis);
    Tensors results{scaled + alongAxis(widen(beta), data, axis),
                    stopGradient(mean), stopGradient(deviation)};
    for (Tensor &result : results)
      result = cast(result, data.element());
    return results;
  }
};
} // namespace

void mxnet::populateNormalizationOps(OperatorTable &table) {
  table.add<BatchNorm>("BatchNorm");
  table.add<LayerNorm>("LayerNorm");
}
