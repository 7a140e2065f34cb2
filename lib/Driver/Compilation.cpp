//===- Compilation.cpp - One model on its way through the phases ----------===//

#include "graft/Driver/Compilation.h"

#include "Graft/Diagnostics.h"
#include "graft/Support/Messages.h"
#include "graft/Weights/TensorFiles.h"
#include "mlir/IR/Builders.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/Path.h"

using namespace graft;
namespace path = llvm::sys::path;

// The module's attributes, through which printed IR carries on as it would
// have.
static constexpr StringRef phaseAttr = "graft.phase";
static constexpr StringRef weightsAttr = "graft.weights";
static constexpr StringRef nameAttr = "graft.model";
static constexpr StringRef tripleAttr = "graft.triple";
static constexpr StringRef cpuAttr = "graft.cpu";
static constexpr StringRef optimizeAttr = "graft.optimize";
static constexpr StringRef depthAttr = "graft.max_depth";
static constexpr StringRef genericAttr = "graft.generic";

static StringRef textAttr(mlir::ModuleOp module, StringRef name) {
  auto attribute = module->getAttrOfType<mlir::StringAttr>(name);
  return attribute ? attribute.getValue() : "";
}

static void setTextAttr(mlir::ModuleOp module, StringRef name, StringRef text) {
  module->setAttr(name, mlir::StringAttr::get(module.getContext(), text));
}

static std::string withExtension(StringRef file, StringRef extension) {
  llvm::SmallString<128> result(file);
  path::replace_extension(result, extension);
  return result.str().str();
}

Compilation::Compilation()
    : context(std::make_unique<mlir::MLIRContext>(
          mlir::MLIRContext::Threading::DISABLED)) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  context->appendDialectRegistry(registry);
  context->printOpOnDiagnostic(false);
}

Error Compilation::readGraph(StringRef text, StringRef file,
                             const InputSpecs &inputs, const DimValues &dims) {
  if (text.starts_with("\x12\x01") || text.starts_with("PK"))
    return inputError(file, "expected a graph, but this file holds tensors; "
                            "weights go after --params");
  Expected<JsonDocument> document = JsonDocument::parse(text, file);
  if (!document)
    return document.takeError();
  if (!document->root().find("graft"))
    return importNNVM(*document, inputs, weights, context.get())
        .moveInto(module);
  statedInputs = inputs;
  if (Error error = importGraph(*document, inputs, dims, weights, context.get())
                        .moveInto(module))
    return error;
  (*module)->setAttr(genericAttr, mlir::UnitAttr::get(context.get()));
  return Error::success();
}

Error Compilation::readIR(StringRef text, StringRef file) {
  if (Error error = collectDiagnostics(context.get(), [&] {
        module = mlir::parseSourceString<mlir::ModuleOp>(text.str(),
                                                         context.get(), file);
        return mlir::success(static_cast<bool>(module));
      }))
    return error;
  if (StringRef recorded = textAttr(*module, phaseAttr); !recorded.empty()) {
    phase = parsePhase(recorded).value_or(Phase::Object);
    if (phase > Phase::Kernels)
      return inputError(file,
                        "'" + phaseAttr +
                            "' must name a phase that ends in MLIR, but got " +
                            quote(recorded));
  }
  StringRef beside = textAttr(*module, weightsAttr);
  if (beside.empty() || !weights.empty())
    return Error::success();
  llvm::SmallString<128> weightsPath(path::parent_path(file));
  path::append(weightsPath, beside);
  sources.emplace_back(weightsPath);
  return readTensors(weightsPath).moveInto(weights);
}

Error Compilation::applySettings(const Settings &settings) {
  auto choose = [&](StringRef attribute,
                    const std::optional<std::string> &given) {
    if (given)
      setTextAttr(*module, attribute, *given);
    return textAttr(*module, attribute);
  };
  name = choose(nameAttr, settings.name);
  if (name.empty())
    name = settings.defaultName;
  if (!host::isUsableName(name))
    return inputError("graft",
                      "the model's name must be a free C identifier, but got " +
                          quote(name));

  if (settings.optimize)
    (*module)->setAttr(optimizeAttr,
                       mlir::BoolAttr::get(context.get(), *settings.optimize));
  if (auto recorded = (*module)->getAttrOfType<mlir::BoolAttr>(optimizeAttr))
    options.optimize = recorded.getValue();
  if (settings.maxDepth)
    (*module)->setAttr(depthAttr, mlir::Builder(*module).getI64IntegerAttr(
                                      *settings.maxDepth));
  if (auto recorded = (*module)->getAttrOfType<mlir::IntegerAttr>(depthAttr))
    options.maxDepth = recorded.getInt();
  options.isGeneric = (*module)->hasAttr(genericAttr);

  Expected<host::Machine> chosen = host::Machine::create(
      choose(tripleAttr, settings.triple), choose(cpuAttr, settings.cpu));
  if (!chosen)
    return chosen.takeError();
  machine = std::make_unique<host::Machine>(std::move(*chosen));
  return Error::success();
}

Expected<Compilation> Compilation::open(StringRef file, StringRef weightsPath,
                                        const InputSpecs &inputs,
                                        const Settings &settings) {
  auto buffer = readFile(file);
  if (!buffer)
    return buffer.takeError();
  StringRef text = (*buffer)->getBuffer();
  bool isIR = file.ends_with(".mlir") || text.starts_with("#loc") ||
              text.starts_with("module");
  Compilation compilation;
  if (isIR)
    compilation.statedInputs = inputs;
  compilation.sources = {file.str(), weightsPath.str()};
  if (!weightsPath.empty())
    if (Error error = readTensors(weightsPath).moveInto(compilation.weights))
      return error;

  if (Error error =
          isIR ? compilation.readIR(text, file)
               : compilation.readGraph(text, file, inputs, settings.dims))
    return error;
  if (Error error = compilation.applySettings(settings))
    return error;
  return compilation;
}

Error Compilation::checkInputs(const host::Interface &interface) const {
  for (const auto &stated : statedInputs) {
    auto agrees = [&](const host::Argument &input) {
      return input.name == stated.first &&
             stated.second.meet(PartialSpec::of(input.spec));
    };
    if (llvm::none_of(interface.entries, [&](const host::Entry &entry) {
          return llvm::any_of(entry.inputs, agrees);
        }))
      return inputError(sources.front(),
                        formatv("there is no input {0} of type {1}",
                                quote(stated.first), stated.second));
  }
  return Error::success();
}

Error Compilation::runThrough(Phase last) {
  if (last < phase)
    return inputError("graft",
                      formatv("the input is already past the phase '{0}'",
                              phaseNames()[llvm::to_underlying(last)]));
  mlir::PassManager passes(context.get());
  while (phase < last) {
    phase = static_cast<Phase>(llvm::to_underlying(phase) + 1);
    addPasses(phase, passes, *machine, options, weights);
  }
  return collectDiagnostics(context.get(), [&] { return passes.run(*module); });
}

Error Compilation::emitIR(StringRef file, OutputFiles &files) {
  setTextAttr(*module, phaseAttr, phaseNames()[llvm::to_underlying(phase)]);
  (*module)->removeAttr(weightsAttr);
  // Standard output is for reading, so it gets neither locations nor weights.
  bool isComplete = file != "-";
  if (isComplete && !weights.empty()) {
    std::string weightsPath = file.str() + ".safetensors";
    setTextAttr(*module, weightsAttr, path::filename(weightsPath));
    if (Error error = files.write(weightsPath, [&](raw_ostream &os) {
          writeSafetensors(weights, os);
        }))
      return error;
  }
  return files.write(file, [&](raw_ostream &os) {
    module->print(os, mlir::OpPrintingFlags().enableDebugInfo(isComplete));
    os << '\n';
  });
}

Error Compilation::emitCode(Phase last, StringRef file, OutputFiles &files) {
  Expected<host::Program> program =
      host::Program::create(*module, name, *machine, weights);
  if (!program)
    return program.takeError();
  if (Error error = checkInputs(program->getInterface()))
    return error;
  if (last != Phase::Object)
    return files.write(file, [&](raw_ostream &os) {
      last == Phase::LLVM ? program->emitIR(os) : program->emitAssembly(os);
    });

  auto object = program->emitObject();
  if (!object)
    return object.takeError();
  if (Error error = files.write(
          file, [&](raw_ostream &os) { os << (*object)->getBuffer(); }))
    return error;
  if (OutputFiles::isStream(file))
    return Error::success();
  return files.write(withExtension(file, "h"), [&](raw_ostream &os) {
    host::writeHeader(program->getInterface(), os);
  });
}

Error Compilation::emit(Phase last, StringRef file) && {
  OutputFiles files(sources);
  if (Error error = runThrough(last))
    return error;
  if (Error error = last <= Phase::Kernels ? emitIR(file, files)
                                           : emitCode(last, file, files))
    return error;
  return files.commit();
}

static Expected<host::Entry> findEntry(const host::Interface &interface,
                                       StringRef name) {
  std::vector<std::string> names;
  for (const host::Entry &entry : interface.entries) {
    if (entry.name == name || (name.empty() && (entry.name == "main" ||
                                                interface.entries.size() == 1)))
      return entry;
    names.push_back(quote(entry.name));
  }
  return inputError("graft",
                    "--entry must be " + listOf(names, "or") +
                        (name.empty() ? "" : ", but got " + quote(name)));
}

/// The given value for `input`. A whole number serves for a Float.
static Expected<TensorData> findInput(const host::Argument &input,
                                      const NamedTensors &inputs) {
  const auto *given = inputs.find(input.name);
  if (given == inputs.end())
    return inputError("graft", formatv("--inputs must hold {0}, of type {1}",
                                       quote(input.name), input.spec));
  const TensorData &tensor = given->second;
  if (tensor.spec() == input.spec)
    return tensor;
  if (!input.isNumber || !isFloat(input.spec.element) ||
      tensor.spec() != TensorSpec{ElementType::I64, {}})
    return inputError(
        "graft",
        formatv("the input {0} must have type {1}, but --inputs gives {2}",
                quote(input.name), input.spec, tensor.spec()));
  auto real = std::make_shared<double>(llvm::support::endian::read<int64_t>(
      tensor.bytes().data(), llvm::endianness::little));
  return TensorData(
      input.spec,
      StringRef(reinterpret_cast<const char *>(real.get()), sizeof(double)),
      real);
}

static Expected<std::vector<TensorData>> findInputs(const host::Entry &entry,
                                                    const NamedTensors &inputs,
                                                    bool allowUnused) {
  std::vector<TensorData> arguments;
  llvm::StringSet<> taken;
  for (const host::Argument &input : entry.inputs) {
    Expected<TensorData> tensor = findInput(input, inputs);
    if (!tensor)
      return tensor.takeError();
    arguments.push_back(*tensor);
    taken.insert(input.name);
  }
  for (StringRef name : inputs.keys())
    if (!allowUnused && !taken.contains(name))
      return inputError("graft", "--inputs holds " + quote(name) +
                                     ", which is no input of " +
                                     quote(entry.name));
  return arguments;
}

Expected<Compilation::Loaded>
Compilation::load(StringRef entry, const NamedTensors &inputs, int threads) && {
  if (!machine->isLoadable())
    return inputError("graft", "code for another --triple cannot run here");
  if (Error error = runThrough(Phase::Object))
    return error;
  Expected<host::Program> program = host::Program::create(
      *module, name, *machine, std::exchange(weights, {}));
  if (!program)
    return program.takeError();

  Loaded loaded{program->getInterface(), {}, nullptr};
  if (Error error = findEntry(loaded.interface, entry).moveInto(loaded.entry))
    return error;
  // An NNVM graph's importer has checked the names, and lets through a label
  // that nothing reads.
  Expected<std::vector<TensorData>> arguments =
      findInputs(loaded.entry, inputs, /*allowUnused=*/!options.isGeneric);
  if (!arguments)
    return arguments.takeError();
  auto object = program->emitObject();
  if (!object)
    return object.takeError();
  if (Error error = host::Executable::load(std::move(*object), loaded.interface,
                                           loaded.entry, *arguments, threads)
                        .moveInto(loaded.executable))
    return error;
  return loaded;
}
