//===- Random.cpp - MXNet's random numbers --------------------------------===//
//
// The distributions are MXNet's, but the numbers are graft's own.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include "Shaped.h"

using namespace graft;
using namespace graft::mxnet;

namespace {
struct Distribution {
  struct Parameter {
    StringRef name;
    /// The name of the input that takes its place.
    StringRef inputName;
    double value;
  };

  StringRef summary;
  SmallVector<Parameter, 2> parameters;
  /// The parameters have the type of the result.
  Tensor (*draw)(ArrayRef<Tensor> parameters);

  void describeParameters(Schema &schema) {
    for (Parameter &parameter : parameters)
      schema.attr(parameter.name, parameter.value,
                  "A parameter of the distribution");
  }

  Tensor sample(const TensorSpec &spec, ArrayRef<Tensor> values) const {
    require(isFloat(spec.element),
            "the output must hold floats, but would have type {0}", spec);
    return cast(draw(llvm::map_to_vector(
                    values,
                    [&](Tensor value) {
                      return broadcastTo(cast(value, computeType(spec.element)),
                                         spec.shape);
                    })),
                spec.element);
  }

  Tensor sample(const TensorSpec &spec) const {
    return sample(
        spec, llvm::map_to_vector(parameters, [&](const Parameter &parameter) {
          return scalar(parameter.value, computeType(spec.element));
        }));
  }
};

struct Random : Shaped {
  explicit Random(Distribution distribution)
      : distribution(std::move(distribution)) {}

  void describe(Schema &schema) {
    schema.summary(distribution.summary + ".");
    distribution.describeParameters(schema);
    describeResult(schema);
  }

  Tensor build() const { return distribution.sample(inferred); }

  Distribution distribution;
};

struct RandomLike : KeepsType {
  Distribution distribution;

  void describe(Schema &schema) {
    schema.summary(distribution.summary + ", in the type of `data`.");
    distribution.describeParameters(schema);
    schema.input("data");
  }

  Tensor build(Tensor data) const { return distribution.sample(data.spec()); }
};

struct SampleEach {
  Distribution distribution;
  Ints sizes = {};
  std::optional<ElementType> element = std::nullopt;

  void describe(Schema &schema) {
    schema.summary(distribution.summary + ", for each element of the inputs.");
    schema.attr("shape", sizes, "The sizes of the sample for one element")
        .atLeast(0);
    schema.attr("dtype", element, "The output's type; by default float32");
    schema.input(distribution.parameters.front().inputName);
    schema.input(distribution.parameters.back().inputName)
        .when(distribution.parameters.size() == 2, "");
  }

  static void infer(TypeFlow &flow) { TypeFlow::sameType(flow.inputs()); }

  Tensor build(Tensor first, std::optional<Tensor> second) const {
    Shape shape = first.shape() | Shape::of(sizes);
    Tensors values{broadcastAlong(first, shape, allAxes(first))};
    if (second)
      values.push_back(broadcastAlong(*second, shape, allAxes(first)));
    return stopGradient(distribution.sample(
        {element.value_or(ElementType::F32), shape}, values));
  }
};

struct NumpyRandom {
  Distribution distribution;
  std::array<std::optional<double>, 2> numbers = {};
  std::optional<Ints> sizes = std::nullopt;
  ElementType element = ElementType::F32;

  void describe(Schema &schema) {
    schema.summary(distribution.summary + ".");
    for (auto [parameter, number] :
         llvm::zip_equal(distribution.parameters, numbers)) {
      schema.attr(parameter.name, number, "A parameter of the distribution");
      schema.input(parameter.name).when(!number, "if the attribute is None");
    }
    schema
        .attr("size", sizes,
              "The output's sizes; by default those of the inputs")
        .atLeast(0);
    schema.attr("dtype", element, "The output's type");
    schema.ignore({"ctx"});
  }

  Tensor build(std::optional<Tensor> first,
               std::optional<Tensor> second) const {
    Tensors values;
    for (auto [input, number] :
         llvm::zip_equal(std::array{first, second}, numbers))
      values.push_back(input ? *input : scalar(*number, ElementType::F64));
    return distribution.sample(
        {element, sizes ? Shape::of(*sizes)
                        : commonShape(values[0].shape(), values[1].shape())},
        values);
  }
};

struct RandomIntegers : Shaped {
  int64_t low = 0, high = 0;

  RandomIntegers() { defaultElement = ElementType::I32; }

  void describe(Schema &schema) {
    schema.summary("Uniform integers.");
    schema.attr("low", low, "The least").required();
    schema.attr("high", high, "The one after the greatest").required();
    describeResult(schema);
  }

  Tensor build() const {
    require(low < high, "'low' must be below 'high', but got {0} and {1}", low,
            high);
    Tensor width = cast(integer(high) - integer(low), ElementType::U64);
    return cast(asIndex(truncatedRemainder(drawBits(inferred.shape), width)) +
                    integer(low),
                inferred.element);
  }
};

struct Multinomial {
  Ints sizes;
  bool givesLikelihood = false;
  ElementType element = ElementType::I32;

  void describe(Schema &schema) {
    schema.summary("Draws positions along the last axis, which holds their "
                   "probabilities.");
    schema.attr("shape", sizes, "The sizes of the sample for one distribution")
        .atLeast(0);
    schema.attr(
        "get_prob", givesLikelihood,
        "Whether the logarithm of each draw's probability is an output too");
    schema.attr("dtype", element, "The type of the positions");
    schema.input("data");
    schema.outputs(givesLikelihood ? 2 : 1);
  }

  Tensors build(Tensor data) const {
    requireFloat(data);
    Tensor rows = mergeAxes(data, 0, data.axis(-1));
    Tensor drawn = drawCategories(rows, Shape::of(sizes).numElements());
    Shape shape = data.shape().dropBack() | Shape::of(sizes);
    return {atLeastVector(reshape(cast(drawn, element), shape)),
            atLeastVector(reshape(log(takeAlongAxis(rows, drawn, 1)), shape))};
  }
};
} // namespace

static Tensor shuffle(Tensor data) {
  return gather(data, drawPermutation(data.dim(0)), 0);
}

void mxnet::populateRandomOps(OperatorTable &table) {
  using Values = ArrayRef<Tensor>;
  Distribution uniform{
      "Uniform numbers from `low` up to `high`",
      {{"low", "low", 0}, {"high", "high", 1}},
      [](Values p) {
        return p[0] + (p[1] - p[0]) * drawUniform(p[0].shape(), p[0].element());
      }};
  Distribution normal{"Normal numbers with a mean and a deviation",
                      {{"loc", "mu", 0}, {"scale", "sigma", 1}},
                      [](Values p) {
                        return p[0] +
                               p[1] * drawNormal(p[0].shape(), p[0].element());
                      }};
  Distribution gamma{
      "Gamma-distributed numbers with the shape `alpha` and the scale `beta`",
      {{"alpha", "alpha", 1}, {"beta", "beta", 1}},
      [](Values p) { return drawGamma(p[0]) * p[1]; }};
  Distribution exponential{
      "Exponential numbers with the rate `lam`",
      {{"lam", "lam", 1}},
      [](Values p) {
        return drawExponential(p[0].shape(), p[0].element()) / p[0];
      }};
  Distribution poisson{"Poisson counts with the mean `lam`",
                       {{"lam", "lam", 1}},
                       [](Values p) { return drawPoisson(p[0]); }};

  table.add("_random_uniform", {"random_uniform", "uniform"}, Random(uniform));
  table.add("_random_normal", {"random_normal", "normal"}, Random(normal));
  table.add("_random_gamma", {"random_gamma"}, Random(gamma));
  table.add("_random_exponential", {"random_exponential"}, Random(exponential));
  table.add("_random_poisson", {"random_poisson"}, Random(poisson));
  table.add("_random_uniform_like", {}, RandomLike{{}, uniform});
  table.add("_random_normal_like", {}, RandomLike{{}, normal});
  table.add("_random_gamma_like", {}, RandomLike{{}, gamma});
  table.add("_random_exponential_like", {}, RandomLike{{}, exponential});
  table.add("_random_poisson_like", {}, RandomLike{{}, poisson});
  table.add("_sample_uniform", {"sample_uniform"}, SampleEach{uniform});
  table.add("_sample_normal", {"sample_normal"}, SampleEach{normal});
  table.add("_sample_gamma", {"sample_gamma"}, SampleEach{gamma});
  table.add("_sample_exponential", {"sample_exponential"},
            SampleEach{exponential});
  table.add("_sample_poisson", {"sample_poisson"}, SampleEach{poisson});
  table.add("_npi_uniform", {}, NumpyRandom{uniform});
  table.add("_npi_normal", {}, NumpyRandom{normal});
  table.add<RandomIntegers>("_random_randint",
                            {"random_randint", "_npi_random_randint"});
  table.add<Multinomial>("_sample_multinomial", {"sample_multinomial"});
  table.add<Simple<shuffle, "data", "Puts axis 0 in a random order.">>(
      "_shuffle", {"shuffle", "_npi_shuffle"});
}
