//===- ElementType.h - What a tensor holds --------------------------------===//

#ifndef GRAFT_SUPPORT_ELEMENTTYPE_H
#define GRAFT_SUPPORT_ELEMENTTYPE_H

#include "graft/Support/LLVM.h"
#include "llvm/ADT/APFloat.h"

#include <cstdint>
#include <optional>

namespace graft {

enum class ElementType : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  C64,
  C128,
  Str
};

enum class ElementKind : uint8_t {
  Bool,
  Signed,
  Unsigned,
  Float,
  Complex,
  String
};

/// An element type's properties, and its name in each notation that graft
/// reads.
struct ElementTraits {
  ElementType type;
  ElementKind kind;
  int64_t bytes;
  StringRef name;      ///< In graft's formats and messages: `f32`.
  StringRef numpyName; ///< In NumPy and in MXNet's attributes: `float32`.
  StringRef cName;     ///< In generated headers: `float`.
  std::optional<int> mxnetCode; ///< In `.params` files and `__dtype__`.
};

ArrayRef<ElementTraits> allElementTypes();
const ElementTraits &traits(ElementType type);

/// Finds a type by one of its properties:
/// `findElementType(&ElementTraits::name, "f32")`.
template <typename Field, typename Key>
std::optional<ElementType> findElementType(Field ElementTraits::*field,
                                           const Key &key) {
  for (const ElementTraits &candidate : allElementTypes())
    if (candidate.*field == key)
      return candidate.type;
  return std::nullopt;
}

inline bool isFloat(ElementType type) {
  return traits(type).kind == ElementKind::Float;
}

inline bool isInteger(ElementType type) {
  return traits(type).kind == ElementKind::Signed ||
         traits(type).kind == ElementKind::Unsigned;
}

inline bool isComplex(ElementType type) {
  return traits(type).kind == ElementKind::Complex;
}

/// Whether each element is two components: a real and an imaginary part, or a
/// string's address and size.
inline bool isPair(ElementType type) {
  return isComplex(type) || type == ElementType::Str;
}

/// For a pair, the type of its components; otherwise `type` itself.
ElementType componentType(ElementType type);

/// The type in which arithmetic on `type` is done: f32 for the 16-bit floats,
/// otherwise `type` itself.
ElementType computeType(ElementType type);

/// These require a float type.
const llvm::fltSemantics &semanticsOf(ElementType type);
double largestFinite(ElementType type);

raw_ostream &operator<<(raw_ostream &os, ElementType type);

} // namespace graft

#endif // GRAFT_SUPPORT_ELEMENTTYPE_H
