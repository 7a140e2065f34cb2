//===- NNVM.cpp - Build IR from an NNVM graph -----------------------------===//

#include "graft/Import/NNVM.h"

#include "Graft/Diagnostics.h"
#include "Graft/Ops.h"
#include "Symbol.h"
#include "graft/Operators/MXNet.h"
#include "graft/Operators/Node.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/BitVector.h"

using namespace mlir;
using namespace graft;
using namespace graft::nnvm;

namespace {
class Importer {
public:
  Importer(const Symbol &symbol, StringRef path, const InputSpecs &inputs,
           const WeightStore &weights, MLIRContext *context)
      : symbol(symbol), path(path), inputs(inputs), weights(weights),
        builder(context), isLive(symbol.nodes.size()),
        isWeight(symbol.nodes.size()), results(symbol.nodes.size()),
        outputCounts(symbol.nodes.size(), 1) {}

  OwningOpRef<ModuleOp> run();

private:
  Location locate(const SymbolNode &node) {
    return getNodeLoc(builder.getContext(), node.name, node.op, path,
                      node.position);
  }
  Location locate(SourcePosition at) {
    return FileLineColLoc::get(builder.getContext(), path, at.line, at.column);
  }

  void markLive();
  LogicalResult checkInputNames();
  LogicalResult checkSupported();
  LogicalResult checkOperator(size_t index);
  LogicalResult checkEdge(const Edge &edge, Location loc);
  FailureOr<PartialSpec> readHints(const SymbolNode &node);
  FailureOr<Value> importVariable(size_t index);
  ValueRange importOperator(size_t index);
  std::string outputName(const Edge &head) const;

  const Symbol &symbol;
  StringRef path;
  const InputSpecs &inputs;
  const WeightStore &weights;
  OpBuilder builder;
  Block *body = nullptr;

  // By node.
  llvm::BitVector isLive;
  llvm::BitVector isWeight;
  std::vector<SmallVector<Value, 1>> results;
  std::vector<size_t> outputCounts;

  /// MXNet binds variables by name, so those of one name are one tensor.
  llvm::StringMap<Value> variables;
  SmallVector<DictionaryAttr> argumentAttrs;
};
} // namespace

void Importer::markLive() {
  for (const Edge &head : symbol.heads)
    isLive.set(head.node);
  for (size_t index : llvm::reverse(llvm::seq(symbol.nodes.size())))
    if (isLive[index])
      for (const Edge &input : symbol.nodes[index].inputs)
        isLive.set(input.node);
}

LogicalResult Importer::checkInputNames() {
  llvm::SetVector<StringRef> names;
  for (const SymbolNode &node : symbol.nodes)
    if (node.isVariable())
      names.insert(node.name);
  for (StringRef name : inputs.keys())
    if (!names.contains(name))
      return emitError(locate({1, 1}))
             << "the graph has no variable " << quote(name) << " to be an input"
             << suggest(name, names.getArrayRef());
  return success();
}

/// Reports each unsupported operator once, so that one run shows all that is
/// missing.
LogicalResult Importer::checkSupported() {
  const OperatorTable &table = mxnet::operators();
  llvm::MapVector<StringRef, SmallVector<const SymbolNode *>> missing;
  for (size_t index : isLive.set_bits())
    if (const SymbolNode &node = symbol.nodes[index];
        !node.isVariable() && !table.find(node.op))
      missing[node.op].push_back(&node);

  auto known = llvm::map_to_vector(
      table.getEntries(), [](const auto &entry) { return entry.name; });
  for (const auto &[op, nodes] : missing) {
    InFlightDiagnostic error = emitError(locate(*nodes.front()))
                               << "the operator " << quote(op)
                               << " is not supported";
    if (nodes.size() > 1)
      error << " (" << nodes.size() << " nodes use it)";
    error << suggest(op, known);
  }
  return success(missing.empty());
}

LogicalResult Importer::checkEdge(const Edge &edge, Location loc) {
  if (edge.output < outputCounts[edge.node])
    return success();
  return emitError(loc) << "cannot read output " << edge.output << " of "
                        << quote(symbol.nodes[edge.node].name) << ", which has "
                        << outputCounts[edge.node];
}

LogicalResult Importer::checkOperator(size_t index) {
  const SymbolNode &node = symbol.nodes[index];
  Expected<Node> configured = Node::configure(
      *mxnet::operators().find(node.op), node.attributes, node.inputs.size());
  if (!configured)
    return emitError(locate(node), llvm::toString(configured.takeError()));
  outputCounts[index] = configured->outputCount();
  for (auto [position, edge] : llvm::enumerate(node.inputs)) {
    if (failed(checkEdge(edge, locate(node))))
      return failure();
    if (configured->input(position).isWeight)
      isWeight.set(edge.node);
  }
  return success();
}

FailureOr<PartialSpec> Importer::readHints(const SymbolNode &node) {
  PartialSpec hints;
  if (auto found = node.attributes.find("__shape__");
      found != node.attributes.end()) {
    std::optional<Ints> sizes = AttributeSyntax<Ints>::parse(found->second);
    if (!sizes)
      return emitError(locate(node))
             << "'__shape__' must be a tuple of integers, but got "
             << quote(found->second);
    if (found->second != "None")
      hints.shape = mxnet::partialShapeOf(*sizes, symbol.hasNumpyShapes);
  }
  if (auto found = node.attributes.find("__dtype__");
      found != node.attributes.end() && found->second != "-1") {
    hints.element = AttributeSyntax<ElementType>::parse(found->second);
    if (!hints.element)
      return emitError(locate(node))
             << "'__dtype__' must be an element type, but got "
             << quote(found->second);
  }
  return hints;
}

FailureOr<Value> Importer::importVariable(size_t index) {
  const SymbolNode &node = symbol.nodes[index];
  MLIRContext *context = builder.getContext();
  const auto *input = inputs.find(node.name);
  if (const auto *weight = weights.find(node.name);
      weight != weights.end() && input == inputs.end())
    return Value(prim::WeightOp::create(
        builder, locate(node),
        prim::getTensorType(context, weight->second.spec()), node.name));

  FailureOr<PartialSpec> hints = readHints(node);
  if (failed(hints))
    return failure();
  PartialSpec spec = hints.value_or(PartialSpec());
  if (input != inputs.end())
    spec = {input->second.element ? input->second.element : spec.element,
            input->second.shape ? input->second.shape : spec.shape};
  if (std::optional<Shape> shape = spec.completeShape();
      shape && !TensorSpec{ElementType::F64, *shape}.isRepresentable())
    return emitError(locate(node),
                     formatv("the shape {0} is too large", *shape));

  // Gluon marks every parameter with these, whichever operator reads it.
  bool looksLikeWeight = isWeight[index] ||
                         node.attributes.contains("__lr_mult__") ||
                         node.attributes.contains("__init__");
  if (input == inputs.end() && (looksLikeWeight || !spec.completeShape()))
    return Value(UnboundOp::create(builder, locate(node),
                                   getTypeFor(context, spec), node.name,
                                   looksLikeWeight));
  argumentAttrs.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
      GraftDialect::nameAttr, builder.getStringAttr(node.name))));
  return body->addArgument(getTypeFor(context, spec), locate(node));
}

ValueRange Importer::importOperator(size_t index) {
  const SymbolNode &node = symbol.nodes[index];
  NamedAttrList options;
  for (const auto &[name, text] : node.attributes)
    options.append(name, builder.getStringAttr(text));
  if (symbol.hasNumpyShapes)
    options.set(mxnet::numpyShapesHint, builder.getStringAttr("1"));

  auto operands = llvm::map_to_vector(node.inputs, [&](const Edge &edge) {
    return results[edge.node][edge.output];
  });
  SmallVector<Type> unknown(outputCounts[index],
                            getTypeFor(builder.getContext(), {}));
  const OperatorTable &table = mxnet::operators();
  return OperatorOp::create(builder, locate(node), unknown,
                            table.qualifiedName(*table.find(node.op)), operands,
                            options.getDictionary(builder.getContext()))
      .getResults();
}

/// As MXNet's `list_outputs` names most of them.
std::string Importer::outputName(const Edge &head) const {
  const SymbolNode &node = symbol.nodes[head.node];
  if (node.isVariable())
    return node.name;
  return node.name + "_output" +
         (head.output == 0 ? "" : std::to_string(head.output));
}

OwningOpRef<ModuleOp> Importer::run() {
  markLive();
  if (failed(checkSupported()) || failed(checkInputNames()))
    return nullptr;
  for (size_t index : isLive.set_bits())
    if (!symbol.nodes[index].isVariable() && failed(checkOperator(index)))
      return nullptr;

  Location start = locate({1, 1});
  OwningOpRef<ModuleOp> module = ModuleOp::create(start);
  builder.setInsertionPointToEnd(module->getBody());
  auto entry = func::FuncOp::create(builder, start, "main",
                                    builder.getFunctionType({}, {}));
  body = entry.addEntryBlock();
  builder.setInsertionPointToEnd(body);

  for (size_t index : isLive.set_bits()) {
    if (!symbol.nodes[index].isVariable()) {
      results[index] = importOperator(index);
      continue;
    }
    Value &variable = variables[symbol.nodes[index].name];
    if (!variable)
      variable = importVariable(index).value_or(Value());
    if (!variable)
      return nullptr;
    results[index] = {variable};
  }

  SmallVector<Value> heads;
  SmallVector<DictionaryAttr> resultAttrs;
  for (const Edge &head : symbol.heads) {
    if (failed(checkEdge(head, locate(head.position))))
      return nullptr;
    heads.push_back(results[head.node][head.output]);
    resultAttrs.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
        GraftDialect::nameAttr, builder.getStringAttr(outputName(head)))));
  }
  func::ReturnOp::create(builder, start, heads);
  entry.setType(builder.getFunctionType(body->getArgumentTypes(),
                                        ValueRange(heads).getTypes()));
  entry.setAllArgAttrs(argumentAttrs);
  entry.setAllResultAttrs(resultAttrs);
  return module;
}

Expected<OwningOpRef<ModuleOp>> graft::importNNVM(const JsonDocument &document,
                                                  const InputSpecs &inputs,
                                                  const WeightStore &weights,
                                                  MLIRContext *context) {
  Expected<Symbol> symbol = readSymbol(document);
  if (!symbol)
    return symbol.takeError();
  context->loadDialect<GraftDialect, func::FuncDialect>();
  OwningOpRef<ModuleOp> module;
  if (Error error = collectDiagnostics(context, [&] {
        module =
            Importer(*symbol, document.path(), inputs, weights, context).run();
        return success(static_cast<bool>(module));
      }))
    return error;
  return module;
}
