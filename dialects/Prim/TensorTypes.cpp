//===- TensorTypes.cpp - Between MLIR's types and graft's -----------------===//

#include "Prim/TensorTypes.h"

#include "Prim/Ops.h"

using namespace mlir;
using namespace graft;

Type prim::getElementType(MLIRContext *context, ElementType element) {
  unsigned bits = 8 * traits(element).bytes;
  switch (traits(element).kind) {
  case ElementKind::Bool:
    return IntegerType::get(context, 1);
  case ElementKind::Signed:
    return IntegerType::get(context, bits);
  case ElementKind::Unsigned:
    return IntegerType::get(context, bits, IntegerType::Unsigned);
  case ElementKind::Complex:
    return ComplexType::get(getElementType(context, componentType(element)));
  case ElementKind::String:
    return StringType::get(context);
  case ElementKind::Float:
    break;
  }
  if (element == ElementType::BF16)
    return BFloat16Type::get(context);
  if (element == ElementType::F16)
    return Float16Type::get(context);
  if (element == ElementType::F32)
    return Float32Type::get(context);
  return Float64Type::get(context);
}

RankedTensorType prim::getTensorType(MLIRContext *context,
                                     const TensorSpec &spec) {
  Ints sizes;
  for (Dim dim : spec.shape)
    sizes.push_back(dim.isFixed() ? dim.value() : ShapedType::kDynamic);
  Attribute encoding =
      spec.shape.isFixed() ? Attribute() : DimsAttr::get(context, spec.shape);
  return RankedTensorType::get(sizes, getElementType(context, spec.element),
                               encoding);
}

static std::optional<ElementType> describeElement(Type type) {
  // By far the most common.
  if (type.isF32())
    return ElementType::F32;
  for (const ElementTraits &candidate : allElementTypes())
    if (prim::getElementType(type.getContext(), candidate.type) == type)
      return candidate.type;
  return std::nullopt;
}

bool prim::isTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !describeElement(tensor.getElementType()))
    return false;
  TensorSpec spec = specOf(tensor);
  return spec.isRepresentable() &&
         getTensorType(type.getContext(), spec) == tensor;
}

TensorSpec prim::specOf(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  auto dims = dyn_cast_if_present<DimsAttr>(tensor.getEncoding());
  return {describeElement(tensor.getElementType()).value_or(ElementType::F32),
          dims ? Shape(dims.getDims()) : Shape::of(tensor.getShape())};
}

Type prim::boolLike(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? RankedTensorType::get(tensor.getShape(),
                                        IntegerType::get(type.getContext(), 1),
                                        tensor.getEncoding())
                : type;
}
