//===- Promotion.cpp - The element type of mixed operands -----------------===//

#include "Families.h"

using namespace graft;

/// Bool ranks below integers, those below floats, and those below complex
/// numbers.
static int rankOfKind(ElementType element) {
  if (element == ElementType::Bool)
    return 0;
  if (isPair(element))
    return 3;
  return isFloat(element) ? 2 : 1;
}

/// The narrowest type of their kind that holds both.
static ElementType wider(ElementType lhs, ElementType rhs) {
  if (traits(lhs).bytes < traits(rhs).bytes)
    std::swap(lhs, rhs);
  const ElementTraits &large = traits(lhs), &small = traits(rhs);
  if (lhs == rhs ||
      (large.bytes > small.bytes &&
       (large.kind != ElementKind::Unsigned || small.kind == large.kind)))
    return lhs;
  if (isFloat(lhs))
    return ElementType::F32;
  std::optional<ElementType> doubled = findElementType(
      &ElementTraits::name, formatv("i{0}", 16 * large.bytes).str());
  if (!doubled)
    refuse("no element type holds both {0} and {1}", lhs, rhs);
  return *doubled;
}

static ElementType promoteTensors(const TensorSpec &lhs,
                                  const TensorSpec &rhs) {
  require((lhs.element == ElementType::Str) ==
              (rhs.element == ElementType::Str),
          "no element type holds both {0} and {1}", lhs.element, rhs.element);
  if (isComplex(lhs.element) || isComplex(rhs.element))
    return componentType(lhs.element) == ElementType::F64 ||
                   componentType(rhs.element) == ElementType::F64
               ? ElementType::C128
               : ElementType::C64;
  if (rankOfKind(lhs.element) != rankOfKind(rhs.element))
    return rankOfKind(lhs.element) > rankOfKind(rhs.element) ? lhs.element
                                                             : rhs.element;
  if (lhs.shape.empty() != rhs.shape.empty())
    return lhs.shape.empty() ? rhs.element : lhs.element;
  return wider(lhs.element, rhs.element);
}

static ElementType promoteWithNumber(ElementType tensor, const Number &number) {
  if (rankOfKind(number.element()) <= rankOfKind(tensor))
    return tensor;
  return isFloat(number.element()) ? ElementType::F32 : ElementType::I64;
}

Tensor mindspore::asTensor(const Datum &value, ElementType element) {
  const auto *number = value.getIf<Number>();
  require(!number || element != ElementType::Str,
          "a Number cannot stand for a string");
  return number ? number->toTensor(element) : cast(value.to<Tensor>(), element);
}

std::pair<Tensor, Tensor> mindspore::promote(const Datum &lhs,
                                             const Datum &rhs) {
  const auto *left = lhs.getIf<Number>(), *right = rhs.getIf<Number>();
  ElementType element = ElementType::Bool;
  if (left && right)
    element = promoteWithNumber(promoteWithNumber(element, *left), *right);
  else if (left || right)
    element = promoteWithNumber((left ? rhs : lhs).to<Tensor>().element(),
                                left ? *left : *right);
  else
    element = promoteTensors(lhs.to<Tensor>().spec(), rhs.to<Tensor>().spec());
  return {asTensor(lhs, element), asTensor(rhs, element)};
}

Tensors mindspore::promote(ArrayRef<Datum> values) {
  // Numbers come last, so that they meet a tensor if there is any.
  Datum common =
      *llvm::min_element(values, [](const Datum &lhs, const Datum &rhs) {
        return !lhs.getIf<Number>() && rhs.getIf<Number>();
      });
  for (const Datum &value : values)
    common = Datum(promote(common, value).first);
  return llvm::map_to_vector<4>(values, [&](const Datum &value) {
    return asTensor(value, common.to<Tensor>().element());
  });
}
