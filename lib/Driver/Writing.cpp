//===- Writing.cpp - The files that a compilation writes ------------------===//

#include "graft/Driver/Compilation.h"

#include "Graft/Diagnostics.h"
#include "Host/Ops.h"
#include "Libraries.h"
#include "Recorded.h"
#include "graft/Support/Messages.h"
#include "graft/Target/Ascend/Printers.h"
#include "graft/Weights/TensorFiles.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Target/TargetMachine.h"

using namespace graft;
using host::HostDialect;
namespace path = llvm::sys::path;

/// `libface.so.1` is the library `face`.
static StringRef stemOf(StringRef file) {
  StringRef stem = path::stem(isLibrary(file) ? withoutVersion(file) : file);
  if (isLibrary(file) && stem != "lib")
    stem.consume_front("lib");
  return stem;
}

std::string graft::modelNameFor(StringRef file) {
  return host::makeIdentifier(stemOf(file));
}

static std::string withExtension(StringRef file, StringRef extension) {
  llvm::SmallString<128> result(path::parent_path(file));
  path::append(result, stemOf(file) + "." + extension);
  return result.str().str();
}

/// A path as Make and Ninja read it.
static std::string makeWord(StringRef file) {
  std::string word;
  for (char c : file) {
    if (StringRef(" #$").contains(c))
      word += c == '$' ? '$' : '\\';
    word += c;
  }
  return word;
}

static Error emitRule(StringRef depfile, StringRef target,
                      ArrayRef<std::string> sources, OutputFiles &files) {
  // Make knows its target only as it has spelt it, but may look for the sources
  // from another folder.
  std::string rule = makeWord(target) + ":", emptyRules;
  for (const std::string &source : sources) {
    llvm::SmallString<128> absolute(source);
    std::ignore = llvm::sys::fs::make_absolute(absolute);
    rule += " " + makeWord(absolute);
    // Without this, Make would stop once the source has been renamed.
    emptyRules += makeWord(absolute) + ":\n";
  }
  if (rule.find_first_of("\n\r\t") != std::string::npos)
    return inputError(
        depfile, "a rule cannot name a path that has a line break or a tab");
  return files.write(depfile, [&](raw_ostream &os) {
    os << rule << '\n' << emptyRules;
  });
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

Error Compilation::emitSource(StringRef source,
                              const host::Interface &interface, StringRef file,
                              OutputFiles &files) const {
  if (Error error = files.write(withExtension(file, "kernels.cpp"),
                                [&](raw_ostream &os) { os << source; }))
    return error;
  if (!interface.lacksPrograms())
    return Error::success();
  std::string script = withExtension(file, "kernels.sh");
  report(
      formatv(
          "graft: note: ASCEND_HOME_PATH is not set, so the kernels are "
          "not built yet. "
          "Where CANN is installed, run {0} with sh, and link {1} with {2}\n",
          quote(script), quote(withExtension(file, "kernels.o")), quote(file))
          .str());
  return files.write(script, [&](raw_ostream &os) {
    ascend::printBuildScript(interface.programsSymbol(), os);
  });
}

Error Compilation::emitCode(Phase last, StringRef file, OutputFiles &files,
                            Written &written) {
  StringRef source = textAttr(*module, HostDialect::sourceAttr);
  std::string weightsPath =
      OutputFiles::isStream(file) ? "" : withExtension(file, "weights");
  Expected<host::Program> program = host::Program::create(
      *module, name, *machine, weights,
      {last == Phase::Object ? path::filename(weightsPath).str() : "",
       separatesWeights});
  if (!program)
    return program.takeError();
  const host::Interface &interface = program->getInterface();
  if (Error error = checkInputs(interface))
    return error;
  if (last != Phase::Object)
    return files.write(file, [&](raw_ostream &os) {
      last == Phase::LLVM ? program->emitIR(os) : program->emitAssembly(os);
    });

  written.weightBytes = program->getWeightBytes();
  written.workspaceBytes = interface.workspaceBytes;
  for (const host::Device &device : interface.devices)
    written.workspaceBytes += device.workspaceBytes;
  written.workspaceGrows = interface.workspaceGrows();

  Expected<std::string> prelude =
      isLibrary(file) ? runtimeHeadersFor(interface) : std::string();
  if (!prelude)
    return prelude.takeError();
  auto object = program->emitObject();
  if (object && isLibrary(file))
    object =
        makeLibrary(file, std::move(*object), interface, *machine, runtime);
  if (!object)
    return object.takeError();
  if (Error error = files.write(
          file, [&](raw_ostream &os) { os << (*object)->getBuffer(); }))
    return error;
  if (OutputFiles::isStream(file))
    return Error::success();
  if (!interface.weightsFile.empty()) {
    if (!separatesWeights)
      report(formatv("graft: note: the weights are too many for an object, so "
                     "they are in {0}, which the app needs when it runs\n",
                     quote(weightsPath))
                 .str());
    if (Error error = files.write(
            weightsPath, [&](raw_ostream &os) { program->writeWeights(os); }))
      return error;
  }
  if (!source.empty())
    if (Error error = emitSource(source, interface, file, files))
      return error;
  return files.write(withExtension(file, "h"), [&](raw_ostream &os) {
    host::writeHeader(interface, os, *prelude);
  });
}

Expected<Written> Compilation::emit(Phase last, StringRef file) && {
  OutputFiles files(sources);
  Written written;
  if (file.ends_with(".dylib") || file.ends_with(".dll") ||
      (isSharedLibrary(file) &&
       !machine->target().getTargetTriple().isOSBinFormatELF()))
    return inputError(
        file, "graft links shared libraries only for ELF; write a .a instead");
  if (!runtime.empty() && !isLibrary(file))
    return inputError(
        file,
        "--runtime applies only to a library, whose name ends in .a or .so");
  if (Error error = runThrough(last))
    return error;
  if (Error error = last <= Phase::Kernels
                        ? emitIR(file, files)
                        : emitCode(last, file, files, written))
    return error;
  written.files = files.paths();
  if (!depfile.empty())
    if (Error error = emitRule(depfile, file, sources, files))
      return error;
  if (Error error = files.commit())
    return error;
  return written;
}

Error Compilation::emitKernels(StringRef language, StringRef file) && {
  bool isPTX = language == "ptx";
  if (!options.uses(isPTX ? Target::CUDA : Target::Ascend))
    return inputError("graft", "--emit=" + language + " needs --target " +
                                   (isPTX ? "cuda" : "ascend"));
  if (Error error = runThrough(isPTX ? Phase::LLVM : Phase::Kernels))
    return error;
  std::string text;
  if (isPTX)
    text = cast<mlir::StringAttr>((*module)
                                      ->getAttrOfType<host::CodeAttr>(
                                          HostDialect::codeAttr("cuda"))
                                      .getPrograms()[0])
               .str();
  else if (Error error = collectDiagnostics(context.get(), [&] {
             llvm::raw_string_ostream os(text);
             return (language == "pto" ? ascend::printPTO
                                       : ascend::printHIVM)(*module, os);
           }))
    return error;
  OutputFiles files(sources);
  if (Error error = files.write(file, [&](raw_ostream &os) { os << text; }))
    return error;
  return files.commit();
}
