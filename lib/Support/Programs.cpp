//===- Programs.cpp - Running other programs ------------------------------===//

#include "graft/Support/Programs.h"

#include "graft/Support/Files.h"
#include "graft/Support/Messages.h"
#include "llvm/Support/Program.h"

using namespace graft;

Error graft::runProgram(ArrayRef<StringRef> command, const Twine &where,
                        const Twine &failure) {
  llvm::ErrorOr<std::string> program =
      llvm::sys::findProgramByName(command.front());
  if (!program)
    return inputError(where, failure + "\nthere is no program " +
                                 quote(command.front()));
  Expected<ScratchFile> log = ScratchFile::create([](raw_ostream &) {});
  if (!log)
    return log.takeError();
  std::string problem;
  if (llvm::sys::ExecuteAndWait(*program, command, std::nullopt,
                                {StringRef(), log->path(), log->path()},
                                /*SecondsToWait=*/0, /*MemoryLimit=*/0,
                                &problem) == 0)
    return Error::success();
  auto said = readFile(log->path());
  if (!said)
    return said.takeError();
  return inputError(
      where, StringRef((failure + "\n" + (*said)->getBuffer() + problem).str())
                 .rtrim());
}

Expected<std::unique_ptr<llvm::MemoryBuffer>> graft::convertThroughFiles(
    ArrayRef<StringRef> inputs,
    function_ref<Error(ArrayRef<StringRef>, StringRef)> convert) {
  std::vector<ScratchFile> files;
  for (StringRef contents : inputs) {
    Expected<ScratchFile> file =
        ScratchFile::create([&](raw_ostream &os) { os << contents; });
    if (!file)
      return file.takeError();
    files.push_back(std::move(*file));
  }
  Expected<ScratchFile> output = ScratchFile::create([](raw_ostream &) {});
  if (!output)
    return output.takeError();
  SmallVector<StringRef> paths;
  for (const ScratchFile &file : files)
    paths.push_back(file.path());
  if (Error error = convert(paths, output->path()))
    return error;
  return readFile(output->path());
}
