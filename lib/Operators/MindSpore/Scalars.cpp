//===- Scalars.cpp - Arithmetic on Numbers, as in Python ------------------===//
//
// Each formula is written once, as a template, and serves literals at compile
// time and tensors of rank 0 at run time.
//
//===----------------------------------------------------------------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mindspore;

namespace {
/// An Int at compile time, with the primitives' own rules: it wraps, and
/// division never traps.
struct Wrapping {
  Wrapping(int64_t value) : value(value) {}
  int64_t value;

  auto operator<=>(const Wrapping &) const = default;
  friend Wrapping operator+(Wrapping x, Wrapping y) {
    return static_cast<uint64_t>(x.value) + y.value;
  }
  friend Wrapping operator-(Wrapping x, Wrapping y) {
    return static_cast<uint64_t>(x.value) - y.value;
  }
  friend Wrapping operator*(Wrapping x, Wrapping y) {
    return static_cast<uint64_t>(x.value) * y.value;
  }
  friend Wrapping operator/(Wrapping x, Wrapping y) {
    return y == 0 || y == -1 ? x * y : x.value / y.value;
  }
  Wrapping operator-() const { return 0 - *this; }
};

// What `Tensor` has as functions, for literals.
Wrapping truncatedRemainder(Wrapping x, Wrapping y) { return x - x / y * y; }
double truncatedRemainder(double x, double y) { return std::fmod(x, y); }
template <std::equality_comparable T>
bool equal(T x, std::type_identity_t<T> y) {
  return x == y;
}
template <typename T>
T where(bool condition, T onTrue, std::type_identity_t<T> onFalse) {
  return condition ? onTrue : onFalse;
}

bool holdsFloats(Wrapping) { return false; }
bool holdsFloats(double) { return true; }
bool holdsFloats(Tensor x) { return isFloat(x.element()); }
Wrapping roundNearest(Wrapping x) { return x; }
// Not floor(x + 0.5), whose sum is itself rounded.
double roundNearest(double x) {
  return std::floor(x) + (x - std::floor(x) > 0.5);
}
Tensor roundNearest(Tensor x) {
  return floor(x) + cast(x - floor(x) > 0.5, x.element());
}

Number asNumber(Wrapping x) { return Literal(x.value); }
Number asNumber(double x) { return Literal(x); }
Number asNumber(bool x) { return Literal(x); }
Number asNumber(Tensor x) { return Number(x); }
} // namespace

/// Applies `formula` to two Ints, or to two Floats if either is one or if
/// `asFloats`. A Bool counts as an Int.
template <typename Formula>
static Number compute(const Number &x, const Number &y, Formula formula,
                      bool asFloats = false) {
  asFloats |= isFloat(x.element()) || isFloat(y.element());
  if (!x.literal() || !y.literal()) {
    ElementType element = asFloats ? ElementType::F64 : ElementType::I64;
    Tensor lhs = cast(x.toTensor(), element);
    return asNumber(formula(lhs, cast(y.toTensor(), element)));
  }
  auto read = []<typename T>(const Number &number, T) {
    return std::visit([](auto value) { return static_cast<T>(value); },
                      *number.literal());
  };
  if (asFloats)
    return asNumber(formula(read(x, double()), read(y, double())));
  return asNumber(
      formula(Wrapping(read(x, int64_t())), Wrapping(read(y, int64_t()))));
}

/// `otherwise`, or `adjusted` where truncating division has rounded up.
template <typename T>
static T ifRoundedUp(T rest, T divisor, T adjusted, T otherwise) {
  auto isBelowZero = rest < 0;
  T bySign = where(equal(isBelowZero, divisor < 0), otherwise, adjusted);
  return where(equal(rest, 0), otherwise, bySign);
}

/// Applies `formula` to two Ints of which one depends on named dimensions, so
/// that the result can still be a size.
template <typename Formula>
static std::optional<Number> computeSize(const Number &x, const Number &y,
                                         Formula formula) {
  std::optional<Dim> lhs = x.size(), rhs = y.size();
  // A loop could make an expression grow without bound.
  constexpr size_t longestText = 200;
  if (!lhs || !rhs || (lhs->isFixed() && rhs->isFixed()) ||
      formatv("{0}{1}", *lhs, *rhs).str().size() > longestText)
    return std::nullopt;
  return Number::ofSize(formula(*lhs, *rhs));
}

/// Whether `floorDiv` can take them.
static bool divideAsSizes(Number x, Number y) {
  Dim lhs = x.size().value_or(-1), rhs = y.size().value_or(0);
  return rhs.isFixed() || (provablyAtMost(0, lhs) && provablyAtMost(0, rhs));
}

static Number modulo(Number x, Number y) {
  if (auto size =
          computeSize(x, y,
                      [](Dim lhs, Dim rhs) {
                        return rhs == 0 ? 0 : lhs - floorDiv(lhs, rhs) * rhs;
                      });
      size && divideAsSizes(x, y))
    return *size;
  return compute(x, y, [](auto lhs, auto rhs) {
    auto rest = truncatedRemainder(lhs, rhs);
    // Even a zero has the divisor's sign.
    auto zero = rest * rest, signedZero = where(rhs < 0, -zero, zero);
    auto adjusted = ifRoundedUp(rest, rhs, rest + rhs, rest);
    return where(equal(rest, 0), signedZero, adjusted);
  });
}

static Number floorDivide(Number x, Number y) {
  if (auto size = computeSize(x, y, floorDiv); size && divideAsSizes(x, y))
    return *size;
  return compute(x, y, [](auto lhs, auto rhs) {
    auto rest = truncatedRemainder(lhs, rhs);
    auto quotient =
        holdsFloats(lhs) ? roundNearest((lhs - rest) / rhs) : lhs / rhs;
    return ifRoundedUp(rest, rhs, quotient - 1, quotient);
  });
}

static double raise(double base, double exponent) {
  return std::pow(base, exponent);
}

static Wrapping raise(Wrapping base, Wrapping exponent) {
  Wrapping result = exponent < 0 && base != 1 && base != -1 ? 0 : 1;
  for (; exponent != 0; exponent = exponent / 2, base = base * base)
    if (truncatedRemainder(exponent, 2) != 0)
      result = result * base;
  return result;
}

static Tensor raise(Tensor base, Tensor exponent) {
  return power(base, exponent);
}

static Number toThePower(Number x, Number y) {
  return compute(
      x, y, [](auto base, auto exponent) { return raise(base, exponent); });
}
static Number divide(Number x, Number y) {
  return compute(x, y, std::divides(), /*asFloats=*/true);
}
static Number isEqual(Number x, Number y) {
  return compute(x, y, [](auto lhs, auto rhs) { return equal(lhs, rhs); });
}
static Number negate(Number x) {
  return compute(x, x, [](auto value, auto) { return -value; });
}

template <typename Formula>
static Number binary(Number x, Number y) {
  if constexpr (llvm::is_one_of<Formula, std::plus<>, std::minus<>,
                                std::multiplies<>>::value)
    if (auto size = computeSize(x, y, Formula()))
      return *size;
  return compute(x, y, Formula());
}

namespace {
struct ScalarToTensor {
  static void describe(Schema &schema) {
    schema.summary("A Number as a tensor of rank 0.");
    schema.input("x");
    schema.input("dtype").mayBeOmitted("f32 if omitted");
  }

  static Tensor build(Number x, std::optional<ElementType> element) {
    return asTensor(Datum(x), element.value_or(ElementType::F32));
  }
};
} // namespace

void mindspore::populateScalarOps(OperatorTable &table) {
  table.add<Simple<binary<std::plus<>>, "x, y", "`x + y` on Numbers.">>(
      "ScalarAdd");
  table.add<Simple<binary<std::minus<>>, "x, y", "`x - y` on Numbers.">>(
      "ScalarSub");
  table.add<Simple<binary<std::multiplies<>>, "x, y", "`x * y` on Numbers.">>(
      "ScalarMul");
  table.add<Simple<divide, "x, y", "`x / y` on Numbers, as a Float.">>(
      "ScalarDiv");
  table.add<Simple<modulo, "x, y", "The remainder, with the sign of `y`.">>(
      "ScalarMod");
  table.add<Simple<floorDivide, "x, y", "The quotient, rounded down.">>(
      "ScalarFloorDiv");
  table
      .add<Simple<toThePower, "x, y",
                  "`x` to the power `y`. For Ints, `y` must not be negative.">>(
          "ScalarPow");
  table.add<Simple<negate, "x", "`-x` on a Number.">>("ScalarUsub");
  table.add<Simple<binary<std::less<>>, "x, y", "`x < y` on Numbers.">>(
      "ScalarLt");
  table.add<Simple<binary<std::greater<>>, "x, y", "`x > y` on Numbers.">>(
      "ScalarGt");
  table.add<Simple<binary<std::less_equal<>>, "x, y", "`x <= y` on Numbers.">>(
      "ScalarLe");
  table.add<
      Simple<binary<std::greater_equal<>>, "x, y", "`x >= y` on Numbers.">>(
      "ScalarGe");
  table.add<Simple<isEqual, "x, y", "`x == y` on Numbers.">>("ScalarEq");
  table.add<ScalarToTensor>("ScalarToTensor");
}
