//===- Interface.cpp - What a compiled model looks like from C ------------===//

#include "graft/Target/Host/Interface.h"

#include "Graft/Diagnostics.h"
#include "Graft/Ops.h"
#include "Host/Ops.h"
#include "graft/Support/Messages.h"
#include "graft/abi.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace graft;
using namespace graft::host;

StateLayout::StateLayout(ModuleOp module) {
  auto declared = module->getAttrOfType<ArrayAttr>(HostDialect::stateAttr);
  for (Attribute entry :
       declared ? declared.getValue() : ArrayRef<Attribute>()) {
    auto type = dyn_cast<TypeAttr>(entry);
    if (auto parameter = type ? dyn_cast<RefType>(type.getValue()) : nullptr) {
      TensorSpec spec = prim::specOf(parameter.getTensor());
      parameters[parameter.getKey().str()] = {spec, bytes};
      bytes = llvm::alignTo(bytes + spec.bytes(), GRAFT_ABI1_ALIGNMENT);
    }
  }
}

static llvm::json::Value spellLiteral(Attribute value) {
  if (auto text = dyn_cast<StringAttr>(value))
    return llvm::json::Object{{"string", text.str()}};
  if (auto element = dyn_cast<TypeAttr>(value))
    return llvm::json::Object{
        {"dtype",
         traits(prim::specOf(RankedTensorType::get({}, element.getValue()))
                    .element)
             .name}};
  return nullptr;
}

/// Appends an argument for each leaf of `type`, and takes their names from the
/// front of `names`.
static Form describe(Type type, ArrayRef<Attribute> &names,
                     std::vector<Argument> &arguments) {
  if (auto constant = dyn_cast<ConstType>(type))
    return {Form::Kind::Literal, spellLiteral(constant.getValue())};
  if (isSequence(type)) {
    Form form{isa<TupleType>(type) ? Form::Kind::Tuple : Form::Kind::List};
    for (Type part : partsOf(type))
      form.parts.push_back(describe(part, names, arguments));
    return form;
  }
  Type element = numberElement(type);
  arguments.push_back(
      {cast<StringAttr>(names.consume_front()).str(),
       prim::specOf(element ? RankedTensorType::get({}, element) : type),
       element != nullptr});
  return {};
}

static FailureOr<Entry> describeEntry(func::FuncOp function, StringRef model) {
  auto type = function->getAttrOfType<TypeAttr>(HostDialect::signatureAttr);
  auto signature = type ? dyn_cast<FunctionType>(type.getValue()) : nullptr;
  auto names = function->getAttrOfType<ArrayAttr>(HostDialect::namesAttr);
  SmallVector<Type> leaves;
  if (signature)
    for (Type part : llvm::concat<const Type>(signature.getInputs(),
                                              signature.getResults()))
      appendLeaves(part, leaves);
  if (!signature || signature.getNumResults() != 1 || !names ||
      names.size() != leaves.size() ||
      !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return function.emitOpError("is not a bufferized entry");

  Entry entry;
  entry.function = function.getName();
  StringRef name = function.getName();
  name.consume_front(HostDialect::entryPrefix);
  entry.name = name;
  entry.symbol = (model + "_" + (name == "main" ? "run" : name)).str();
  ArrayRef<Attribute> unused = names.getValue();
  for (Type input : signature.getInputs())
    describe(input, unused, entry.inputs);
  entry.form = describe(signature.getResult(0), unused, entry.outputs);
  for (StateOp state : function.getOps<StateOp>())
    if (llvm::any_of(state->getUsers(), [&](Operation *user) {
          return hasEffect<MemoryEffects::Write>(user, state.getResult());
        }))
      entry.assigned.push_back(state.getKey().str());
  return entry;
}

static LogicalResult describeModule(ModuleOp module, Interface &interface) {
  auto workspace =
      module->getAttrOfType<IntegerAttr>(HostDialect::workspaceAttr);
  if (!workspace)
    return module.emitOpError("has no memory plan");
  interface.workspaceBytes = workspace.getInt();
  if (auto depth = module->getAttrOfType<IntegerAttr>(HostDialect::depthAttr))
    interface.maxDepth = depth.getInt();
  interface.state = StateLayout(module);

  llvm::StringSet<> symbols{
      interface.createSymbol(),  interface.destroySymbol(),
      interface.getterSymbol(),  interface.setterSymbol(),
      interface.saveSymbol(),    interface.loadSymbol(),
      interface.loadSomeSymbol()};
  for (func::FuncOp function : module.getOps<func::FuncOp>()) {
    if (auto tasks =
            function->getAttrOfType<IntegerAttr>(HostDialect::tasksAttr))
      interface.maxTasks = std::max(interface.maxTasks, tasks.getInt());
    if (!function.isPublic())
      continue;
    FailureOr<Entry> entry = describeEntry(function, interface.name);
    if (failed(entry))
      return failure();
    if (!isUsableName(entry->symbol) || !symbols.insert(entry->symbol).second)
      return emitError(function.getLoc())
             << "the entry " << quote(entry->name) << " would be exported as "
             << quote(entry->symbol) << ", which is not a free C identifier";
    interface.entries.push_back(std::move(*entry));
  }
  return interface.entries.empty()
             ? module.emitOpError("has no public function")
             : success();
}

Expected<Interface> Interface::of(ModuleOp module, StringRef name) {
  Interface interface;
  interface.name = name;
  if (Error error = collectDiagnostics(module.getContext(), [&] {
        return describeModule(module, interface);
      }))
    return error;
  return interface;
}
