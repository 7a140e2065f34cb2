//===- Exports.cpp - The functions that an object exports -----------------===//
//
// The structures built here are those of runtime/include/graft/abi.h.
//
//===----------------------------------------------------------------------===//

#include "Exports.h"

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

  /// Begins a function of pointers.
  Function *define(StringRef name, Type *result, size_t parameters) {
    Function *function =
        Function::Create(signature(result, parameters),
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
        module.getOrInsertFunction(callee, signature(result, arguments.size())),
        arguments);
    result->isVoidTy() ? CreateRetVoid() : CreateRet(status);
  }

private:
  FunctionType *signature(Type *result, size_t parameters) {
    return FunctionType::get(result,
                             SmallVector<Type *>(parameters, getPtrTy()),
                             /*isVarArg=*/false);
  }

  Module &module;
  StringRef baselineCpu;
};
} // namespace

void graft::host::addExports(Function &body, const Interface &interface,
                             const Machine &machine) {
  ExportBuilder builder(*body.getParent(), machine.baselineCpu());
  Type *status = builder.getInt32Ty();

  Constant *model = builder.global(ConstantStruct::getAnon(
      {builder.text(interface.name), builder.text(machine.enabledFeatures()),
       builder.getInt64(interface.workspaceBytes),
       builder.getInt64(interface.maxTasks)}));
  SmallVector<Constant *> names;
  for (const Argument &argument : interface.arguments())
    names.push_back(argument.spec.bytes() == 0
                        ? ConstantPointerNull::get(builder.getPtrTy())
                        : builder.text(argument.name));
  ArrayType *pointers = ArrayType::get(builder.getPtrTy(), names.size());
  Constant *entry = builder.global(ConstantStruct::getAnon(
      {model, &body, builder.global(ConstantArray::get(pointers, names)),
       builder.getInt64(names.size())}));

  Function *create = builder.define(interface.createSymbol(), status, 2);
  builder.forward("graft_abi1_create",
                  {model, create->getArg(0), create->getArg(1)});

  Function *destroy =
      builder.define(interface.destroySymbol(), builder.getVoidTy(), 1);
  builder.forward("graft_abi1_destroy", destroy->getArg(0));

  Function *packed = builder.define(interface.packedRunSymbol(), status, 2);
  packed->setVisibility(GlobalValue::HiddenVisibility);
  builder.forward("graft_abi1_call",
                  {entry, packed->getArg(0), packed->getArg(1)});

  Function *run =
      builder.define(interface.runSymbol(), status, 1 + names.size());
  Value *array = builder.CreateAlloca(pointers);
  for (unsigned position = 0; position < names.size(); ++position)
    builder.CreateStore(
        run->getArg(1 + position),
        builder.CreateConstGEP1_64(builder.getPtrTy(), array, position));
  builder.forward("graft_abi1_call", {entry, run->getArg(0), array});
}
