//===- Normalization.cpp - MindSpore's normalizations ---------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

static Tensor perChannel(Tensor vector, Tensor x, int64_t axis,
                         StringRef name) {
  return withShape(vector, {x.dim(axis)}, name);
}

/// With `u` the standardized input: the gradients of gamma and beta.
static Datum parameterGradients(Tensor dy, Tensor u, const Ints &sizes) {
  Shape shape = Shape::of(sizes);
  int64_t leading = dy.rank() - shape.rank();
  require(leading >= 0 &&
              llvm::equal(dy.shape().from(leading), shape, assumeEqual),
          "'shape_gamma' must be the last sizes of {0}, but got {1}", dy.spec(),
          shape);
  auto summed = [&](Tensor terms) {
    return reshape(reduce(Reduction::Sum, terms, axisRange(0, leading)), shape);
  };
  return tupleOf({summed(dy * u), summed(dy)});
}

namespace {
struct OverBatch {
  Layout layout = Layout::ChannelsFirst;
  double epsilon = 1e-5;
  double momentum = 0.1;

  void describeStatistics(Schema &schema, StringRef momentumName) {
    schema.attr("epsilon", epsilon, "Added to the variance").atLeast(0);
    schema
        .attr(momentumName, momentum,
              "The batch's share in the moving statistics")
        .atLeast(0)
        .atMost(1);
    schema.roundedResults(1);
    schema.floats("x").ranks(2);
  }

  int64_t axisOf(Tensor x) const { return channelAxis(layout, x.rank()); }
  Ints otherThanChannels(Tensor x) const {
    return otherAxes(axisOf(x), x.rank());
  }
  Tensor countOf(Tensor x) const {
    return sizeAs(x.shape().pick(otherThanChannels(x)).numElements(),
                  x.element());
  }

  /// A statistic that is no parameter is not kept.
  Tensor move(const Datum &statistic, Tensor target, StringRef name) const {
    Tensor old = withShape(statistic.to<Tensor>(), target.shape(), name),
           next = old + momentum * (target - old);
    return statistic.getIf<Variable>()
               ? statistic.getIf<Variable>()->assign(next)
               : stopGradient(next);
  }

  /// The five results of training. The moving variance follows the unbiased
  /// one.
  Datum trained(Tensor y, Tensor mean, Tensor variance, const Datum &movingMean,
                const Datum &movingVariance) const {
    Tensor count = countOf(y), nextMean = move(movingMean, mean, "mean");
    return tupleOf(
        {y, nextMean,
         move(movingVariance, variance * (count / maximum(count - 1, 1)),
              "variance"),
         mean, variance});
  }

  Tensor normalize(Tensor x, Tensor scale, Tensor offset, Tensor mean,
                   Tensor variance) const {
    int64_t axis = axisOf(x);
    Tensor factor = perChannel(scale, x, axis, "scale") /
                    sqrt(perChannel(variance, x, axis, "variance") + epsilon);
    return rescale(x, axis, perChannel(mean, x, axis, "mean"), factor,
                   perChannel(offset, x, axis, "offset"));
  }
};

template <bool AlwaysTrains>
struct BatchNorm : OverBatch {
  bool isTraining = AlwaysTrains;

  void describe(Schema &schema) {
    schema.summary(
        "`(x - mean) / sqrt(variance + epsilon) * scale + offset` for each "
        "channel. Training uses the batch's statistics, and moves the "
        "parameters `mean` and `variance` towards those. The four further "
        "results are the moving statistics and then those that were used.");
    if (AlwaysTrains) {
      schema.ignore({"mode"});
    } else {
      schema.attr("is_training", isTraining, "Whether to train");
      describeLayout(schema, layout);
    }
    describeStatistics(schema, "momentum");
    declareInputs(schema,
                  "floats scale, floats offset, floats mean, floats variance");
  }

  Datum build(Tensor x, Tensor scale, Tensor offset, const Datum &movingMean,
              const Datum &movingVariance) const {
    if (!isTraining) {
      auto mean = movingMean.to<Tensor>(),
           variance = movingVariance.to<Tensor>();
      return tupleOf({normalize(x, scale, offset, mean, variance), mean,
                      variance, mean, variance});
    }
    int64_t axis = axisOf(x);
    Standardized batch = standardize(x, otherThanChannels(x), epsilon);
    Tensor scaled =
        batch.values * alongAxis(perChannel(scale, x, axis, "scale"), x, axis);
    Tensor y = scaled +
               alongAxis(perChannel(offset, x, axis, "offset"), x, axis),
           mean = flatten(batch.mean);
    return trained(y, mean, flatten(batch.variance), movingMean,
                   movingVariance);
  }
};

struct SumsForTraining : OverBatch {
  void describe(Schema &schema) {
    schema.summary("For each channel, the sum of `x` and of its squares.");
    describeLayout(schema, layout);
    schema.roundedResults(0);
    schema.floats("x").ranks(2);
  }

  Datum build(Tensor x) const {
    return tupleOf({reduceAway(Reduction::Sum, x, otherThanChannels(x)),
                    reduceAway(Reduction::Sum, x * x, otherThanChannels(x))});
  }
};

struct TrainingFromSums : OverBatch {
  void describe(Schema &schema) {
    schema.summary(
        "`BatchNorm` in training, given the sums of `BNTrainingReduce`.");
    schema.ignore({"isRef"});
    describeLayout(schema, layout);
    describeStatistics(schema, "factor");
    declareInputs(schema, "floats sum, floats square_sum, floats scale, floats "
                          "offset, floats mean, floats variance");
  }

  Datum build(Tensor x, Tensor sum, Tensor squares, Tensor scale, Tensor offset,
              const Datum &movingMean, const Datum &movingVariance) const {
    Tensor mean = perChannel(sum, x, axisOf(x), "sum") / countOf(x);
    Tensor variance =
        maximum(perChannel(squares, x, axisOf(x), "square_sum") / countOf(x) -
                    mean * mean,
                0);
    return trained(normalize(x, scale, offset, mean, variance), mean, variance,
                   movingMean, movingVariance);
  }
};

struct InstanceNorm {
  double epsilon = 1e-5;

  void describe(Schema &schema) {
    schema.summary(
        "Standardizes each channel of each sample, and then applies `gamma` "
        "and `beta`. With five inputs, it also gives the means and variances.");
    schema.attr("epsilon", epsilon, "Added to the variance").atLeast(0);
    schema.ignore({"momentum"});
    schema.floats("x").ranks(3);
    declareInputs(schema, "floats gamma, floats beta");
    for (StringRef name : {"mean", "variance"})
      schema.input(name).mayBeOmitted("optional, and not read");
  }

  Datum build(Tensor x, Tensor gamma, Tensor beta,
              std::optional<Tensor> movingMean,
              std::optional<Tensor> movingVariance) const {
    require(movingMean.has_value() == movingVariance.has_value(),
            "takes both of 'mean' and 'variance', or neither");
    Standardized each = standardize(x, axisRange(2, x.rank()), epsilon);
    Tensor scaled =
        each.values * alongAxis(perChannel(gamma, x, 1, "gamma"), x, 1);
    Tensor y = scaled + alongAxis(perChannel(beta, x, 1, "beta"), x, 1);
    return movingMean ? tupleOf({y, flatten(each.mean), flatten(each.variance)})
                      : Datum(y);
  }
};

struct LayerNorm {
  int64_t firstAxis = 1;
  int64_t firstParameterAxis = 1;
  double epsilon = 1e-7;

  void describe(Schema &schema) {
    schema.summary("Standardizes the last axes, and then applies `gamma` and "
                   "`beta`. Gives that, the means and the variances.");
    schema.attr("begin_norm_axis", firstAxis,
                "The first axis of the statistics");
    schema.attr("begin_params_axis", firstParameterAxis,
                "The first axis that `gamma` and `beta` have");
    schema.attr("epsilon", epsilon, "Added to the variance").atLeast(0);
    declareInputs(schema, "floats x, floats gamma, floats beta");
  }

  Datum build(Tensor x, Tensor gamma, Tensor beta) const {
    Shape shape = x.shape().from(x.axis(firstParameterAxis));
    Standardized each =
        standardize(x, axisRange(x.axis(firstAxis), x.rank()), epsilon);
    Tensor scaled = each.values * withShape(gamma, shape, "gamma");
    return tupleOf(
        {scaled + withShape(beta, shape, "beta"), each.mean, each.variance});
  }
};

struct FromMoments {
  double epsilon = 1e-12;

  void describeMoments(Schema &schema) {
    schema.attr("epsilon", epsilon, "Added to the variance").atLeast(0);
    schema.floats("x");
    schema.floats("dy").likeFirst();
    declareInputs(schema, "floats variance, floats mean");
  }

  Tensor standardized(Tensor x, Tensor variance, Tensor mean) const {
    return (x - broadcastTo(mean, x.shape())) /
           broadcastTo(sqrt(variance + epsilon), x.shape());
  }
};

template <bool GivesStandardized>
struct InputGradient : FromMoments {
  void describe(Schema &schema) {
    schema.summary(Twine("The gradient of the input of `LayerNorm`") +
                   (GivesStandardized ? ", and the standardized input." : "."));
    describeMoments(schema);
    schema.floats("gamma");
    schema.roundedResults(1);
  }

  Datum build(Tensor x, Tensor dy, Tensor variance, Tensor centre,
              Tensor gamma) const {
    Tensor u = standardized(x, variance, centre),
           scaled = dy * broadcastTo(gamma, x.shape());
    Shape kept = Shape(x.rank() - centre.rank(), 1) | centre.shape();
    Ints axes = llvm::filter_to_vector<4>(
        allAxes(x), [&](int64_t axis) { return kept[axis] == 1; });
    Tensor shift = mean(scaled, axes),
           dx = (scaled - shift - u * mean(scaled * u, axes)) /
                sqrt(variance + epsilon);
    return GivesStandardized ? tupleOf({dx, u}) : Datum(dx);
  }
};

struct ParameterGradients : FromMoments {
  Ints shape;

  void describe(Schema &schema) {
    schema.summary("The gradients of the `gamma` and `beta` of `LayerNorm`.");
    schema.attr("shape_gamma", shape, "Their shape").required();
    describeMoments(schema);
  }

  Datum build(Tensor x, Tensor dy, Tensor variance, Tensor mean) const {
    return parameterGradients(dy, standardized(x, variance, mean), shape);
  }
};

struct ParameterGradientsV2 {
  Ints shape;

  void describe(Schema &schema) {
    schema.summary("The gradients of the `gamma` and `beta` of `LayerNorm`, "
                   "given its standardized input.");
    schema.attr("shape_gamma", shape, "Their shape").required();
    schema.floats("dy");
    schema.floats("standardized").likeFirst();
  }

  Datum build(Tensor dy, Tensor u) const {
    return parameterGradients(dy, u, shape);
  }
};

struct L2Normalize {
  Ints axes{0};
  double epsilon = 1e-4;

  void describe(Schema &schema) {
    schema.summary("`x / sqrt(max(sum(x^2), epsilon))`.");
    schema.attr("axis", axes, "The axes of the sum");
    schema.attr("epsilon", epsilon, "The least sum");
    schema.floats("x");
  }

  Tensor build(Tensor x) const {
    return x / sqrt(maximum(reduce(Reduction::Sum, x * x, resolveAxes(x, axes)),
                            epsilon));
  }
};

struct LpNormalization {
  int64_t axis = 0;
  int64_t p = 2;

  void describe(Schema &schema) {
    schema.summary("`x` over its norm along an axis. Zeros stay.");
    schema.attr("axis", axis, "The axis").required();
    schema.attr("p", p, "The order of the norm")
        .required()
        .atLeast(1)
        .atMost(2);
    schema.floats("x");
  }

  Tensor build(Tensor x) const {
    Tensor length = norm(x, axis, static_cast<double>(p));
    return x / where(length, length, 1);
  }
};

struct LocalResponseNorm {
  int64_t radius = 5;
  double offset = 1;
  double alpha = 1;
  double beta = 0.5;
  bool isAcrossChannels = true;

  void describe(Schema &schema) {
    schema.summary("`x / (bias + alpha * sum(x^2))^beta`, with the sum over "
                   "neighbouring channels.");
    schema.attr("depth_radius", radius, "How many channels on each side")
        .atLeast(0);
    schema.attr("bias", offset, "The offset");
    schema.attr("alpha", alpha, "The factor");
    schema.attr("beta", beta, "The power");
    schema.choice("norm_region", isAcrossChannels, "Where the neighbours are",
                  {{"ACROSS_CHANNELS", true}});
    schema.floats("x").ranks(2);
  }

  Tensor build(Tensor x) const {
    return normalizeLocalResponse(x, radius, offset, alpha, beta);
  }
};

struct Scale {
  int64_t axis = -1;

  void describe(Schema &schema) {
    schema.summary("`x * scale + offset`.");
    schema.attr("axis", axis,
                "The axis of `x` at which those of `scale` and `offset` begin");
    schema.input({"x", "scale"});
    schema.input("offset").mayBeOmitted("optional");
  }

  Tensor build(Tensor x, Tensor scale, std::optional<Tensor> offset) const {
    auto lineUp = [&](Tensor other) {
      int64_t first = x.axis(axis);
      require(first + other.rank() <= x.rank(),
              "{0} has too many axes to begin at axis {1} of {2}", other.spec(),
              first, x.spec());
      return broadcastAlong(widen(other), x.shape(),
                            axisRange(first, first + other.rank()));
    };
    Tensor scaled = widen(x) * lineUp(scale);
    return cast(offset ? scaled + lineUp(*offset) : scaled, x.element());
  }
};
} // namespace

void mindspore::populateNormalizationOps(OperatorTable &table) {
  table.add<BatchNorm<false>>("BatchNorm");
  table.add<BatchNorm<true>>("FusedBatchNorm");
  table.add<SumsForTraining>("BNTrainingReduce");
  table.add<TrainingFromSums>("BNTrainingUpdate");
  table.add<InstanceNorm>("InstanceNorm");
  table.add<LayerNorm>("LayerNorm");
  table.add<InputGradient<false>>("LayerNormXBackprop");
  table.add<InputGradient<true>>("LayerNormXBackpropV2");
  table.add<ParameterGradients>("LayerNormBetaGammaBackprop");
  table.add<ParameterGradientsV2>("LayerNormBetaGammaBackpropV2");
  table.add<L2Normalize>("L2Normalize");
  table.add<LpNormalization>("LpNormalization");
  table.add<LocalResponseNorm>("LRN");
  table.add<Scale>("Scale");
}
