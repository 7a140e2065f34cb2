//===- Libraries.cpp - A model and the runtime in one file ----------------===//

#include "Libraries.h"

#include "graft/Support/Files.h"
#include "graft/Support/Messages.h"
#include "graft/Support/Programs.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/StringSaver.h"
#include "llvm/Target/TargetMachine.h"

using namespace graft;
using llvm::MemoryBuffer;
using llvm::NewArchiveMember;
namespace path = llvm::sys::path;

Expected<std::string>
graft::runtimeHeadersFor(const host::Interface &interface) {
  SmallVector<StringRef> names{"runtime.h"};
  if (!interface.customFunctions.empty())
    names.append({"dlpack.h", "custom.h"});
  std::string text;
  for (StringRef name : names) {
    auto header = readFile(installedFile("include/graft/" + name));
    if (!header)
      return header.takeError();
    for (StringRef line : llvm::split((*header)->getBuffer(), '\n'))
      if (!line.starts_with("#include \"graft/"))
        text.append(line).push_back('\n');
  }
  return StringRef(text).rtrim().str();
}

/// Adds the objects in `archive`, which must be for `triple`, to `members`.
static Error addMembers(const MemoryBuffer &archive, const llvm::Triple &triple,
                        std::vector<NewArchiveMember> &members) {
  auto refuse = [&](const Twine &problem) {
    return inputError(archive.getBufferIdentifier(),
                      problem + "; name the runtime for " + triple.str() +
                          " with --runtime");
  };
  auto opened =
      llvm::expectedToOptional(llvm::object::Archive::create(archive));
  if (!opened || (*opened)->isEmpty() || (*opened)->isThin())
    return refuse("this file is no archive of objects");
  bool fits = true;
  Error damage = Error::success();
  for (const llvm::object::Archive::Child &child :
       (*opened)->children(damage)) {
    auto member = llvm::expectedToOptional(
        NewArchiveMember::getOldMember(child, /*Deterministic=*/true));
    auto object =
        member ? llvm::expectedToOptional(
                     llvm::object::ObjectFile::createObjectFile(*member->Buf))
               : std::nullopt;
    fits = object && (*object)->getArch() == triple.getArch() &&
           (*object)->getTripleObjectFormat() == triple.getObjectFormat();
    if (!fits)
      break;
    members.push_back(std::move(*member));
  }
  if (llvm::errorToBool(std::move(damage)))
    return refuse("this archive is damaged");
  return fits ? Error::success() : refuse("this archive is for another system");
}

static Error link(StringRef file, StringRef usualCompiler,
                  ArrayRef<StringRef> arguments) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver strings(memory);
  SmallVector<const char *> words;
  llvm::cl::TokenizeGNUCommandLine(
      llvm::sys::Process::GetEnv("CC").value_or(""), strings, words);
  SmallVector<StringRef> command(words.begin(), words.end());
  if (command.empty())
    command.push_back(usualCompiler);
  llvm::append_range(command, arguments);
  return runProgram(
      command, file,
      "the C compiler, which CC can name, could not link this library");
}

static Expected<std::unique_ptr<MemoryBuffer>>
makeShared(StringRef file, std::unique_ptr<MemoryBuffer> object,
           const host::Interface &interface, ArrayRef<std::string> archives) {
  // The rest of the runtime is hidden, since another library may have another
  // version of it.
  std::string exports =
      formatv("{{ global: {0}_*; graft_last_error; graft_status_message; "
              "graft_abi1_last_error; local: *; };\n",
              interface.name);
  return convertThroughFiles(
      {object->getBuffer(), exports},
      [&](ArrayRef<StringRef> inputs, StringRef output) {
        // The linker needs as much memory again.
        object.reset();
        std::string script = ("--version-script=" + inputs[1]).str(),
                    soname = ("-soname=" + path::filename(file)).str();
        SmallVector<StringRef> arguments{"-shared",  "-o",       output,
                                         inputs[0],  "-Xlinker", script,
                                         "-Xlinker", soname};
        llvm::append_range(arguments, archives);
        arguments.append({"-lm", "-ldl", "-pthread"});
        return link(file, interface.ranks == 0 ? "cc" : "mpicc", arguments);
      });
}

Expected<std::unique_ptr<MemoryBuffer>>
graft::makeLibrary(StringRef file, std::unique_ptr<MemoryBuffer> object,
                   const host::Interface &interface,
                   const host::Machine &machine, StringRef runtime) {
  std::vector<std::string> archives{
      runtime.empty() ? installedFile("lib/libgraft_rt.a") : runtime.str()};
  if (interface.ranks != 0) {
    llvm::SmallString<128> mpi(path::parent_path(archives.front()));
    path::append(mpi, "libgraft_mpi.a");
    archives.emplace_back(mpi);
  }

  const llvm::Triple &triple = machine.target().getTargetTriple();
  std::string objectName = interface.name + ".o";
  std::vector<std::unique_ptr<MemoryBuffer>> contents;
  std::vector<NewArchiveMember> members;
  members.emplace_back(llvm::MemoryBufferRef(object->getBuffer(), objectName));
  for (const std::string &archive : archives) {
    if (Error error = readFile(archive).moveInto(contents.emplace_back()))
      return error;
    if (Error error = addMembers(*contents.back(), triple, members))
      return error;
  }
  if (!isSharedLibrary(file))
    return llvm::writeArchiveToBuffer(
        members, llvm::SymtabWritingMode::NormalSymtab,
        llvm::object::Archive::getDefaultKindForTriple(triple),
        /*Deterministic=*/true, /*Thin=*/false);

  if (interface.lacksPrograms())
    return inputError(file, "a shared library needs its kernels built, so "
                            "ASCEND_HOME_PATH must name the folder of CANN");
  return makeShared(file, std::move(object), interface, archives);
}
