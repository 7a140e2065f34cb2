//===- Exports.h - The functions that an object exports -------------------===//

#ifndef GRAFT_LIB_TARGET_HOST_EXPORTS_H
#define GRAFT_LIB_TARGET_HOST_EXPORTS_H

#include "graft/Target/Host/Interface.h"

namespace llvm {
class Function;
} // namespace llvm

namespace graft::host {

class Machine;

/// Adds the header's functions to the module of `body`, the lowered entry. Each
/// only hands a description of the model to the runtime.
void addExports(llvm::Function &body, const Interface &interface,
                const Machine &machine);

} // namespace graft::host

#endif // GRAFT_LIB_TARGET_HOST_EXPORTS_H
