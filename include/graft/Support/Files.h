//===- Files.h - Reading files, and replacing them safely -----------------===//

#ifndef GRAFT_SUPPORT_FILES_H
#define GRAFT_SUPPORT_FILES_H

#include "graft/Support/LLVM.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>
#include <string>
#include <vector>

namespace graft {

/// Maps or reads a whole file. The buffer's identifier is `path`.
Expected<std::unique_ptr<llvm::MemoryBuffer>> readFile(StringRef path);

/// Files that replace their destinations together, and only when all are
/// complete. Until `commit`, each is a temporary beside its destination,
/// removed on failure or on a signal.
class OutputFiles {
public:
  /// Refuses to replace any of `inputs`.
  explicit OutputFiles(std::vector<std::string> inputs = {})
      : inputs(std::move(inputs)) {}
  OutputFiles(const OutputFiles &) = delete;
  OutputFiles &operator=(const OutputFiles &) = delete;
  ~OutputFiles();

  /// Whether `path` is `-` for standard output, a device or a pipe. Those are
  /// written at once, and in place.
  static bool isStream(StringRef path);

  /// Has `writer` produce the contents of `path`.
  Error write(StringRef path, function_ref<void(raw_ostream &)> writer);

  Error commit();

private:
  struct Pending {
    std::string temporary;
    std::string destination;
  };
  std::vector<std::string> inputs;
  std::vector<Pending> pending;
};

} // namespace graft

#endif // GRAFT_SUPPORT_FILES_H
