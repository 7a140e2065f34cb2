//===- ElementType.cpp - What a tensor holds ------------------------------===//

#include "graft/Support/ElementType.h"

using namespace graft;
using llvm::APFloat;

ArrayRef<ElementTraits> graft::allElementTypes() {
  using enum ElementType;
  using Kind = ElementKind;
  // In the order of the enumerators, which index it.
  static constexpr ElementTraits table[] = {
      {Bool, Kind::Bool, 1, "bool", "bool", "bool", 7},
      {I8, Kind::Signed, 1, "i8", "int8", "int8_t", 5},
      {I16, Kind::Signed, 2, "i16", "int16", "int16_t", 8},
      {I32, Kind::Signed, 4, "i32", "int32", "int32_t", 4},
      {I64, Kind::Signed, 8, "i64", "int64", "int64_t", 6},
      {U8, Kind::Unsigned, 1, "u8", "uint8", "uint8_t", 3},
      {U16, Kind::Unsigned, 2, "u16", "uint16", "uint16_t", 9},
      {U32, Kind::Unsigned, 4, "u32", "uint32", "uint32_t", 10},
      {U64, Kind::Unsigned, 8, "u64", "uint64", "uint64_t", 11},
      {F16, Kind::Float, 2, "f16", "float16", "graft_f16", 2},
      {BF16, Kind::Float, 2, "bf16", "bfloat16", "graft_bf16", 12},
      {F32, Kind::Float, 4, "f32", "float32", "float", 0},
      {F64, Kind::Float, 8, "f64", "float64", "double", 1},
      {C64, Kind::Complex, 8, "c64", "complex64", "graft_c64", std::nullopt},
      {C128, Kind::Complex, 16, "c128", "complex128", "graft_c128",
       std::nullopt},
      {Str, Kind::String, 16, "str", "str", "graft_string", std::nullopt},
  };
  return table;
}

const ElementTraits &graft::traits(ElementType type) {
  return allElementTypes()[static_cast<size_t>(type)];
}

ElementType graft::componentType(ElementType type) {
  if (isComplex(type))
    return type == ElementType::C64 ? ElementType::F32 : ElementType::F64;
  return type == ElementType::Str ? ElementType::U64 : type;
}

ElementType graft::computeType(ElementType type) {
  return type == ElementType::F16 || type == ElementType::BF16
             ? ElementType::F32
             : type;
}

const llvm::fltSemantics &graft::semanticsOf(ElementType type) {
  switch (type) {
  case ElementType::F16:
    return APFloat::IEEEhalf();
  case ElementType::BF16:
    return APFloat::BFloat();
  case ElementType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

double graft::largestFinite(ElementType type) {
  return APFloat::getLargest(semanticsOf(type)).convertToDouble();
}

raw_ostream &graft::operator<<(raw_ostream &os, ElementType type) {
  return os << traits(type).name;
}
