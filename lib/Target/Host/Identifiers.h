//===- Identifiers.h - Names that C and C++ leave free --------------------===//

#ifndef GRAFT_LIB_TARGET_HOST_IDENTIFIERS_H
#define GRAFT_LIB_TARGET_HOST_IDENTIFIERS_H

#include "graft/Support/LLVM.h"
#include "llvm/ADT/StringSet.h"

namespace graft::host {

/// An identifier that resembles `text` and is not yet in `taken`, to which it
/// is added.
std::string claimIdentifier(StringRef text, llvm::StringSet<> &taken);

} // namespace graft::host

#endif // GRAFT_LIB_TARGET_HOST_IDENTIFIERS_H
