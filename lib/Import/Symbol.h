//===- Symbol.h - The contents of an NNVM graph file ----------------------===//

#ifndef GRAFT_LIB_IMPORT_SYMBOL_H
#define GRAFT_LIB_IMPORT_SYMBOL_H

#include "graft/Operators/Schema.h"
#include "graft/Support/Json.h"

namespace graft::nnvm {

/// One output of one node.
struct Edge {
  size_t node;
  size_t output;
  SourcePosition position;
};

struct SymbolNode {
  std::string name;
  /// Empty for a variable.
  std::string op;
  AttributeMap attributes;
  /// All from earlier nodes.
  std::vector<Edge> inputs;
  SourcePosition position;

  bool isVariable() const { return op.empty(); }
};

struct Symbol {
  std::vector<SymbolNode> nodes;
  std::vector<Edge> heads;
  bool hasNumpyShapes = false;

  /// Each once, in order.
  SmallVector<StringRef> variableNames() const;

  /// As MXNet's `list_outputs` names most of them: `fc_output`,
  /// `split_output1`.
  std::string outputName(const Edge &edge) const;

  /// The output of that name, or the first of the node of that name.
  std::optional<Edge> findOutput(StringRef name) const;
};

/// Checks the file's structure, but nothing that depends on operators.
Expected<Symbol> readSymbol(const JsonDocument &document);

} // namespace graft::nnvm

#endif // GRAFT_LIB_IMPORT_SYMBOL_H
