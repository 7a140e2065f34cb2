//===- NNVM.cpp - Build IR from an NNVM graph -----------------------------===//

#include "graft/Import/NNVM.h"

#include "Graft/Diagnostics.h"
#include "Graft/Ops.h"
#include "NNVMFunction.h"
#include "Prim/Marks.h"
#include "Symbol.h"
#include "graft/Operators/MXNet.h"
#include "graft/Operators/Node.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace graft;
using namespace graft::nnvm;

namespace {
class Importer {
public:
  /// `embedding` is null for a graph that stands alone.
  Importer(const Symbol &symbol, StringRef path, const InputSpecs &inputs,
           const WeightStore &weights, const TrainingOptions &training,
           const Embedding *embedding, MLIRContext *context)
      : symbol(symbol), path(path), inputs(inputs), weights(weights),
        training(training), embedding(embedding), builder(context),
        isLive(symbol.nodes.size()), isWeight(symbol.nodes.size()),
        results(symbol.nodes.size()), outputCounts(symbol.nodes.size(), 1) {}

  OwningOpRef<ModuleOp> buildModule();
  LogicalResult buildFunction(func::FuncOp function);

private:
  Location locate(const SymbolNode &node) {
    return getNodeLoc(builder.getContext(), node.name, node.op, path,
                      node.position);
  }
  Location locate(SourcePosition at) {
    return FileLineColLoc::get(builder.getContext(), path, at.line, at.column);
  }

  void markLive();
  LogicalResult checkNames();
  LogicalResult checkSupported();
  LogicalResult checkOperator(size_t index);
  LogicalResult checkEdge(const Edge &edge, Location loc);
  FailureOr<PartialSpec> readHints(const SymbolNode &node);
  FailureOr<Value> importVariable(size_t index);
  ValueRange importOperator(size_t index);
  Value importWeight(const SymbolNode &node, const TensorSpec &spec);
  /// Imports the live nodes into `body`, and gives the heads.
  FailureOr<SmallVector<Value>> importNodes();
  LogicalResult requestGradients(func::FuncOp entry);
  AttributeMap attributesOf(const SymbolNode &node) const;
  bool isDifferentiated(StringRef variable) const {
    return llvm::is_contained(training.gradients, variable);
  }
  DictionaryAttr named(StringRef name) {
    return builder.getDictionaryAttr(builder.getNamedAttr(
        GraftDialect::nameAttr, builder.getStringAttr(name)));
  }

  const Symbol &symbol;
  StringRef path;
  const InputSpecs &inputs;
  const WeightStore &weights;
  const TrainingOptions &training;
  const Embedding *embedding;
  OpBuilder builder;
  Block *body = nullptr;

  // By node.
  llvm::BitVector isLive;
  llvm::BitVector isWeight;
  std::vector<SmallVector<Value, 1>> results;
  std::vector<size_t> outputCounts;

  /// MXNet binds variables by name, so those of one name are one tensor.
  llvm::StringMap<Value> variables;
  llvm::StringSet<> assigned;
  SmallVector<DictionaryAttr> argumentAttrs;
};
} // namespace

void Importer::markLive() {
  for (const Edge &head : symbol.heads)
    isLive.set(head.node);
  // One that no head reads has a gradient of zero.
  for (auto [index, node] : llvm::enumerate(symbol.nodes))
    if (node.isVariable() && isDifferentiated(node.name))
      isLive.set(index);
  for (size_t index : llvm::reverse(llvm::seq(symbol.nodes.size())))
    if (isLive[index])
      for (const Edge &input : symbol.nodes[index].inputs)
        isLive.set(input.node);
}

LogicalResult Importer::checkNames() {
  SmallVector<StringRef> names = symbol.variableNames();
  llvm::DenseSet<StringRef> known(llvm::from_range, names);
  auto missing = [&](StringRef name, StringRef purpose) -> LogicalResult {
    return emitError(locate({1, 1}))
           << "the graph has no variable " << quote(name) << " to " << purpose
           << suggest(name, names);
  };
  for (StringRef name : inputs.keys())
    if (!known.contains(name) &&
        !(training.takesSeeds &&
          name.split('.').first == GraftDialect::seedsName))
      return missing(name, "be an input");
  llvm::StringSet<> asked;
  for (StringRef name : training.gradients) {
    if (!known.contains(name))
      return missing(name, "have a gradient");
    if (!asked.insert(name).second)
      return emitError(locate({1, 1}))
             << "--grad names " << quote(name) << " twice";
  }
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

AttributeMap Importer::attributesOf(const SymbolNode &node) const {
  AttributeMap attributes = node.attributes;
  if (symbol.hasNumpyShapes)
    attributes[mxnet::numpyShapesHint.str()] = "1";
  if (training.isTraining)
    attributes[mxnet::trainingHint.str()] = "1";
  return attributes;
}

LogicalResult Importer::checkOperator(size_t index) {
  const SymbolNode &node = symbol.nodes[index];
  Expected<Node> configured =
      Node::configure(*mxnet::operators().find(node.op), attributesOf(node),
                      node.inputs.size());
  if (!configured)
    return emitError(locate(node), llvm::toString(configured.takeError()));
  outputCounts[index] = configured->outputCount();
  for (auto [position, edge] : llvm::enumerate(node.inputs)) {
    if (failed(checkEdge(edge, locate(node))))
      return failure();
    if (configured->input(position).isWeight)
      isWeight.set(edge.node);
    if (!configured->input(position).isAssigned)
      continue;
    const SymbolNode &target = symbol.nodes[edge.node];
    if (!target.isVariable() || inputs.contains(target.name) ||
        variables.contains(target.name))
      return emitError(locate(node))
             << "assigns " << quote(configured->input(position).name)
             << ", so that must be a weight, but " << quote(target.name)
             << " is " << (target.isVariable() ? "an input" : "computed");
    assigned.insert(target.name);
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

Value Importer::importWeight(const SymbolNode &node, const TensorSpec &spec) {
  RankedTensorType type = prim::getTensorType(builder.getContext(), spec);
  std::string key = (embedding ? embedding->prefix : "") + node.name;
  if (assigned.contains(node.name))
    return ValueOfOp::create(builder, locate(node),
                             builder.getType<RefType>(key, type));
  if (embedding || isDifferentiated(node.name))
    return ReadOp::create(builder, locate(node), type, key);
  return prim::WeightOp::create(builder, locate(node), type, key);
}

FailureOr<Value> Importer::importVariable(size_t index) {
  const SymbolNode &node = symbol.nodes[index];
  MLIRContext *context = builder.getContext();
  const auto *input = inputs.find(node.name);
  if (const auto *weight =
          weights.find((embedding ? embedding->prefix : "") + node.name);
      weight != weights.end() && input == inputs.end())
    return importWeight(node, weight->second.spec());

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
  if (input == inputs.end() &&
      (embedding || looksLikeWeight || !spec.completeShape()))
    return Value(UnboundOp::create(builder, locate(node),
                                   getTypeFor(context, spec), node.name,
                                   looksLikeWeight, embedding != nullptr));
  argumentAttrs.push_back(named(node.name));
  return body->addArgument(getTypeFor(context, spec), locate(node));
}

ValueRange Importer::importOperator(size_t index) {
  const SymbolNode &node = symbol.nodes[index];
  NamedAttrList options;
  for (const auto &[name, text] : attributesOf(node))
    options.append(name, builder.getStringAttr(text));
  Location loc = locate(node);
  if (auto hint = node.attributes.find("__force_mirroring__");
      hint != node.attributes.end() &&
      AttributeSyntax<bool>::parse(hint->second).value_or(false))
    loc = prim::withMark(loc, prim::Mark::Recompute);

  auto operands = llvm::map_to_vector(node.inputs, [&](const Edge &edge) {
    return results[edge.node][edge.output];
  });
  SmallVector<Type> unknown(outputCounts[index],
                            getTypeFor(builder.getContext(), {}));
  const OperatorTable &table = mxnet::operators();
  return OperatorOp::create(builder, loc, unknown,
                            table.qualifiedName(*table.find(node.op)), operands,
                            options.getDictionary(builder.getContext()))
      .getResults();
}

FailureOr<SmallVector<Value>> Importer::importNodes() {
  markLive();
  if (failed(checkSupported()) || failed(checkNames()))
    return failure();
  for (size_t index : isLive.set_bits())
    if (!symbol.nodes[index].isVariable() && failed(checkOperator(index)))
      return failure();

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
      return failure();
    results[index] = {variable};
  }

  SmallVector<Value> heads;
  for (const Edge &head : symbol.heads) {
    if (failed(checkEdge(head, locate(head.position))))
      return failure();
    Value value = results[head.node][head.output];
    auto parameter = dyn_cast<RefType>(value.getType());
    heads.push_back(parameter ? ReadOp::create(builder, value.getLoc(),
                                               parameter.getTensor(),
                                               parameter.getKey())
                              : value);
  }
  return heads;
}

LogicalResult Importer::requestGradients(func::FuncOp entry) {
  SmallVector<Attribute> requests;
  for (const std::string &name : training.gradients) {
    Value variable = variables[name];
    if (auto input = dyn_cast<BlockArgument>(variable))
      requests.push_back(builder.getI64IntegerAttr(input.getArgNumber()));
    else if (Type tensor = tensorTypeOf(variable.getType());
             tensor && !variable.getDefiningOp<UnboundOp>())
      requests.push_back(TypeAttr::get(
          builder.getType<RefType>(name, cast<RankedTensorType>(tensor))));
    else
      return emitError(variable.getLoc(),
                       "--grad names this variable, but it has no value; make "
                       "it an input, or put it in --params");
  }
  if (!requests.empty())
    entry->setAttr(GraftDialect::gradientsAttr, builder.getArrayAttr(requests));
  if (training.takesSeeds)
    entry->setAttr(GraftDialect::seedsAttr, builder.getUnitAttr());
  return success();
}

OwningOpRef<ModuleOp> Importer::buildModule() {
  Location start = locate({1, 1});
  OwningOpRef<ModuleOp> module = ModuleOp::create(start);
  builder.setInsertionPointToEnd(module->getBody());
  auto entry = func::FuncOp::create(builder, start, "main",
                                    builder.getFunctionType({}, {}));
  body = entry.addEntryBlock();
  std::optional<SmallVector<Value>> heads = importNodes();
  if (!heads || failed(requestGradients(entry)))
    return nullptr;
  func::ReturnOp::create(builder, start, *heads);
  entry.setType(builder.getFunctionType(body->getArgumentTypes(),
                                        ValueRange(*heads).getTypes()));
  entry.setAllArgAttrs(argumentAttrs);
  entry.setAllResultAttrs(
      llvm::map_to_vector(symbol.heads, [&](const Edge &head) {
        return named(symbol.outputName(head));
      }));
  return module;
}

LogicalResult Importer::buildFunction(func::FuncOp function) {
  Type any = builder.getType<AnyType>();
  body = function.addEntryBlock();
  for (const std::string &name : embedding->inputs)
    variables[name] = body->addArgument(any, function.getLoc());
  std::optional<SmallVector<Value>> heads = importNodes();
  if (!heads)
    return failure();
  Value result =
      embedding->givesTuple
          ? Value(PackOp::create(builder, function.getLoc(), any,
                                 PackKind::Tuple, *heads))
          : ForgetOp::create(builder, function.getLoc(), any, heads->front());
  func::ReturnOp::create(builder, function.getLoc(), result);
  function.setType(builder.getFunctionType(body->getArgumentTypes(), any));
  function->setAttr(GraftDialect::importedAttr, builder.getUnitAttr());
  return success();
}

LogicalResult nnvm::importAsFunction(const Symbol &symbol, StringRef path,
                                     const Embedding &embedding,
                                     const WeightStore &weights,
                                     func::FuncOp function) {
  return Importer(symbol, path, {}, weights, {embedding.isTraining, {}},
                  &embedding, function.getContext())
      .buildFunction(function);
}

Expected<OwningOpRef<ModuleOp>>
graft::importNNVM(const JsonDocument &document, const InputSpecs &inputs,
                  const WeightStore &weights, const TrainingOptions &training,
                  MLIRContext *context) {
  Expected<Symbol> symbol = readSymbol(document);
  if (!symbol)
    return symbol.takeError();
  context->loadDialect<GraftDialect, func::FuncDialect>();
  OwningOpRef<ModuleOp> module;
  if (Error error = collectDiagnostics(context, [&] {
        module = Importer(*symbol, document.path(), inputs, weights, training,
                          nullptr, context)
                     .buildModule();
        return success(static_cast<bool>(module));
      }))
    return error;
  return module;
}
