//===- Interface.cpp - What a compiled model looks like from C ------------===//

#include "graft/Target/Host/Interface.h"

#include "Host/Ops.h"
#include "Prim/TensorTypes.h"
#include "graft/Support/Messages.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::host;

Expected<Interface> Interface::of(ModuleOp module, StringRef name) {
  Operation *entry = module.lookupSymbol("main");
  auto type = entry ? entry->getAttrOfType<TypeAttr>(HostDialect::signatureAttr)
                    : nullptr;
  auto signature = type ? dyn_cast<FunctionType>(type.getValue()) : nullptr;
  auto names =
      entry ? entry->getAttrOfType<ArrayAttr>(HostDialect::namesAttr) : nullptr;
  auto workspace =
      module->getAttrOfType<IntegerAttr>(HostDialect::workspaceAttr);
  if (!signature || !names || !workspace ||
      names.size() != signature.getNumInputs() + signature.getNumResults() ||
      !llvm::all_of(names, llvm::IsaPred<StringAttr>) ||
      !llvm::all_of(signature.getInputs(), prim::isTensor) ||
      !llvm::all_of(signature.getResults(), prim::isTensor))
    return inputError("graft", "the module has no planned function 'main'");

  Interface interface;
  interface.name = name;
  interface.workspaceBytes = workspace.getInt();
  const auto *nextName = names.begin();
  for (Type input : signature.getInputs())
    interface.inputs.push_back(
        {cast<StringAttr>(*nextName++).str(), prim::specOf(input)});
  for (Type output : signature.getResults())
    interface.outputs.push_back(
        {cast<StringAttr>(*nextName++).str(), prim::specOf(output)});
  for (func::FuncOp kernel : module.getOps<func::FuncOp>())
    if (auto tasks = kernel->getAttrOfType<IntegerAttr>(HostDialect::tasksAttr))
      interface.maxTasks = std::max(interface.maxTasks, tasks.getInt());
  return interface;
}
