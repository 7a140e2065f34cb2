//===- Executable.cpp - Load an object into this process ------------------===//

#include "graft/Target/Host/Executable.h"

#include "graft/Support/Messages.h"
#include "graft/algorithms.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"

using namespace graft;
using namespace graft::host;
namespace orc = llvm::orc;

static Error check(graft_status status) {
  if (status == GRAFT_OK)
    return Error::success();
  return inputError("graft", printable(graft_last_error()));
}

static Error loadError(Error cause) {
  return inputError("graft", "cannot load the compiled model: " +
                                 llvm::toString(std::move(cause)));
}

Executable::Executable() = default;

Executable::~Executable() {
  if (instance)
    destroyFunction(instance);
}

Error Executable::link(std::unique_ptr<llvm::MemoryBuffer> object) {
  if (Error error = orc::LLJITBuilder().create().moveInto(jit))
    return error;
  orc::SymbolMap runtime;
  auto provide = [&](StringRef name, auto *function) {
    runtime[jit->mangleAndIntern(name)] = orc::ExecutorSymbolDef::fromPtr(
        function, llvm::JITSymbolFlags::Exported);
  };
  provide("graft_abi1_create", graft_abi1_create);
  provide("graft_abi1_destroy", graft_abi1_destroy);
  provide("graft_abi1_invoke", graft_abi1_invoke);
  provide("graft_abi1_get_parameter", graft_abi1_get_parameter);
  provide("graft_abi1_set_parameter", graft_abi1_set_parameter);
  provide("graft_abi1_save", graft_abi1_save);
  provide("graft_abi1_load", graft_abi1_load);
  provide("graft_abi1_load_some", graft_abi1_load_some);
  provide("graft_abi1_describe", graft_abi1_describe);
  provide("graft_abi1_measure", graft_abi1_measure);
  provide("graft_abi1_distinct", graft_abi1_distinct);
  provide("graft_abi1_match", graft_abi1_match);
  provide("graft_abi1_rank", graft_abi1_rank);
  provide("graft_abi1_suppress", graft_abi1_suppress);
  provide("graft_abi1_true_positions", graft_abi1_true_positions);
  provide("graft_abi1_call", graft_abi1_call);
  provide("graft_abi1_parallel_for", graft_abi1_parallel_for);
  if (Error error = jit->getMainJITDylib().define(
          orc::absoluteSymbols(std::move(runtime))))
    return error;
  return jit->addObjectFile(std::move(object));
}

Error Executable::bind(const Entry &entry, ArrayRef<TensorData> inputs) {
  auto add = [&](Expected<TensorData> tensor) {
    if (!tensor)
      return tensor.takeError();
    // Generated code only reads its inputs.
    arguments.push_back(const_cast<char *>(
        tensors.emplace_back(std::move(*tensor)).bytes().data()));
    return Error(Error::success());
  };
  for (const TensorData &input : inputs)
    if (Error error = add(input.aligned()))
      return error;
  for (const Argument &output : entry.outputs) {
    Shape capacity = entry.evaluate(output.capacity, dimensions);
    if (Error error =
            add(TensorData::allocate({output.spec.element, capacity})))
      return error;
    llvm::append_range(shapes.emplace_back(), capacity.values());
  }
  for (auto [output, shape] : llvm::zip_equal(entry.outputs, shapes))
    if (output.dependsOnData())
      arguments.push_back(shape.data());
  return Error::success();
}

Expected<std::unique_ptr<Executable>>
Executable::load(std::unique_ptr<llvm::MemoryBuffer> object,
                 const Interface &interface, const Entry &entry,
                 ArrayRef<int64_t> dimensions, ArrayRef<TensorData> inputs,
                 const graft_options &options) {
  std::unique_ptr<Executable> executable(new Executable());
  if (Error error = executable->link(std::move(object)))
    return loadError(std::move(error));

  auto find = [&]<typename Function>(StringRef symbol,
                                     Function *&function) -> Error {
    Expected<orc::ExecutorAddr> address = executable->jit->lookup(symbol);
    if (!address)
      return loadError(address.takeError());
    function = address->toPtr<Function *>();
    return Error::success();
  };
  graft_status (*create)(const graft_options *, graft_instance **) = nullptr;
  if (Error error = find(interface.createSymbol(), create))
    return error;
  if (Error error = find(entry.packedSymbol(), executable->runFunction))
    return error;
  if (Error error =
          find(interface.destroySymbol(), executable->destroyFunction))
    return error;

  if (!interface.state.parameters.empty())
    if (Error error = find(interface.getterSymbol(), executable->getFunction))
      return error;

  // This also checks the dimensions, before any buffer is sized by them.
  executable->dimensions = dimensions;
  executable->workspaceBytes = interface.workspaceBytes;
  if (graft_status(*workspaceFor)(const int64_t *, size_t *) = nullptr;
      !dimensions.empty()) {
    if (Error error = find(entry.packedWorkspaceSymbol(), workspaceFor))
      return error;
    if (Error error =
            check(workspaceFor(dimensions.data(), &executable->workspaceBytes)))
      return error;
  }
  if (Error error = check(create(&options, &executable->instance)))
    return error;
  if (Error error = executable->bind(entry, inputs))
    return error;
  return executable;
}

Error Executable::run() {
  return check(runFunction(instance, dimensions.data(), arguments.data()));
}

std::vector<TensorData> Executable::outputs() const {
  std::vector<TensorData> results;
  for (auto [buffer, shape] :
       llvm::zip_equal(ArrayRef(tensors).take_back(shapes.size()), shapes))
    results.push_back(buffer.prefix(Shape::of(shape)));
  return results;
}

Expected<TensorData> Executable::parameter(const std::string &name,
                                           const TensorSpec &spec) const {
  Expected<TensorData> value = TensorData::allocate(spec);
  if (value)
    if (Error error = check(getFunction(instance, name.c_str(),
                                        value->mutableBytes(), spec.bytes())))
      return error;
  return value;
}
