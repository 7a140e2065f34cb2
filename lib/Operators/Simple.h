//===- Simple.h - Operators that are just a function ----------------------===//

#ifndef GRAFT_LIB_OPERATORS_SIMPLE_H
#define GRAFT_LIB_OPERATORS_SIMPLE_H

#include "graft/Operators/Schema.h"
#include "llvm/ADT/StringExtras.h"

namespace graft {

/// Text as a template argument.
template <size_t Size>
struct Text {
  constexpr Text(const char (&text)[Size]) {
    std::copy_n(text, Size, characters.begin());
  }
  std::array<char, Size> characters{};
};

/// An operator that has no attributes, and is just `Function`. Commas separate
/// the names in `Inputs`.
template <auto Function, Text Inputs, Text Summary>
struct Simple {
  static void describe(Schema &schema) {
    schema.summary(Summary.characters.data());
    for (StringRef name : llvm::split(Inputs.characters.data(), ", "))
      schema.input(name);
  }
  static constexpr auto build = Function;
};

} // namespace graft

#endif // GRAFT_LIB_OPERATORS_SIMPLE_H
