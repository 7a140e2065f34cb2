//===- Normalization.cpp - MXNet's normalization layers -------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct BatchNorm {
  /// Whether the third output is the variance, as in the older operators.
  bool givesVariance = false;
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
    schema.attr(
        "output_mean_var", outputStatistics,
        givesVariance
            ? "Whether the mean and the variance are outputs too"
            : "Whether the mean and the inverse deviation are outputs too");
    schema.attr("axis", axis, "The axis of the channels");
    schema.ignore(
        {"cudnn_off", "min_calib_range", "max_calib_range", "ndev", "key"});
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

  void move(const Datum &statistic, Tensor target) const {
    auto moving = statistic.to<Variable>();
    moving.assign(moving.value * momentum + target * (1 - momentum));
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
            stopGradient(reshape(givesVariance ? variance : 1 / deviation,
                                 beta.shape()))};
  }

  Tensors byStatistics(Tensor data, Tensor gamma, Tensor beta, Tensor mean,
                       Tensor variance) const {
    Tensor inverseDeviation = 1 / sqrt(variance + epsilon);
    Tensor scale = fixGamma ? inverseDeviation : inverseDeviation * gamma;
    return {cast(rescale(widen(data), axis, mean, scale, beta), data.element()),
            mean, givesVariance ? variance : inverseDeviation};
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

/// Normalizes each group of channels in each sample.
struct GroupNorm {
  /// If so, each channel is a group.
  bool isInstanceNorm = false;
  double epsilon = 1e-5;
  int64_t groups = 1;
  bool outputStatistics = false;

  void describe(Schema &schema) {
    schema.summary(Twine("Normalizes each ") +
                   (isInstanceNorm ? "channel" : "group of channels") +
                   " of each sample by its own mean and variance, then scales "
                   "and shifts it.");
    schema.attr("eps", epsilon, "Added to the variance");
    if (!isInstanceNorm) {
      schema.attr("num_groups", groups, "The number of groups").atLeast(1);
      schema.attr("output_mean_var", outputStatistics,
                  "Whether the mean and the deviation are outputs too");
    }
    schema.input("data");
    schema.weight("gamma");
    schema.weight("beta");
    schema.outputs(outputStatistics ? 3 : 1);
  }

  void infer(TypeFlow &flow) const {
    flow.oneElementType();
    KeepsFirstType::infer(flow);
    // MXNet 1 has a gamma for each group, and MXNet 2 one for each channel.
    for (const Port &parameter : flow.inputs().drop_front())
      if (isInstanceNorm || !parameter.shape() ||
          parameter.dim(0) == Dim(groups))
        parameter.expectShape(
            {isInstanceNorm ? flow.input("data").dim(1) : groups});
      else
        parameter.expectShape({flow.input("data").dim(1)});
  }

  Tensors build(Tensor data, Tensor gamma, Tensor beta) const {
    requireFloat(data);
    Dim channels = data.dim(1);
    Tensor grouped =
        isInstanceNorm
            ? data
            : splitAxis(data, 1, {groups, floorDiv(channels, groups)});
    Ints axes = axisRange(2, grouped.rank());
    auto [values, mean, variance, deviation] =
        standardize(widen(grouped), axes, epsilon);
    auto perChannel = [&](Tensor vector) {
      return alongAxis(
          repeatEach(widen(vector), 0, floorDiv(channels, vector.dim(0))), data,
          1);
    };
    Tensor scaled = reshape(values, data.shape()) * perChannel(gamma);
    return {cast(scaled + perChannel(beta), data.element()),
            cast(stopGradient(squeeze(mean, axes)), data.element()),
            cast(stopGradient(squeeze(deviation, axes)), data.element())};
  }
};

struct L2Normalization : KeepsType {
  enum class Mode : uint8_t { Channel, Instance, Spatial };

  Mode mode = Mode::Instance;
  double epsilon = 1e-10;

  void describe(Schema &schema) {
    schema.summary("Divides by `sqrt(sum(data^2) + eps)`.");
    schema.attr("eps", epsilon, "Added to the sum of squares");
    schema.choice(
        "mode", mode,
        "Whether the sum is over axis 1, all but axis 0, or all from axis 2",
        {{"channel", Mode::Channel},
         {"instance", Mode::Instance},
         {"spatial", Mode::Spatial}});
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    Ints axes = mode == Mode::Channel
                    ? Ints{1}
                    : axisRange(data.axis(mode == Mode::Spatial ? 1 : 0) + 1,
                                data.rank());
    Tensor x = widen(data);
    return cast(x / sqrt(reduce(Reduction::Sum, x * x, axes) + epsilon),
                data.element());
  }
};

struct LocalResponseNorm : KeepsType {
  double alpha = 1e-4;
  double beta = 0.75;
  double offset = 2;
  int64_t size = 0;

  void describe(Schema &schema) {
    schema.summary("Divides by `(knorm + alpha * mean(data^2))^beta`, with the "
                   "mean over neighbouring channels.");
    schema.attr("alpha", alpha, "The factor");
    schema.attr("beta", beta, "The power");
    schema.attr("knorm", offset, "The offset");
    schema.attr("nsize", size, "How many channels; an odd number")
        .required()
        .atLeast(1);
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    requireFloat(data);
    require(size % 2 == 1, "'nsize' must be odd, but got {0}", size);
    return cast(normalizeLocalResponse(widen(data), size / 2, offset,
                                       alpha / static_cast<double>(size), beta),
                data.element());
  }
};
} // namespace

void mxnet::populateNormalizationOps(OperatorTable &table) {
  table.add<BatchNorm>("BatchNorm", {"_npx_batch_norm"});
  table.add("BatchNorm_v1", {"_contrib_SyncBatchNorm"},
            BatchNorm{.givesVariance = true});
  table.add<LayerNorm>("LayerNorm", {"_npx_layer_norm"});
  table.add<GroupNorm>("GroupNorm");
  table.add("InstanceNorm", {},
            GroupNorm{.isInstanceNorm = true, .epsilon = 1e-3});
  table.add<L2Normalization>("L2Normalization");
  table.add<LocalResponseNorm>("LRN");
}
