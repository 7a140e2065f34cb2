//===- Datum.cpp - Any value that an operator takes or gives --------------===//

#include "graft/Operators/Datum.h"
#include "graft/Operators/Dimensions.h"
#include "graft/Operators/Gradients.h"

using namespace graft;

ElementType Number::element() const {
  // In the order of `Literal`.
  constexpr std::array elements{ElementType::I64, ElementType::F64,
                                ElementType::Bool};
  if (std::holds_alternative<Dim>(value))
    return ElementType::I64;
  return literal() ? elements[literal()->index()]
                   : std::get<Tensor>(value).element();
}

Number Number::ofSize(Dim size) {
  Number number(Literal(size.value()));
  if (!size.isFixed())
    number.value = size;
  return number;
}

std::optional<Dim> Number::size() const {
  if (const auto *whole = std::get_if<int64_t>(literal()))
    return std::max(*whole, -std::numeric_limits<int64_t>::max());
  return std::holds_alternative<Dim>(value)
             ? std::optional(std::get<Dim>(value))
             : std::nullopt;
}

Tensor Number::toTensor() const {
  if (const auto *size = std::get_if<Dim>(&value))
    return sizeAs(*size, ElementType::I64);
  if (!literal())
    return std::get<Tensor>(value);
  return std::visit(
      llvm::makeVisitor([](int64_t whole) { return integer(whole); },
                        [&](auto other) { return scalar(other, element()); }),
      *literal());
}

Tensor Number::toTensor(ElementType element) const {
  // A literal is rounded here, so that kernels see a plain constant.
  if (const auto *real = std::get_if<double>(literal()))
    return scalar(*real, element);
  if (const auto *whole = std::get_if<int64_t>(literal());
      whole && isFloat(element))
    return scalar(static_cast<double>(*whole), element);
  return cast(toTensor(), element);
}

Tensor Variable::assign(Tensor next) const {
  next = conform(next, value.shape());
  require(next.shape() == value.shape(),
          "the parameter has type {0}, but the value has type {1}",
          value.spec(), next.spec());
  next = stopGradient(next);
  store(next);
  return next;
}

template <>
Datum Datum::to() const {
  return *this;
}

template <>
Tensor Datum::to() const {
  return getIf<Variable>() ? getIf<Variable>()->value
                           : expect<Tensor>("a tensor");
}

Tensor Datum::tensorOrNumber() const {
  return getIf<Number>() ? getIf<Number>()->toTensor() : to<Tensor>();
}

template <>
Tensors Datum::to() const {
  return llvm::map_to_vector<4>(
      expect<Tuple>("a tuple of tensors"),
      [](const Datum &part) { return part.to<Tensor>(); });
}

template <>
Variable Datum::to() const {
  return expect<Variable>("a parameter to assign");
}

template <>
Number Datum::to() const {
  return expect<Number>("a Number");
}

static Shape sizesIn(Tensor x) {
  std::optional<Shape> sizes =
      x.shape().numElements() == 0 ? Shape() : knownSizes(x);
  if (!sizes)
    refuse("expected constant integers, but got {0} that is known only at run "
           "time",
           x.spec());
  return *sizes;
}

template <>
Dim Datum::to() const {
  if (getIf<Tensor>()) {
    Shape sizes = sizesIn(*getIf<Tensor>());
    require(sizes.size() == 1, "expected a constant Int, but got {0}",
            spelling);
    return sizes.front();
  }
  const Number &number = expect<Number>("a constant Int");
  require(number.element() == ElementType::I64,
          "expected a constant Int, but got {0}", spelling);
  require(number.size().has_value(),
          "expected a constant Int, but this one is known only at run time");
  return number.size().value_or(0);
}

template <>
int64_t Datum::to() const {
  return fixedSize(to<Dim>());
}

template <>
Shape Datum::to() const {
  if (getIf<Tensor>())
    return sizesIn(*getIf<Tensor>());
  if (!getIf<Tuple>())
    return {to<Dim>()};
  Shape shape;
  for (const Datum &part : *getIf<Tuple>())
    shape.push_back(part.to<Dim>());
  return shape;
}

template <>
Ints Datum::to() const {
  return llvm::map_to_vector<4>(to<Shape>(), fixedSize);
}

template <>
ElementType Datum::to() const {
  return expect<ElementType>(R"(an element type such as {"dtype": "f32"})");
}

template <>
std::string Datum::to() const {
  return expect<std::string>(R"(a String such as {"string": "loss"})");
}
