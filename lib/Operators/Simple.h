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

inline void declareInputs(Schema &schema, StringRef list) {
  for (StringRef name : llvm::split(list, ", ")) {
    Holds holds = Holds::Anything;
    for (auto [word, kind] : {std::pair("floats ", Holds::Floats),
                              {"integers ", Holds::Integers},
                              {"bools ", Holds::Bools},
                              {"strings ", Holds::Strings}})
      if (name.consume_front(word))
        holds = kind;
    schema.input(name, holds);
  }
}

/// An operator that has no attributes, and is just `Function`. Commas separate
/// the names in `Inputs`, each of which may begin with what it holds: `floats
/// x, integers indices`.
template <auto Function, Text Inputs, Text Summary,
          Gradient Kind = Gradient::Derived,
          Placement Place = Placement::Kernels>
struct Simple {
  static void describe(Schema &schema) {
    schema.summary(Summary.characters.data());
    schema.gradient(Kind);
    schema.placement(Place);
    declareInputs(schema, Inputs.characters.data());
  }
  static constexpr auto build = Function;
};

} // namespace graft

#endif // GRAFT_LIB_OPERATORS_SIMPLE_H
