//===- Exports.h - The functions that an object exports -------------------===//

#ifndef GRAFT_LIB_TARGET_HOST_EXPORTS_H
#define GRAFT_LIB_TARGET_HOST_EXPORTS_H

#include "graft/Target/Host/Interface.h"

namespace llvm {
class Module;
} // namespace llvm

namespace graft::host {

class Machine;
struct WeightLayout;

/// Adds the header's functions. Each only hands a description of the model to
/// the runtime. Requires that the lowered functions' names begin with the
/// model's and a dot.
void addExports(llvm::Module &module, const Interface &interface,
                const WeightLayout &weights, const Machine &machine);

} // namespace graft::host

#endif // GRAFT_LIB_TARGET_HOST_EXPORTS_H
