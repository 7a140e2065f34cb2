//===- InputRules.h - What a schema says of inputs and results ------------===//

#ifndef GRAFT_LIB_OPERATORS_INPUTRULES_H
#define GRAFT_LIB_OPERATORS_INPUTRULES_H

#include "graft/Operators/Datum.h"
#include "graft/Operators/Schema.h"

namespace graft {

/// Applies a schema's rules to the values of one node.
class InputRules {
public:
  /// `given`, as the operator's `build` gets it. Inputs must come in order.
  Datum admit(const Schema::Input &declared, const Datum &given);

  /// What the node gives, for what `build` gave.
  Datum finish(const Datum &result, size_t roundedCount,
               Gradient gradient) const;

private:
  Tensor admit(const Schema::Input &declared, Tensor given);
  Tensor widenFloats(StringRef name, Tensor given);

  /// All tensors so far, as they were given.
  Tensors seen;
  /// The type of the first that holds floats.
  std::optional<ElementType> storedFloats;
};

} // namespace graft

#endif // GRAFT_LIB_OPERATORS_INPUTRULES_H
