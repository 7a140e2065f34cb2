//===- Values.cpp - Building and converting typed values ------------------===//

#include "Values.h"
#include "graft/Operators/Dimensions.h"
#include "graft/Operators/TensorScope.h"

using namespace mlir;
using namespace graft;

ValueRange graft::unpack(ImplicitLocOpBuilder &builder, Value value) {
  if (auto packed = value.getDefiningOp<PackOp>())
    return packed.getParts();
  return UnpackOp::create(builder, partsOf(value.getType()), value)
      .getResults();
}

Value graft::pack(ImplicitLocOpBuilder &builder, PackKind kind,
                  ValueRange parts) {
  return PackOp::create(builder,
                        isTyped(parts) ? getPackedType(builder.getContext(),
                                                       kind, parts.getTypes())
                                       : builder.getType<AnyType>(),
                        kind, parts);
}

Value graft::constantTensor(ImplicitLocOpBuilder &builder, TypedAttr scalar) {
  return prim::ConstantOp::create(
      builder,
      DenseElementsAttr::get(RankedTensorType::get({}, scalar.getType()),
                             Attribute(scalar)));
}

Value graft::asTensor(ImplicitLocOpBuilder &builder, Value value) {
  Type type = value.getType();
  if (auto parameter = dyn_cast<RefType>(type))
    return ReadOp::create(builder, parameter.getTensor(), parameter.getKey());
  if (auto number = dyn_cast<NumberType>(type))
    return AssembleOp::create(
        builder, RankedTensorType::get({}, number.getElement()), value);
  if (auto size = constantOf<prim::DimAttr>(type))
    return prim::SizeOp::create(
        builder, RankedTensorType::get({}, builder.getI64Type()), size);
  return isa<ConstType>(type)
             ? constantTensor(builder, constantOf<TypedAttr>(type))
             : value;
}

Type graft::mapItems(Type type, llvm::function_ref<Type(Type)> change) {
  if (!isSequence(type))
    return change(type);
  return getPackedType(type.getContext(), *packKindOf(type),
                       llvm::map_to_vector(partsOf(type), [&](Type part) {
                         return mapItems(part, change);
                       }));
}

/// Combines two packed types part by part. Null if they differ in kind or
/// length, or if any pair gives null.
static Type combineParts(Type lhs, Type rhs, Type (*combine)(Type, Type)) {
  SmallVector<Type> parts = partsOf(lhs), others = partsOf(rhs);
  if (!packKindOf(lhs) || packKindOf(lhs) != packKindOf(rhs) ||
      parts.size() != others.size())
    return nullptr;
  for (auto [part, other] : llvm::zip_equal(parts, others))
    part = combine(part, other);
  return llvm::is_contained(parts, Type())
             ? nullptr
             : getPackedType(lhs.getContext(), *packKindOf(lhs), parts);
}

Type graft::generalize(Type lhs, Type rhs) {
  if (lhs == rhs)
    return lhs;
  if (Type element = numberElement(lhs))
    return element == numberElement(rhs)
               ? NumberType::get(lhs.getContext(), element)
               : nullptr;
  return combineParts(lhs, rhs, generalize);
}

/// Sizes that may be equal are taken to be, and `convert` has the call check
/// that.
static Type joinTensors(Type lhs, Type rhs) {
  if (lhs == rhs)
    return lhs;
  TensorSpec common = prim::specOf(lhs), other = prim::specOf(rhs);
  if (common.element != other.element ||
      common.shape.rank() != other.shape.rank())
    return nullptr;
  for (auto [size, otherSize] : llvm::zip_equal(common.shape, other.shape)) {
    // What one branch measures, the other does not know.
    if (provablyDiffer(size, otherSize) ||
        llvm::any_of((size - otherSize).names(), isMeasuredName))
      return nullptr;
    size = otherSize.isFixed() ? otherSize : size;
  }
  return prim::getTensorType(lhs.getContext(), common);
}

Type graft::join(Type lhs, Type rhs) {
  if (Type tensor = tensorTypeOf(lhs))
    return tensorTypeOf(rhs) ? joinTensors(tensor, tensorTypeOf(rhs)) : nullptr;
  if (isSequence(lhs))
    return combineParts(lhs, rhs, join);
  if (Type common = generalize(lhs, rhs);
      common || !isCallable(lhs) || !isCallable(rhs))
    return common;
  llvm::SetVector<Type> alternatives;
  for (Type side : {lhs, rhs})
    alternatives.insert_range(isa<ChoiceType>(side)
                                  ? cast<ChoiceType>(side).getParts()
                                  : ArrayRef(side));
  return ChoiceType::get(lhs.getContext(), alternatives.getArrayRef());
}

/// `value`, which is an alternative of `choice` or a choice among some of them,
/// as a value of that type.
static Value offerAs(ImplicitLocOpBuilder &builder, Value value,
                     ChoiceType choice) {
  if (isa<ChoiceType>(value.getType())) {
    ValueRange parts = unpack(builder, value);
    auto branches =
        prim::CaseOp::create(builder, choice, parts.front(), parts.size() - 1);
    OpBuilder::InsertionGuard guard(builder);
    for (auto [region, alternative] :
         llvm::zip_equal(branches.getBranches(), parts.drop_front())) {
      builder.createBlock(&region);
      prim::YieldOp::create(builder, offerAs(builder, alternative, choice));
    }
    return branches.getResult(0);
  }
  // Constants bound in a closure may have become Numbers on the way.
  const auto *match = llvm::find_if(choice.getParts(), [&](Type alternative) {
    return generalize(value.getType(), alternative) == alternative;
  });
  size_t position = match - choice.getParts().begin();
  SmallVector<Value> parts{
      constantTensor(builder, builder.getI64IntegerAttr(position))};
  for (auto [index, other] : llvm::enumerate(choice.getParts()))
    parts.push_back(index == position ? convert(builder, value, other)
                                      : ValueOfOp::create(builder, other));
  return AssembleOp::create(builder, choice, parts);
}

Value graft::convert(ImplicitLocOpBuilder &builder, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (isa<NumberType>(type))
    return AssembleOp::create(builder, type, asTensor(builder, value));
  if (isa<RankedTensorType>(type)) {
    TensorScope scope(builder, builder.getLoc());
    auto [element, shape] = prim::specOf(type);
    return TensorScope::unwrap(graft::cast(
        conform(TensorScope::wrap(asTensor(builder, value)), shape), element));
  }
  if (auto choice = dyn_cast<ChoiceType>(type))
    return offerAs(builder, value, choice);
  SmallVector<Value> parts(unpack(builder, value));
  for (auto [part, target] : llvm::zip_equal(parts, partsOf(type)))
    part = convert(builder, part, target);
  return pack(builder, *packKindOf(type), parts);
}

Type graft::withPrecision(Type type, Type precision) {
  if (!precision)
    return type;
  return mapItems(type, [&](Type item) -> Type {
    auto tensor = cast_if_present<RankedTensorType>(tensorTypeOf(item));
    if (!tensor || !isa<FloatType>(tensor.getElementType()) ||
        tensor.getElementType() == precision)
      return item;
    return RankedTensorType::get(tensor.getShape(), precision,
                                 tensor.getEncoding());
  });
}

Value graft::mapTensors(ImplicitLocOpBuilder &builder, Value value,
                        bool onlyTensors,
                        llvm::function_ref<Value(Value)> change) {
  if (tensorTypeOf(value.getType()))
    return change(value);
  if (!isSequence(value.getType()))
    return onlyTensors ? nullptr : value;
  SmallVector<Value> parts;
  for (Value part : unpack(builder, value))
    if (Value changed = mapTensors(builder, part, onlyTensors, change))
      parts.push_back(changed);
  return pack(builder, *packKindOf(value.getType()), parts);
}

SmallVector<Value> graft::tensorsIn(ImplicitLocOpBuilder &builder,
                                    Value value) {
  SmallVector<Value> found;
  mapTensors(builder, value, /*onlyTensors=*/false,
             [&](Value tensor) { return found.emplace_back(tensor); });
  return found;
}

SmallVector<Value> graft::readAll(ImplicitLocOpBuilder &builder,
                                  ValueRange tensors) {
  return llvm::map_to_vector(
      tensors, [&](Value tensor) { return asTensor(builder, tensor); });
}

bool graft::fitsAsGradient(Type seed, Type output) {
  if (isSequence(output))
    return packKindOf(seed) == packKindOf(output) &&
           llvm::equal(partsOf(seed), partsOf(output), fitsAsGradient);
  if (!tensorTypeOf(seed) || !tensorTypeOf(output))
    return tensorTypeOf(seed) == tensorTypeOf(output) && !isSequence(seed);
  return knowledgeOf(seed).meet(knowledgeOf(output)).has_value();
}
