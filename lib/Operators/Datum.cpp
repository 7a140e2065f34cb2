//===- Datum.cpp - Any value that an operator takes or gives --------------===//

#include "graft/Operators/Datum.h"
#include "graft/Operators/Gradients.h"

using namespace graft;

ElementType Number::element() const {
  // In the order of `Literal`.
  constexpr std::array elements{ElementType::I64, ElementType::F64,
                                ElementType::Bool};
  return literal() ? elements[literal()->index()]
                   : std::get<Tensor>(value).element();
}

Tensor Number::toTensor() const {
  if (!literal())
    return std::get<Tensor>(value);
  return std::visit(
      llvm::makeVisitor([](int64_t whole) { return integer(whole); },
                        [&](auto other) { return scalar(other, element()); }),
      *literal());
}

Tensor Variable::assign(Tensor next) const {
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

template <>
int64_t Datum::to() const {
  const Number &number = expect<Number>("a constant Int");
  require(number.element() == ElementType::I64,
          "expected a constant Int, but got {0}", spelling);
  require(number.literal(),
          "expected a constant Int, but this one is known only at run time");
  return std::max(std::get<int64_t>(*number.literal()),
                  -std::numeric_limits<int64_t>::max());
}

template <>
Ints Datum::to() const {
  if (!getIf<Tuple>())
    return {to<int64_t>()};
  return llvm::map_to_vector<4>(
      *getIf<Tuple>(), [](const Datum &part) { return part.to<int64_t>(); });
}

template <>
ElementType Datum::to() const {
  return expect<ElementType>(R"(an element type such as {"dtype": "f32"})");
}
