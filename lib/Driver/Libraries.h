//===- Libraries.h - A model and the runtime in one file ------------------===//

#ifndef GRAFT_LIB_DRIVER_LIBRARIES_H
#define GRAFT_LIB_DRIVER_LIBRARIES_H

#include "graft/Target/Host/Interface.h"
#include "graft/Target/Host/Machine.h"
#include "llvm/Support/MemoryBuffer.h"

namespace graft {

/// `libface.so` for `libface.so.1.2`.
inline StringRef withoutVersion(StringRef path) {
  return path.rtrim(".0123456789");
}

inline bool isSharedLibrary(StringRef path) {
  return withoutVersion(path).ends_with(".so");
}

inline bool isLibrary(StringRef path) {
  return path.ends_with(".a") || isSharedLibrary(path);
}

/// The contents of the library `path`. `runtime` is an archive, or empty for
/// the installed one.
Expected<std::unique_ptr<llvm::MemoryBuffer>>
makeLibrary(StringRef path, std::unique_ptr<llvm::MemoryBuffer> object,
            const host::Interface &interface, const host::Machine &machine,
            StringRef runtime);

/// The text of those of the runtime's headers that the model's needs.
Expected<std::string> runtimeHeadersFor(const host::Interface &interface);

} // namespace graft

#endif // GRAFT_LIB_DRIVER_LIBRARIES_H
