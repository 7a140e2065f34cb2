//===- Loading.cpp - Bind a compiled entry to the user's inputs -----------===//

#include "graft/Driver/Compilation.h"

#include "Graft/Ops.h"
#include "graft/Support/Messages.h"
#include "graft/Target/Ascend/Passes.h"
#include "graft/Weights/Narrowing.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"

using namespace graft;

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

/// The least value of the one name in `size` that makes it reach `wanted`, if
/// it grows with that.
static int64_t solve(Dim size, int64_t wanted) {
  int64_t low = 0, high = TensorSpec::maxBytes;
  while (low < high) {
    int64_t middle = (low + high) / 2;
    if (size.substitute([&](StringRef) { return middle; }).value() < wanted)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/// The size of `name` in the first input where no other dimension stands beside
/// it; 0 if there is none.
static int64_t findDimension(StringRef name, const host::Entry &entry,
                             const NamedTensors &inputs) {
  for (const host::Argument &input : entry.inputs) {
    const auto *given = inputs.find(input.name);
    if (given == inputs.end())
      continue;
    for (auto [size, actual] :
         llvm::zip(input.spec.shape, given->second.spec().shape))
      if (size.names() == ArrayRef(name))
        return solve(size, actual.value());
  }
  return 0;
}

/// The first given tensor that should have gone to an input, but that none
/// takes.
static std::optional<StringRef> findStray(const host::Entry &entry,
                                          const NamedTensors &inputs,
                                          bool allowUnused) {
  llvm::StringSet<> taken;
  for (const host::Argument &input : entry.inputs)
    taken.insert(input.name);
  for (StringRef name : inputs.keys())
    if (!taken.contains(name) &&
        (!allowUnused ||
         name.starts_with((GraftDialect::seedsName + ".").str())))
      return name;
  return std::nullopt;
}

/// A `.npy` file's tensor goes by the file's name, so `stray` may be the one
/// meant.
static Error missingInput(const host::Argument &input,
                          std::optional<StringRef> stray) {
  std::string message = formatv("--inputs must hold {0}, of type {1}",
                                quote(input.name), input.spec);
  if (stray)
    message += ", but holds " + quote(*stray) +
               "; --inputs NAME=FILE names a file's only tensor";
  return inputError("graft", message);
}

/// `tensor` as the value of `input`. A whole number serves for a Float.
static Expected<TensorData> fitInput(host::Argument input, const Shape &shape,
                                     const TensorData &tensor) {
  if (!input.isNumber &&
      narrowsTo(tensor.spec(), {input.spec.element, shape})) {
    Expected<TensorData> narrowed = narrow(tensor, input.spec.element);
    return narrowed
               ? std::move(narrowed)
               : inputError("graft",
                            formatv("the input {0} must have type {1}, but {2}",
                                    quote(input.name), input.spec,
                                    llvm::toString(narrowed.takeError())));
  }
  if (input.spec.shape != shape &&
      tensor.spec() != TensorSpec{input.spec.element, shape})
    return inputError(
        "graft", formatv("the input {0} must have type {1}, which here is {2}, "
                         "but --inputs gives {3}",
                         quote(input.name), input.spec,
                         TensorSpec{input.spec.element, shape}, tensor.spec()));
  input.spec.shape = shape;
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

static Expected<std::vector<TensorData>>
findInputs(const host::Entry &entry, ArrayRef<int64_t> dimensions,
           const NamedTensors &inputs, bool allowUnused) {
  std::optional<StringRef> stray = findStray(entry, inputs, allowUnused);
  std::vector<TensorData> arguments;
  for (const host::Argument &input : entry.inputs) {
    const auto *given = inputs.find(input.name);
    if (given == inputs.end())
      return missingInput(input, stray);
    Expected<TensorData> tensor = fitInput(
        input, entry.evaluate(input.spec.shape, dimensions), given->second);
    if (!tensor)
      return tensor.takeError();
    arguments.push_back(*tensor);
  }
  if (stray)
    return inputError("graft", "--inputs holds " + quote(*stray) +
                                   ", which is no input of " +
                                   quote(entry.name));
  return arguments;
}

Expected<Compilation::Loaded>
Compilation::load(StringRef entry, const NamedTensors &inputs,
                  const graft_options &instance) && {
  if (!machine->isLoadable())
    return inputError("graft", "code for another --triple cannot run here");
  if (Error error = runThrough(Phase::Kernels))
    return error;
  if (options.uses(Target::Ascend) && !ascend::hasToolkit())
    return inputError("graft", "to run on an Ascend device, ASCEND_HOME_PATH "
                               "must name the folder of CANN");
  if (Error error = runThrough(Phase::Object))
    return error;
  std::vector<host::Step> steps;
  if (profiles)
    steps = host::instrument(*module);
  Expected<host::Program> program =
      host::Program::create(*module, name, *machine, std::exchange(weights, {}),
                            {"model.weights", separatesWeights});
  if (!program)
    return program.takeError();

  Loaded loaded{program->getInterface(), {},     nullptr, sources,
                std::move(steps),        machine};
  if (Error error = findEntry(loaded.interface, entry).moveInto(loaded.entry))
    return error;
  if (loaded.entry.role != host::Entry::Role::Plain)
    return inputError("graft",
                      "only an app can call the entries of an operator");
  auto dimensions = llvm::map_to_vector(
      loaded.entry.dimensions, [&](const host::Dimension &dimension) {
        return findDimension(dimension.name, loaded.entry, inputs);
      });
  // An NNVM graph's importer has checked the names, and lets through a label
  // that nothing reads.
  Expected<std::vector<TensorData>> arguments = findInputs(
      loaded.entry, dimensions, inputs, /*allowUnused=*/!options.isGeneric);
  if (!arguments)
    return arguments.takeError();
  auto object = program->emitObject();
  if (!object)
    return object.takeError();
  // The mapping outlives the file.
  std::optional<ScratchFile> weightsFile;
  graft_options chosen = instance;
  if (!loaded.interface.weightsFile.empty()) {
    if (Error error = ScratchFile::create([&](raw_ostream &os) {
                        program->writeWeights(os);
                      }).moveInto(weightsFile))
      return error;
    chosen.weights_path = weightsFile->path().c_str();
    chosen.trusts_weights = true;
  }
  if (Error error = host::Executable::load(std::move(*object), loaded.interface,
                                           loaded.entry, dimensions, *arguments,
                                           chosen, libraries, guard)
                        .moveInto(loaded.executable))
    return error;
  return loaded;
}
