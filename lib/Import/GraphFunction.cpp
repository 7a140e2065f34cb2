//===- GraphFunction.cpp - Import one function of a Graft graph -----------===//

#include "GraphScope.h"

#include "Prim/Marks.h"
#include "Strings.h"
#include "graft/Import/Builtins.h"
#include "graft/Operators/MXNet.h"
#include "graft/Support/Limits.h"
#include "graft/Weights/TensorFiles.h"

using namespace mlir;
using namespace graft;

namespace {
class FunctionImporter {
public:
  FunctionImporter(GraphScope &scope, func::FuncOp function)
      : scope(scope), function(function),
        builder(ImplicitLocOpBuilder::atBlockEnd(function.getLoc(),
                                                 function.addEntryBlock())),
        any(builder.getType<AnyType>()) {}

  LogicalResult run(const Json &description);

private:
  LogicalResult define(const Json &name, Value value);
  LogicalResult readFlags(const Json &flags);
  LogicalResult readInput(const Json &input);
  LogicalResult readNode(const Json &node, size_t position);
  Value apply(const Json &node, StringRef op, SmallVector<Value> inputs);
  Value applyCustom(StringRef type, ValueRange inputs, AttributeMap attributes);
  /// Adds what `node` says of itself to the builder's location.
  LogicalResult readMarks(const Json &node);
  LogicalResult nameResult(const Json &names, Value result);
  Value readOutput(const Json &output);

  Value readName(StringRef name);
  Value refuseUndeclared(StringRef func);
  Value readValue(const Json &value);
  FailureOr<SmallVector<Value>> readValues(const Json &array,
                                           const Twine &what);
  Value readTensor(const Json &value);
  Attribute readLiteral(const Json &value);

  Location nodeLoc(const Json &at, StringRef name, StringRef op) const {
    return getNodeLoc(scope.context, name, op, scope.document.path(),
                      scope.document.position(at));
  }

  GraphScope &scope;
  func::FuncOp function;
  ImplicitLocOpBuilder builder;
  Type any;
  llvm::StringMap<Value> locals;
  SmallVector<DictionaryAttr> argumentAttrs;
};
} // namespace

LogicalResult FunctionImporter::define(const Json &name, Value value) {
  const auto *text = scope.expect<std::string>(name, "a name", "a string");
  if (text && !locals.try_emplace(*text, value).second)
    return scope.error(name, "the function " + quote(function.getName()) +
                                 " has two inputs or nodes named " +
                                 quote(*text));
  return success(text);
}

Value FunctionImporter::readName(StringRef name) {
  if (Value local = locals.lookup(name))
    return local;
  // Listing the locals takes time, which only a failure should cost.
  bool isKnown =
      scope.globals.contains(name) || llvm::is_contained(builtinNames(), name);
  Type type = scope.lookUp(name, builder.getLoc(),
                           isKnown ? SmallVector<StringRef>()
                                   : SmallVector<StringRef>(locals.keys()));
  if (auto parameter = dyn_cast_if_present<RefType>(type);
      parameter &&
      isa<prim::StringType>(parameter.getTensor().getElementType()))
    return embedStrings(scope.weights.find(name.str())->second, scope.weights,
                        builder);
  return type ? ValueOfOp::create(builder, type) : Value();
}

Value FunctionImporter::refuseUndeclared(StringRef func) {
  SmallVector<StringRef> known(locals.keys());
  llvm::append_range(known, scope.globals.keys());
  llvm::append_range(known, scope.customOperators.keys());
  llvm::append_range(known, builtinNames());
  builder.emitError(quote(func) +
                    " is neither a function nor an operator that 'custom' or "
                    "--custom declares" +
                    suggest(func, known));
  return nullptr;
}

FailureOr<SmallVector<Value>> FunctionImporter::readValues(const Json &array,
                                                           const Twine &what) {
  const auto *items = scope.expect<Json::Array>(array, what, "an array");
  if (!items)
    return failure();
  SmallVector<Value> values;
  for (const Json &item : *items)
    if (!values.emplace_back(readValue(item)))
      return failure();
  return values;
}

Value FunctionImporter::readTensor(const Json &value) {
  Expected<TensorData> tensor =
      readJsonTensor(scope.document, "literal", value);
  if (!tensor) {
    std::ignore = emitVerbatim(scope.context, tensor.takeError());
    return nullptr;
  }
  ElementType element = tensor->spec().element;
  if (element == ElementType::Str)
    return embedStrings(*tensor, scope.weights, builder);
  RankedTensorType type = prim::getTensorType(scope.context, tensor->spec());
  constexpr int64_t smallSize = 16;
  if (type.getNumElements() > 0 && type.getNumElements() <= smallSize &&
      element != ElementType::Bool && !isComplex(element))
    return prim::ConstantOp::create(
        builder, DenseElementsAttr::getFromRawBuffer(
                     type, {tensor->bytes().data(), tensor->bytes().size()}));
  std::string key = "literal." + std::to_string(scope.weights.size());
  while (!scope.weights.try_emplace(key, *tensor).second)
    key += "_";
  return prim::WeightOp::create(builder, type, key);
}

Attribute FunctionImporter::readLiteral(const Json &value) {
  if (const auto *whole = value.as<int64_t>())
    return builder.getI64IntegerAttr(*whole);
  if (const auto *real = value.as<double>())
    return builder.getF64FloatAttr(*real);
  if (const auto *truth = value.as<bool>())
    return builder.getBoolAttr(*truth);
  if (value.as<std::nullptr_t>())
    return builder.getUnitAttr();
  const auto *members = value.as<Json::Object>();
  const auto *text = members && members->size() == 1
                         ? members->front().second.as<std::string>()
                         : nullptr;
  if (text && value.find("string"))
    return builder.getStringAttr(*text);
  if (std::optional<ElementType> element =
          text && value.find("dtype")
              ? findElementType(&ElementTraits::name, *text)
              : std::nullopt)
    return TypeAttr::get(prim::getElementType(scope.context, *element));
  scope.error(
      value,
      R"(expected a name, a 64-bit Number, null, an array, or an object with "list", "string", "dtype", or "type" and "data"; but got )" +
          (text ? quote(*text) : value.describe()));
  return nullptr;
}

Value FunctionImporter::readValue(const Json &value) {
  if (const auto *name = value.as<std::string>())
    return readName(*name);
  if (value.find("type"))
    return readTensor(value);
  if (const Json *list = value.find("list"); list || value.as<Json::Array>()) {
    if (list && failed(scope.checkObject(value, "a list", {"list"}, {})))
      return nullptr;
    std::optional<SmallVector<Value>> parts =
        readValues(list ? *list : value, "'list'");
    return parts
               ? PackOp::create(builder, any,
                                list ? PackKind::List : PackKind::Tuple, *parts)
               : Value();
  }
  Attribute literal = readLiteral(value);
  return literal ? ValueOfOp::create(builder,
                                     ConstType::get(scope.context, literal))
                 : Value();
}

Value FunctionImporter::applyCustom(StringRef type, ValueRange inputs,
                                    AttributeMap attributes) {
  auto mode = attributes.extract("is_train");
  std::optional<bool> isTraining =
      mode ? AttributeSyntax<bool>::parse(mode.mapped()) : false;
  if (!isTraining || attributes.contains("bprop")) {
    builder.emitError(
        "a custom operator in C takes true or false for 'is_train', and its "
        "declaration's 'backward' for 'bprop'");
    return nullptr;
  }
  if (*isTraining)
    attributes[mxnet::trainingHint.str()] = "1";
  for (const char *name : {"func", "func_type", "out_dtype", "out_shape"})
    attributes.erase(name);
  return applyDeclared(builder, builder.getLoc(), inputs,
                       bindCustom(type, scope.customOperators, attributes));
}

Value FunctionImporter::apply(const Json &node, StringRef op,
                              SmallVector<Value> inputs) {
  AttributeMap attributes;
  if (const Json *attrs = node.find("attrs")) {
    const auto *members =
        scope.expect<Json::Object>(*attrs, "'attrs'", "an object");
    if (!members)
      return nullptr;
    for (const auto &[name, value] : *members)
      attributes[name] = attributeText(value).value_or("{...}");
  }

  if (!locals.contains(op) && !scope.globals.contains(op) &&
      llvm::is_contained(builtinNames(), op)) {
    if (auto func = attributes.find("func");
        op == "Custom" && func != attributes.end() &&
        !locals.contains(func->second) &&
        !scope.globals.contains(func->second)) {
      if (scope.customOperators.contains(func->second))
        return applyCustom(func->second, inputs, attributes);
      if (func->second != "None" &&
          !llvm::is_contained(builtinNames(), func->second))
        return refuseUndeclared(func->second);
    }
    for (StringRef name : llvm::reverse(calleeAttributes(op))) {
      auto callee = attributes.extract(name.str());
      if (callee && callee.mapped() != "None")
        inputs.insert(inputs.begin(), readName(callee.mapped()));
      else if (op == "Custom")
        inputs.insert(inputs.begin(),
                      ValueOfOp::create(builder, builder.getType<ConstType>(
                                                     builder.getUnitAttr())));
      if (!inputs.empty() && !inputs.front())
        return nullptr;
    }
    return applyBuiltin(builder, builder.getLoc(), op, inputs, attributes);
  }
  Value callee = readName(op);
  if (callee && !attributes.empty()) {
    builder.emitError("only a built-in operator takes attributes, but got " +
                      quote(attributes.begin()->first));
    return nullptr;
  }
  return callee ? graft::CallOp::create(builder, any, callee, inputs) : Value();
}

LogicalResult FunctionImporter::nameResult(const Json &names, Value result) {
  const auto *parts = names.as<Json::Array>();
  if (!parts)
    return define(names, result);
  auto unpack =
      UnpackOp::create(builder, SmallVector<Type>(parts->size(), any), result);
  return success(llvm::all_of(
      llvm::zip_equal(*parts, unpack.getResults()), [&](auto pair) {
        return succeeded(nameResult(std::get<0>(pair), std::get<1>(pair)));
      }));
}

LogicalResult FunctionImporter::readMarks(const Json &node) {
  if (const Json *group = node.find("group")) {
    if (!scope.expect<std::string>(*group, "'group'", "a string"))
      return failure();
    builder.setLoc(
        prim::withGroup(builder.getLoc(), *group->as<std::string>()));
  }
  for (auto [key, mark] : {std::pair("recompute", prim::Mark::Recompute),
                           std::pair("backward", prim::Mark::Backward)}) {
    const Json *flag = node.find(key);
    if (flag && !scope.expect<bool>(*flag, quote(key), "true or false"))
      return failure();
    if (flag && *flag->as<bool>())
      builder.setLoc(prim::withMark(builder.getLoc(), mark));
  }
  return success();
}

LogicalResult FunctionImporter::readNode(const Json &node, size_t position) {
  if (failed(scope.checkObject(
          node, "a node", {"op"},
          {"name", "inputs", "attrs", "group", "recompute", "backward"})))
    return failure();
  const auto *op =
      scope.expect<std::string>(*node.find("op"), "'op'", "a name");
  if (!op)
    return failure();
  const Json *names = node.find("name"), *shown = names;
  while (shown && shown->as<Json::Array>())
    shown = shown->as<Json::Array>()->empty()
                ? nullptr
                : &shown->as<Json::Array>()->front();
  builder.setLoc(nodeLoc(node,
                         shown && shown->as<std::string>()
                             ? *shown->as<std::string>()
                             : "#" + std::to_string(position + 1),
                         *op));

  if (failed(readMarks(node)))
    return failure();
  std::optional<SmallVector<Value>> inputs = SmallVector<Value>();
  if (const Json *given = node.find("inputs"))
    inputs = readValues(*given, "'inputs'");
  Value result = inputs ? apply(node, *op, *inputs) : nullptr;
  if (result && scope.options.probesNodes)
    ProbeOp::create(builder, result);
  return success(result && (!names || succeeded(nameResult(*names, result))));
}

LogicalResult FunctionImporter::readInput(const Json &input) {
  bool isTyped = input.as<Json::Object>();
  if (isTyped &&
      failed(scope.checkObject(input, "an input", {"name", "type"}, {})))
    return failure();
  const Json &name = isTyped ? *input.find("name") : input;
  const auto *text =
      scope.expect<std::string>(name, "an input's name", "a string");
  if (!text)
    return failure();
  if (!isTyped && function.isPublic())
    return scope.error(input, "the input " + quote(*text) +
                                  " needs a type, because " +
                                  quote(function.getName()) + " is an entry");
  Type type = isTyped
                  ? scope.readType(*input.find("type"),
                                   function.isPublic() ? std::optional(*text)
                                                       : std::nullopt)
                  : any;
  argumentAttrs.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
      GraftDialect::nameAttr, builder.getStringAttr(*text))));
  return type ? define(name, function.front().addArgument(
                                 type, nodeLoc(input, *text, "")))
              : failure();
}

LogicalResult FunctionImporter::readFlags(const Json &flags) {
  const auto *members =
      scope.expect<Json::Object>(flags, "'flags'", "an object");
  if (!members)
    return failure();
  for (const auto &[name, value] : *members) {
    const bool *isSet =
        scope.expect<bool>(value, "the flag " + quote(name), "true or false");
    if (!isSet)
      return failure();
    if (*isSet && name == "recompute")
      function->setAttr(GraftDialect::recomputeAttr, builder.getUnitAttr());
    if (!*isSet || (name != "fp16" && name != "fp32"))
      continue;
    if (function->hasAttr(GraftDialect::precisionAttr))
      return scope.error(value,
                         "the flags 'fp16' and 'fp32' exclude each other");
    function->setAttr(GraftDialect::precisionAttr,
                      TypeAttr::get(name == "fp16" ? builder.getF16Type()
                                                   : builder.getF32Type()));
  }
  return success();
}

Value FunctionImporter::readOutput(const Json &output) {
  if (function.getName() != scope.chiefEntry || scope.options.outputs.empty())
    return readValue(output);
  SmallVector<Value> parts;
  for (const std::string &name : scope.options.outputs)
    if (!parts.emplace_back(readName(name)))
      return nullptr;
  return PackOp::create(builder, any, PackKind::Tuple, parts);
}

LogicalResult FunctionImporter::run(const Json &description) {
  if (failed(scope.checkObject(description,
                               "the function " + quote(function.getName()),
                               {"output"}, {"inputs", "nodes", "flags"})))
    return failure();
  auto forEach = [&](StringRef key, auto read) {
    const Json *member = description.find(key);
    const auto *items =
        member ? scope.expect<Json::Array>(*member, "'" + key + "'", "an array")
               : nullptr;
    if (items && items->size() > limits::nodes)
      return succeeded(scope.error(
          *member,
          formatv("a function may have at most {0} {1}, but this has {2}",
                  limits::nodes, key, items->size())));
    return !member ||
           (items && llvm::all_of(llvm::enumerate(*items), [&](auto item) {
              return succeeded(read(item.value(), item.index()));
            }));
  };
  const Json *flags = description.find("flags");
  if ((flags && failed(readFlags(*flags))) ||
      !forEach("inputs",
               [&](const Json &input, size_t) { return readInput(input); }) ||
      !forEach("nodes", [&](const Json &node, size_t position) {
        return readNode(node, position);
      }))
    return failure();

  const Json &output = *description.find("output");
  builder.setLoc(scope.locate(output));
  if (scope.options.probesNodes)
    for (Value input : function.getArguments())
      ProbeOp::create(builder, input.getLoc(), input);
  Value result = readOutput(output);
  if (!result)
    return failure();
  func::ReturnOp::create(builder, result.getType() == any
                                      ? result
                                      : ForgetOp::create(builder, any, result));
  function.setType(
      builder.getFunctionType(function.front().getArgumentTypes(), any));
  function.setAllArgAttrs(argumentAttrs);
  function.setResultAttr(0, GraftDialect::nameAttr,
                         builder.getStringAttr("output"));
  return success();
}

LogicalResult graft::importFunction(GraphScope &scope, const Json &description,
                                    func::FuncOp function) {
  return FunctionImporter(scope, function).run(description);
}
