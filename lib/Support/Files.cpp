//===- Files.cpp - Reading files, and replacing them safely ---------------===//

#include "graft/Support/Files.h"

#include "graft/Support/Messages.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

using namespace graft;
namespace fs = llvm::sys::fs;

Expected<std::unique_ptr<llvm::MemoryBuffer>> graft::readFile(StringRef path) {
  auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer)
    return inputError(path,
                      "cannot read this file: " + buffer.getError().message());
  return std::move(*buffer);
}

static Error writeError(StringRef path, std::error_code code) {
  return inputError(path, "cannot write this file: " + code.message());
}

static Error runWriter(StringRef path, llvm::raw_fd_ostream &os,
                       function_ref<void(raw_ostream &)> writer) {
  writer(os);
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return code ? writeError(path, code) : Error::success();
}

bool OutputFiles::isStream(StringRef path) {
  return path == "-" || (fs::exists(path) && !fs::is_regular_file(path));
}

OutputFiles::~OutputFiles() {
  for (const Pending &file : pending) {
    std::ignore = fs::remove(file.temporary);
    llvm::sys::DontRemoveFileOnSignal(file.temporary);
  }
}

Error OutputFiles::write(StringRef path,
                         function_ref<void(raw_ostream &)> writer) {
  // Renaming over a device or a pipe would destroy it. A folder fails here too.
  if (isStream(path)) {
    std::error_code code;
    llvm::raw_fd_ostream os(path, code);
    return code ? writeError(path, code) : runWriter(path, os, writer);
  }

  if (llvm::any_of(
          inputs, [&](StringRef input) { return fs::equivalent(input, path); }))
    return inputError(path,
                      "this file is an input, so it cannot be an output too");

  // A symbolic link stays one, and its target is replaced.
  llvm::SmallString<128> destination;
  if (fs::real_path(path, destination))
    destination = path;

  // The name is built here because createUniqueFile would also replace each '%'
  // in the user's path.
  std::string temporary =
      formatv("{0}.{1}.tmp", destination, llvm::sys::Process::getProcessId());
  std::error_code code;
  llvm::raw_fd_ostream os(temporary, code, fs::CD_CreateNew);
  if (code)
    return writeError(path, code);
  llvm::sys::RemoveFileOnSignal(temporary);
  pending.push_back({temporary, destination.str().str()});
  return runWriter(path, os, writer);
}

Error OutputFiles::commit() {
  for (const Pending &file : pending)
    if (std::error_code code = fs::rename(file.temporary, file.destination))
      return writeError(file.destination, code);
  return Error::success();
}
