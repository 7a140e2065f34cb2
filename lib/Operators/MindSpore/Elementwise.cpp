//===- Elementwise.cpp - MindSpore's elementwise operators ----------------===//

#include "Families.h"

#include <cmath>

using namespace graft;
using namespace graft::mindspore;

template <Tensor (*Function)(Operand, Operand)>
static Tensor promoted(const Datum &x, const Datum &y) {
  auto [lhs, rhs] = promote(x, y);
  return Function(lhs, rhs);
}

/// Integers become f32, and 16-bit floats are rounded only at the end.
template <Tensor (*Function)(Tensor)>
static Tensor onFloats(Tensor x) {
  return isFloat(x.element()) ? cast(Function(widen(x)), x.element())
                              : Function(cast(x, ElementType::F32));
}

static Tensor negate(Tensor x) { return -x; }
static Tensor convert(const Datum &x, ElementType element) {
  return asTensor(x, element);
}

static Tensor choose(Tensor condition, const Datum &x, const Datum &y) {
  require(condition.element() == ElementType::Bool,
          "the condition must hold bool, but got {0}", condition.spec());
  auto [onTrue, onFalse] = promote(x, y);
  return where(condition, onTrue, onFalse);
}

static Tensor addAll(Tensors terms) {
  require(!terms.empty(), "there must be something to add");
  // In pairs, which keeps a long sum both shallow and accurate.
  for (size_t next = 0; next + 1 < terms.size(); next += 2) {
    terms[next + 1] = conform(terms[next + 1], terms[next].shape());
    require(terms[next].spec() == terms[next + 1].spec(),
            "the terms must have one type, but got {0} and {1}",
            terms[next].spec(), terms[next + 1].spec());
    terms.push_back(terms[next] + terms[next + 1]);
  }
  return terms.back();
}

/// The elements of a bound, if it is a literal.
static SmallVector<double> literalElements(const Datum &bound) {
  if (const auto *number = bound.getIf<Number>())
    return constantElements(number->toTensor());
  return bound.getIf<Tensor>() ? constantElements(bound.to<Tensor>())
                               : SmallVector<double>();
}

static Tensor clipByValue(Tensor x, const Datum &least, const Datum &greatest) {
  SmallVector<double> low = literalElements(least),
                      high = literalElements(greatest);
  // Other shapes would have to be broadcast to tell which bounds meet.
  if (!low.empty() && !high.empty() &&
      (low.size() == 1 || high.size() == 1 ||
       least.to<Tensor>().shape() == greatest.to<Tensor>().shape()))
    for (size_t index = 0; index < std::max(low.size(), high.size()); ++index) {
      double from = low[index % low.size()], to = high[index % high.size()];
      require(
          !(from > to),
          "the lower bound must not be above the upper, but got {0} and {1}",
          AttributeSyntax<double>::print(from),
          AttributeSyntax<double>::print(to));
    }
  if (!least.getIf<Datum::None>())
    x = maximum(x, asTensor(least, x.element()));
  return greatest.getIf<Datum::None>()
             ? x
             : minimum(x, asTensor(greatest, x.element()));
}

void mindspore::populateElementwiseOps(OperatorTable &table) {
  table.add<Simple<promoted<&graft::operator+ >, "x, y", "`x + y`.">>("Add");
  table.add<Simple<promoted<&graft::operator- >, "x, y", "`x - y`.">>("Sub");
  table.add<Simple<promoted<&graft::operator*>, "x, y", "`x * y`.">>("Mul");
  table.add<Simple<promoted<&graft::operator/ >, "x, y",
                   "`x / y`. Integers truncate.">>("RealDiv");
  table.add<Simple<promoted<&graft::operator> >, "x, y", "`x > y`.">>(
      "Greater");
  table.add < Simple<promoted<&graft::operator<>, "x, y", "`x < y`.">>("Less");
  table.add<Simple<promoted<maximum>, "x, y", "The larger of each pair.">>(
      "Maximum");
  table.add<Simple<promoted<minimum>, "x, y", "The smaller of each pair.">>(
      "Minimum");
  table.add<
      Simple<addAll, "terms", "The sum of a tuple of tensors of one type.">>(
      "AddN");
  table.add<Simple<choose, "condition, x, y",
                   "`x` where the condition holds, and `y` elsewhere.">>(
      "Select");
  table
      .add<Simple<clipByValue, "x, clip_value_min, clip_value_max",
                  "Limits `x`, in its own element type. A bound may be None.">>(
          "clip_by_value");
  table.add<
      Simple<convert, "x, dtype",
             "Converts each element. Floats truncate, and integers wrap.">>(
      "Cast");
  table.add<Simple<isFinite, "x",
                   "Whether each element is neither infinite nor NaN.">>(
      "IsFinite");
  table.add<Simple<negate, "x", "`-x`.">>("Neg");
  table.add<Simple<square, "x", "`x * x`.">>("Square");
  table.add<Simple<relu, "x", "`max(x, 0)`.">>("ReLU");
  table.add<Simple<onFloats<graft::cos>, "x", "The cosine.">>("Cos");
  table.add<Simple<onFloats<graft::exp>, "x", "The exponential function.">>(
      "Exp");
  table.add<Simple<onFloats<sigmoid>, "x", "`1 / (1 + exp(-x))`.">>("Sigmoid");
  table.add<Simple<onFloats<graft::sin>, "x", "The sine.">>("Sin");
  table.add<Simple<onFloats<graft::sqrt>, "x", "The square root.">>("Sqrt");
  table.add<Simple<onFloats<graft::tanh>, "x", "The hyperbolic tangent.">>(
      "Tanh");
}
