//===- Unary.cpp - MXNet's functions of one element -----------------------===//

#include "Families.h"

#include <numbers>

using namespace graft;
using namespace graft::mxnet;

/// Whether automatic mixed precision may convert it.
static bool isMixedPrecision(Tensor x) {
  return computeType(x.element()) == ElementType::F32;
}

namespace {
struct Unary {
  enum class Domain : uint8_t {
    /// Integers go through f64 and are truncated.
    Floats,
    Any,
    /// Any, and the result is bool.
    Predicate
  };

  StringRef summary;
  Tensor (*function)(Tensor);
  Domain domain = Domain::Floats;

  void describe(Schema &schema) const {
    schema.summary(summary);
    schema.input("data");
  }

  void infer(TypeFlow &flow) const {
    SmallVector<Port, 2> ports{flow.input("data"), flow.output()};
    domain == Domain::Predicate ? TypeFlow::sameShape(ports)
                                : TypeFlow::sameType(ports);
  }

  Tensor build(Tensor data) const {
    bool converts = domain == Domain::Floats && !isFloat(data.element());
    Tensor result =
        function(converts ? cast(data, ElementType::F64) : widen(data));
    return domain == Domain::Predicate ? result : cast(result, data.element());
  }
};

struct Cast {
  /// If so, only the floats of 16 and 32 bits are converted.
  bool isAutomatic = false;
  ElementType element = ElementType::F32;

  void describe(Schema &schema) {
    schema.summary(
        isAutomatic
            ? "`Cast`, except that it leaves integers and float64 as they are."
            : "Converts each element. Floats truncate, and integers wrap.");
    schema.attr("dtype", element, "The output's type").required();
    schema.input("data");
  }

  static void infer(TypeFlow &flow) {
    TypeFlow::sameShape({flow.input("data"), flow.output()});
  }

  Tensor build(Tensor data) const {
    if (isAutomatic && !isMixedPrecision(data))
      return data;
    // By way of i64, so that a float too wraps into a narrow integer.
    bool wraps = !isFloat(element) && element != ElementType::Bool &&
                 traits(element).bytes < 4;
    return cast(wraps ? asIndex(data) : data, element);
  }
};

struct CastAlike : Variadic {
  bool toNarrowest = false;

  void describe(Schema &schema) {
    schema.summary("Converts the floats of 16 and 32 bits to the widest type "
                   "among them, and leaves other inputs as they are.");
    schema.attr("cast_narrow", toNarrowest, "Whether to the narrowest instead");
    describeList(schema, "num_outputs");
    schema.outputs(count.value_or(1));
  }

  Tensors build(ArrayRef<Tensor> data) const {
    checkCount(data);
    Tensors mixed = llvm::filter_to_vector<4>(data, isMixedPrecision);
    if (mixed.empty())
      return Tensors(data);
    ElementType element =
        std::ranges::max(mixed, {}, [&](Tensor input) {
          return traits(input.element()).bytes * (toNarrowest ? -1 : 1);
        }).element();
    return llvm::map_to_vector<4>(data, [&](Tensor input) {
      return isMixedPrecision(input) ? cast(input, element) : input;
    });
  }
};

struct Clip : KeepsType {
  double least = 0;
  double greatest = 0;

  void describe(Schema &schema) {
    schema.summary("Limits each element to an interval.");
    schema.attr("a_min", least, "The lower bound").required();
    schema.attr("a_max", greatest, "The upper bound").required();
    schema.input("data");
  }

  Tensor build(Tensor data) const {
    // MXNet tests the upper bound first, which matters when the bounds are
    // crossed.
    if (least > greatest)
      return where(data > greatest, full(data.spec(), greatest), least);
    return clamp(data, least, greatest);
  }
};
} // namespace

static Tensor roundHalfDown(Tensor x) {
  return where(x - floor(x) > 0.5, ceil(x), floor(x));
}

static void populateExactFunctions(OperatorTable &table) {
  using enum Unary::Domain;
  table.add("_copy", {"identity", "_np_copy"},
            Unary{"`data` itself.", [](Tensor x) { return x; }, Any});
  table.add("negative", {"_npi_negative"},
            Unary{"`-data`.", [](Tensor x) { return -x; }, Any});
  table.add("abs", {"_npi_absolute", "_npi_abs"},
            Unary{"The absolute value.", abs, Any});
  table.add("sign", {"_npi_sign"}, Unary{"-1, 0 or 1.", sign, Any});
  table.add("square", {"_npi_square"}, Unary{"`data * data`.", square, Any});
  table.add("relu", {"_npx_relu"}, Unary{"`max(data, 0)`.", relu, Any});
  table.add("floor", {"_npi_floor"}, Unary{"Rounds down.", floor});
  table.add("ceil", {"_npi_ceil"}, Unary{"Rounds up.", ceil});
  table.add("trunc", {"fix", "_npi_trunc", "_npi_fix"},
            Unary{"Rounds towards zero.", trunc});
  table.add("round", {},
            Unary{"Rounds to the nearest, and halves away from zero.",
                  roundHalfAway});
  table.add("rint", {"_npi_rint"},
            Unary{"Rounds to the nearest, and halves down.", roundHalfDown});
  table.add("_contrib_round_ste", {},
            Unary{"`round`, with the gradient of the identity.", [](Tensor x) {
                    return straightThrough(roundHalfAway(x), x);
                  }});
  table.add("_contrib_sign_ste", {},
            Unary{"`sign`, with the gradient of the identity.",
                  [](Tensor x) { return straightThrough(sign(x), x); }});
  table.add("logical_not", {},
            Unary{"1 where `data` is 0, and 0 elsewhere.", operator!, Any});
  table.add("_npi_logical_not", {},
            Unary{"Whether `data` is 0.", operator!, Predicate});
  table.add("_npi_isnan", {},
            Unary{"Whether `data` is NaN.", isNan, Predicate});
  table.add("_npi_isinf", {},
            Unary{"Whether `data` is infinite.", isInfinite, Predicate});
  table.add("_npi_isfinite", {},
            Unary{"Whether `data` is neither infinite nor NaN.", isFinite,
                  Predicate});
}

static void populatePowers(OperatorTable &table) {
  table.add("reciprocal", {"_npi_reciprocal"},
            Unary{"`1 / data`.", [](Tensor x) { return 1 / x; }});
  table.add("sqrt", {"_npi_sqrt"}, Unary{"The square root.", sqrt});
  table.add("rsqrt", {},
            Unary{"`1 / sqrt(data)`.", [](Tensor x) { return 1 / sqrt(x); }});
  table.add("cbrt", {"_npi_cbrt"}, Unary{"The cube root.", cbrt});
  table.add("rcbrt", {},
            Unary{"`1 / cbrt(data)`.", [](Tensor x) { return 1 / cbrt(x); }});
  table.add("exp", {"_npi_exp"}, Unary{"The exponential function.", exp});
  table.add("expm1", {"_npi_expm1"}, Unary{"`exp(data) - 1`.", expm1});
  table.add("log", {"_npi_log"}, Unary{"The natural logarithm.", log});
  table.add("log1p", {"_npi_log1p"}, Unary{"`log(1 + data)`.", log1p});
  table.add("log2", {"_npi_log2"},
            Unary{"The logarithm to base 2.",
                  [](Tensor x) { return log(x) / std::numbers::ln2; }});
  table.add("log10", {"_npi_log10"},
            Unary{"The logarithm to base 10.",
                  [](Tensor x) { return log(x) / std::numbers::ln10; }});
  table.add("sigmoid", {"_npx_sigmoid"},
            Unary{"`1 / (1 + exp(-data))`.", sigmoid});
  table.add("softsign", {}, Unary{"`data / (1 + abs(data))`.", softsign});
  table.add("erf", {"_npx_erf"}, Unary{"The error function.", erf});
  table.add("erfinv", {"_npx_erfinv"},
            Unary{"The inverse of `erf`.", inverseErf});
  table.add("gamma", {"_npx_gamma"},
            Unary{"The gamma function.", gammaFunction});
  table.add("gammaln", {"_npx_gammaln"},
            Unary{"`log(abs(gamma(data)))`.", logGamma});
}

static void populateTrigonometry(OperatorTable &table) {
  static constexpr double degree = std::numbers::pi / 180;
  table.add("sin", {"_npi_sin"}, Unary{"The sine.", sin});
  table.add("cos", {"_npi_cos"}, Unary{"The cosine.", cos});
  table.add("tan", {"_npi_tan"}, Unary{"The tangent.", tan});
  table.add("arcsin", {"_npi_arcsin"}, Unary{"The inverse of `sin`.", asin});
  table.add("arccos", {"_npi_arccos"}, Unary{"The inverse of `cos`.", acos});
  table.add("arctan", {"_npi_arctan"}, Unary{"The inverse of `tan`.", atan});
  table.add("sinh", {"_npi_sinh"}, Unary{"The hyperbolic sine.", sinh});
  table.add("cosh", {"_npi_cosh"}, Unary{"The hyperbolic cosine.", cosh});
  table.add("tanh", {"_npi_tanh"}, Unary{"The hyperbolic tangent.", tanh});
  table.add("arcsinh", {"_npi_arcsinh"},
            Unary{"The inverse of `sinh`.", asinh});
  table.add("arccosh", {"_npi_arccosh"},
            Unary{"The inverse of `cosh`.", acosh});
  table.add("arctanh", {"_npi_arctanh"},
            Unary{"The inverse of `tanh`.", atanh});
  table.add("degrees", {"_npi_degrees"},
            Unary{"Converts radians to degrees.",
                  [](Tensor x) { return x / degree; }});
  table.add("radians", {"_npi_radians"},
            Unary{"Converts degrees to radians.",
                  [](Tensor x) { return x * degree; }});
}

void mxnet::populateUnaryOps(OperatorTable &table) {
  populateExactFunctions(table);
  populatePowers(table);
  populateTrigonometry(table);
  table.add<Clip>("clip", {"_npi_clip"});
  table.add<Cast>("Cast", {"cast", "_npi_cast", "_npx_cast"});
  table.add("amp_cast", {}, Cast{.isAutomatic = true});
  table.add<CastAlike>("amp_multicast");
}
