//===- Families.h - MindSpore's operators, by family ----------------------===//

#ifndef GRAFT_LIB_OPERATORS_MINDSPORE_FAMILIES_H
#define GRAFT_LIB_OPERATORS_MINDSPORE_FAMILIES_H

#include "graft/Operators/Functions.h"
#include "graft/Operators/MindSpore.h"
#include "llvm/ADT/StringExtras.h"

namespace graft::mindspore {

void populateArrayOps(OperatorTable &table);
void populateElementwiseOps(OperatorTable &table);
void populateNeuralOps(OperatorTable &table);
void populateScalarOps(OperatorTable &table);
void populateStateOps(OperatorTable &table);

/// A tensor or a Number, cast to `element`.
Tensor asTensor(const Datum &value, ElementType element);

/// Two tensors or Numbers, in the element type that MindSpore's promotion gives
/// them.
std::pair<Tensor, Tensor> promote(const Datum &lhs, const Datum &rhs);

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

} // namespace graft::mindspore

#endif // GRAFT_LIB_OPERATORS_MINDSPORE_FAMILIES_H
