//===- Programs.h - Running other programs --------------------------------===//

#ifndef GRAFT_SUPPORT_PROGRAMS_H
#define GRAFT_SUPPORT_PROGRAMS_H

#include "graft/Support/LLVM.h"
#include "llvm/Support/MemoryBuffer.h"

namespace graft {

/// Runs `command`, whose first word is looked for in PATH. The error is
/// `failure` at `where`, followed by all that the program printed.
Error runProgram(ArrayRef<StringRef> command, const Twine &where,
                 const Twine &failure);

/// Puts each of `inputs` in a temporary file, has `convert` make another from
/// those paths, and gives its contents.
Expected<std::unique_ptr<llvm::MemoryBuffer>> convertThroughFiles(
    ArrayRef<StringRef> inputs,
    function_ref<Error(ArrayRef<StringRef> inputs, StringRef output)> convert);

} // namespace graft

#endif // GRAFT_SUPPORT_PROGRAMS_H
