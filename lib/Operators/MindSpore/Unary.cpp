//===- Unary.cpp - MindSpore's functions of one element -------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

/// Integers become f32, and 16-bit floats are rounded only at the end.
template <Tensor (*Function)(Tensor)>
static Tensor onFloats(Tensor x) {
  if (isPair(x.element()))
    return Function(x);
  return isFloat(x.element()) ? cast(Function(widen(x)), x.element())
                              : Function(cast(x, ElementType::F32));
}

/// Integers are whole already.
template <Tensor (*Function)(Tensor)>
static Tensor rounded(Tensor x) {
  return isInteger(x.element()) ? x : onFloats<Function>(x);
}

template <int Order, bool IsScaled>
static Tensor bessel(Tensor x) {
  return besselI(x, Order, IsScaled);
}

static Tensor negate(Tensor x) { return -x; }
static Tensor identity(Tensor x) { return x; }
static Tensor reciprocal(Tensor x) { return 1 / x; }
static Tensor reciprocalRoot(Tensor x) { return 1 / sqrt(x); }
static Tensor isZero(Tensor x) { return !x; }
static Tensor invertBits(Tensor x) {
  return exclusiveOr(x, cast(integer(-1), x.element()));
}
static Tensor convert(const Datum &x, ElementType element) {
  return asTensor(x, element);
}

static Tensor direction(Tensor x) {
  return isFloat(x.element()) ? where(isNan(x), x, sign(x)) : sign(x);
}

namespace {
template <Tensor (*Function)(Tensor), Text Summary>
using Math = Simple<onFloats<Function>, "x", Summary>;

template <Tensor (*Function)(Tensor), Text Summary,
          Gradient Kind = Gradient::Derived>
using Exact = Simple<Function, "x", Summary, Kind>;

template <Tensor (*Function)(Tensor), Text Summary>
using Stepwise = Exact<Function, Summary, Gradient::Zero>;
} // namespace

void mindspore::populateUnaryOps(OperatorTable &table) {
  table.add<Exact<graft::abs, "The absolute value. Its slope at 0 is 0.">>(
      "Abs");
  table.add<Exact<conjugate, "The complex conjugate.">>("Conj");
  table.add<Exact<identity, "The same tensor.">>("Identity");
  table.add<Exact<imaginaryPart, "The imaginary part.">>("Imag");
  table.add<Exact<negate, "`-x`.">>("Neg");
  table.add<Exact<realPart, "The real part.">>("Real");
  table.add<Exact<square, "`x * x`.">>("Square");
  table.add<
      Simple<convert, "x, dtype",
             "Converts each element. Floats truncate, and integers wrap.">>(
      "Cast");

  table.add<Stepwise<rounded<graft::ceil>, "Rounds up.">>("Ceil");
  table.add<Stepwise<rounded<graft::floor>, "Rounds down.">>("Floor");
  table.add<
      Stepwise<rounded<roundHalfEven>,
               "Rounds to the nearest, and halves to the even neighbour.">>(
      "Round", {"Rint"});
  table.add<Stepwise<rounded<graft::trunc>, "Rounds towards zero.">>("Trunc");
  table.add<Stepwise<direction, "-1, 0 or 1.">>("Sign");
  table.add<
      Stepwise<isFinite, "Whether each element is neither infinite nor NaN.">>(
      "IsFinite");
  table.add<Stepwise<isInfinite, "Whether each element is infinite.">>("IsInf");
  table.add<Stepwise<isNan, "Whether each element is NaN.">>("IsNan");
  table.add<Stepwise<isZero, "Whether each element is zero.">>("LogicalNot");
  table.add<Stepwise<invertBits, "Changes each bit of an integer.">>("Invert");

  table.add<Math<reciprocal, "`1 / x`.">>("Reciprocal", {"Inv"});
  table.add<Math<graft::sqrt, "The square root.">>("Sqrt");
  table.add<Math<reciprocalRoot, "`1 / sqrt(x)`.">>("Rsqrt");
  table.add<Math<graft::exp, "The exponential function.">>("Exp");
  table.add<Math<graft::expm1, "`exp(x) - 1`, accurate near 0.">>("Expm1");
  table.add<Math<graft::log, "The natural logarithm.">>("Log");
  table.add<Math<graft::log1p, "`log(1 + x)`, accurate near 0.">>("Log1p");
  table.add<Math<graft::sin, "The sine.">>("Sin");
  table.add<Math<graft::cos, "The cosine.">>("Cos");
  table.add<Math<graft::tan, "The tangent.">>("Tan");
  table.add<Math<graft::asin, "The inverse sine.">>("Asin");
  table.add<Math<graft::acos, "The inverse cosine.">>("ACos");
  table.add<Math<graft::atan, "The inverse tangent.">>("Atan");
  table.add<Math<graft::sinh, "The hyperbolic sine.">>("Sinh");
  table.add<Math<graft::cosh, "The hyperbolic cosine.">>("Cosh");
  table.add<Math<graft::tanh, "The hyperbolic tangent.">>("Tanh");
  table.add<Math<graft::asinh, "The inverse hyperbolic sine.">>("Asinh");
  table.add<Math<graft::acosh, "The inverse hyperbolic cosine.">>("Acosh");
  table.add<Math<graft::atanh, "The inverse hyperbolic tangent.">>("Atanh");
  table.add<Math<sigmoid, "`1 / (1 + exp(-x))`.">>("Sigmoid");
  table.add<Math<graft::erf, "The error function.">>("Erf");
  table.add<Math<graft::erfc, "`1 - erf(x)`, accurate for large `x`.">>("Erfc");
  table.add<Math<inverseErf, "The inverse of the error function.">>("Erfinv");
  table.add<Math<bessel<0, false>, "The modified Bessel function of order 0.">>(
      "BesselI0");
  table.add<Math<bessel<0, true>, "`BesselI0(x) * exp(-abs(x))`.">>(
      "BesselI0e");
  table.add<Math<bessel<1, false>, "The modified Bessel function of order 1.">>(
      "BesselI1");
  table.add<Math<bessel<1, true>, "`BesselI1(x) * exp(-abs(x))`.">>(
      "BesselI1e");
}
