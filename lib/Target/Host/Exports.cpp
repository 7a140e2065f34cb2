//===- Exports.cpp - The functions that an object exports -----------------===//
//
// The structures built here are those of runtime/include/graft/abi.h.
//
//===----------------------------------------------------------------------===//

#include "Exports.h"

#include "Graft/Ops.h"
#include "WeightLayout.h"
#include "graft/Target/Host/Machine.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace graft::host;

namespace {
class ExportBuilder : public IRBuilder<> {
public:
  ExportBuilder(Module &module, StringRef baselineCpu)
      : IRBuilder(module.getContext()), module(module),
        baselineCpu(baselineCpu) {}

  Constant *global(Constant *value) {
    return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, value);
  }
  Constant *text(StringRef value) {
    return global(ConstantDataArray::getString(Context, value));
  }

  Constant *array(Type *element, ArrayRef<Constant *> values) {
    return global(
        ConstantArray::get(ArrayType::get(element, values.size()), values));
  }

  /// Begins a function.
  Function *define(StringRef name, Type *result, ArrayRef<Type *> parameters) {
    Function *function = Function::Create(
        FunctionType::get(result, parameters, /*isVarArg=*/false),
        GlobalValue::ExternalLinkage, name, module);
    // These must get as far as the runtime's check on a processor that lacks
    // the kernels' instructions.
    function->addFnAttr("target-cpu", baselineCpu);
    function->addFnAttr("target-features", "");
    SetInsertPoint(BasicBlock::Create(Context, "", function));
    return function;
  }

  /// Ends the function with a call into the runtime.
  void forward(StringRef callee, ArrayRef<Value *> arguments) {
    Type *result = getCurrentFunctionReturnType();
    Value *status = CreateCall(
        module.getOrInsertFunction(
            callee,
            FunctionType::get(result,
                              map_to_vector(arguments,
                                            [](Value *argument) {
                                              return argument->getType();
                                            }),
                              /*isVarArg=*/false)),
        arguments);
    result->isVoidTy() ? CreateRetVoid() : CreateRet(status);
  }

private:
  Module &module;
  StringRef baselineCpu;
};
} // namespace

static Constant *describeModel(ExportBuilder &builder, Module &module,
                               const Interface &interface,
                               const WeightLayout &weights,
                               const Machine &machine) {
  SmallVector<Constant *> state;
  Constant *none = ConstantPointerNull::get(builder.getPtrTy()),
           *generator = none;
  for (const auto &[name, parameter] : interface.state.parameters) {
    Constant *initial = ConstantExpr::getGetElementPtr(
        builder.getInt8Ty(), module.getNamedGlobal(WeightLayout::symbol),
        builder.getInt64(weights.places.lookup(name).offset));
    auto shape =
        map_to_vector(parameter.spec.shape, [&](graft::Dim size) -> Constant * {
          return builder.getInt64(size.value());
        });
    state.push_back(ConstantStruct::getAnon(
        {builder.text(name), initial, builder.getInt64(parameter.offset),
         builder.getInt64(parameter.spec.bytes()),
         builder.text(traits(parameter.spec.element).name.upper()),
         builder.array(builder.getInt64Ty(), shape),
         builder.getInt64(shape.size())}));
    if (name == graft::GraftDialect::generatorKey)
      generator = builder.global(state.back());
  }
  return builder.global(ConstantStruct::getAnon(
      {builder.text(interface.name), builder.text(machine.enabledFeatures()),
       builder.getInt64(interface.workspaceBytes),
       builder.getInt64(interface.maxTasks),
       builder.getInt64(interface.maxDepth),
       builder.getInt64(interface.state.bytes),
       state.empty() ? none : builder.array(state.front()->getType(), state),
       builder.getInt64(state.size()), generator}));
}

static Type *numberType(ExportBuilder &builder, graft::ElementType element) {
  if (element == graft::ElementType::Bool)
    return builder.getInt8Ty();
  return isFloat(element) ? builder.getDoubleTy() : builder.getInt64Ty();
}

static void exportEntry(ExportBuilder &builder, const Entry &entry,
                        Constant *model, Function *body) {
  Type *status = builder.getInt32Ty(), *pointer = builder.getPtrTy();
  SmallVector<Constant *> names;
  for (const graft::host::Argument &argument : entry.arguments())
    names.push_back(argument.spec.bytes() == 0 ? Constant::getNullValue(pointer)
                                               : builder.text(argument.name));
  Constant *description = builder.global(
      ConstantStruct::getAnon({model, body, builder.array(pointer, names),
                               builder.getInt64(names.size())}));

  Function *packed =
      builder.define(entry.packedSymbol(), status, {pointer, pointer});
  packed->setVisibility(GlobalValue::HiddenVisibility);
  builder.forward("graft_abi1_call",
                  {description, packed->getArg(0), packed->getArg(1)});

  SmallVector<Type *> parameters(1 + names.size(), pointer);
  for (auto [position, input] : enumerate(entry.inputs))
    if (input.isNumber)
      parameters[1 + position] = numberType(builder, input.spec.element);
  Function *run = builder.define(entry.symbol, status, parameters);
  Value *array = builder.CreateAlloca(ArrayType::get(pointer, names.size()));
  for (unsigned position = 0; position < names.size(); ++position) {
    Value *argument = run->getArg(1 + position);
    if (argument->getType() != pointer) {
      Value *number =
          std::exchange(argument, builder.CreateAlloca(argument->getType()));
      builder.CreateStore(number, argument);
    }
    builder.CreateStore(argument,
                        builder.CreateConstGEP1_64(pointer, array, position));
  }
  builder.forward("graft_abi1_call", {description, run->getArg(0), array});
}

void graft::host::addExports(Module &module, const Interface &interface,
                             const WeightLayout &weights,
                             const Machine &machine) {
  ExportBuilder builder(module, machine.baselineCpu());
  Type *status = builder.getInt32Ty(), *pointer = builder.getPtrTy();
  Constant *model = describeModel(builder, module, interface, weights, machine);

  auto forwardWithModel = [&](StringRef symbol, StringRef callee,
                              ArrayRef<Type *> parameters) {
    SmallVector<Value *> arguments{model};
    append_range(
        arguments,
        make_pointer_range(builder.define(symbol, status, parameters)->args()));
    builder.forward(callee, arguments);
  };
  forwardWithModel(interface.createSymbol(), "graft_abi1_create",
                   {pointer, pointer});
  Function *destroy =
      builder.define(interface.destroySymbol(), builder.getVoidTy(), pointer);
  builder.forward("graft_abi1_destroy", destroy->getArg(0));
  for (const Entry &entry : interface.entries)
    exportEntry(builder, entry, model,
                module.getFunction(interface.name + "." + entry.function));

  if (interface.state.parameters.empty())
    return;
  SmallVector<Type *> withSize{pointer, pointer, pointer, builder.getInt64Ty()};
  forwardWithModel(interface.getterSymbol(), "graft_abi1_get_parameter",
                   withSize);
  forwardWithModel(interface.setterSymbol(), "graft_abi1_set_parameter",
                   withSize);
  forwardWithModel(interface.saveSymbol(), "graft_abi1_save",
                   {pointer, pointer});
  forwardWithModel(interface.loadSymbol(), "graft_abi1_load",
                   {pointer, pointer});
  forwardWithModel(interface.loadSomeSymbol(), "graft_abi1_load_some",
                   withSize);
}
