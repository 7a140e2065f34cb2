//===- TypeFlow.h - What an operator knows of its own types ---------------===//
//
// An operator's result types follow from its expansion, but that needs all its
// inputs' types. Its `infer` says how those relate to each other and to the
// outputs. The same statements fill in what is unknown, such as a weight's
// shape, and check what is known.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_TYPEFLOW_H
#define GRAFT_OPERATORS_TYPEFLOW_H

#include "graft/Operators/Refusal.h"
#include "graft/Support/PartialSpec.h"

#include <vector>

namespace graft {

/// Pairs of sizes that must be equal, and may be, depending on named
/// dimensions.
using Assumptions = SmallVector<std::pair<Dim, Dim>>;

/// One input or output. A port of an absent optional input ignores what it is
/// told.
class Port {
public:
  Port(std::string name, PartialSpec *known, Assumptions *assumptions)
      : name(std::move(name)), known(known), assumptions(assumptions) {}

  PartialSpec spec() const { return known ? *known : PartialSpec(); }
  std::optional<ElementType> element() const { return spec().element; }
  std::optional<Shape> shape() const { return spec().completeShape(); }
  std::optional<int64_t> rank() const;

  /// A size, if it is known. A negative axis counts from the end.
  std::optional<Dim> dim(int64_t axis) const;

  /// Each of these adds to what is known, or refuses if it contradicts that.
  void expect(const PartialSpec &spec) const;
  void expectShape(const PartialShape &shape) const {
    expect({std::nullopt, shape});
  }
  /// Has no effect while the rank is unknown.
  void expectDim(int64_t axis, std::optional<Dim> size) const;

private:
  std::string name;
  PartialSpec *known;
  Assumptions *assumptions;
};

/// Says that each axis of `lhs` has the size of the axis of `rhs` that `axes`
/// names.
void relateAxes(const Port &lhs, const Port &rhs, ArrayRef<int64_t> axes);

/// Adds to what is known of the variables of one of a node's subgraphs, and
/// says whether that went without an error. It reports its own.
using SubgraphInference =
    function_ref<bool(size_t index, MutableArrayRef<PartialSpec> variables)>;

class TypeFlow {
public:
  /// The input that the schema calls `name`.
  Port input(StringRef name) const;
  /// All inputs that are present.
  ArrayRef<Port> inputs() const { return inputPorts; }
  Port output(size_t index = 0) const { return outputPorts[index]; }

  /// Says that the ports agree in everything, in their shapes, or in their
  /// element types.
  static void sameType(ArrayRef<Port> ports);
  static void sameShape(ArrayRef<Port> ports);
  static void sameShapeExcept(ArrayRef<Port> ports, int64_t axis);
  static void sameElement(ArrayRef<Port> ports);

  /// Says that all inputs and outputs have one element type.
  void oneElementType() const;

  /// Puts off the expansion although all inputs are typed, until consumers have
  /// said more about the outputs.
  void postpone() { isPostponed = true; }

  /// Adds what the operators of a subgraph say of its `variables`.
  void inferSubgraph(size_t index,
                     MutableArrayRef<PartialSpec> variables) const {
    require(subgraphInference(index, variables), "subgraph {0} has an error",
            index);
  }

private:
  friend class Node;

  SubgraphInference subgraphInference;

  std::vector<StringRef> inputNames;
  std::vector<Port> inputPorts;
  std::vector<Port> outputPorts;
  bool isPostponed = false;
};

} // namespace graft

#endif // GRAFT_OPERATORS_TYPEFLOW_H
