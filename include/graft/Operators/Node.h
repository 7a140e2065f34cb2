//===- Node.h - One use of an operator ------------------------------------===//
//
// The way into this library for the rest of the compiler: no `Refusal` gets
// past it. Its errors lack the node's name and position, which the caller
// knows.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_NODE_H
#define GRAFT_OPERATORS_NODE_H

#include "graft/Operators/Operator.h"

namespace graft {

/// Those of `attributes` that the operator does not have. A `__hint__` is never
/// among them.
SmallVector<StringRef> unknownAttributes(const OperatorTable::Entry &entry,
                                         const AttributeMap &attributes);

/// An operator with its attributes parsed and its inputs counted.
class Node {
public:
  static Expected<Node> configure(const OperatorTable::Entry &entry,
                                  const AttributeMap &attributes,
                                  size_t inputCount, size_t subgraphCount);

  size_t outputCount() const { return outputs; }

  /// The declaration that the node's `position`-th input fills.
  const Schema::Input &input(size_t position) const {
    return declared[slotOfInput[position]];
  }

  /// Adds to what is known of the types, and says whether that is enough to
  /// expand the node.
  Expected<bool> infer(MutableArrayRef<PartialSpec> inputs,
                       MutableArrayRef<PartialSpec> results,
                       SubgraphInference subgraphs = nullptr);

  /// Builds primitives in the current `TensorScope`. Requires that `infer` said
  /// it could.
  Expected<Data> expand(ArrayRef<Datum> inputs);

private:
  Node() = default;
  void assignInputs(size_t count);

  std::unique_ptr<Operator> definition;
  std::vector<Schema::Input> declared;
  SmallVector<size_t> slotOfInput;
  size_t outputs = 0;
  size_t roundedCount = 0;
  Gradient gradient = Gradient::Derived;
  /// Of the last `infer`.
  Assumptions assumptions;
};

} // namespace graft

#endif // GRAFT_OPERATORS_NODE_H
