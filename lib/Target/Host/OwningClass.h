//===- OwningClass.h - The header's class for C++ -------------------------===//

#ifndef GRAFT_LIB_TARGET_HOST_OWNINGCLASS_H
#define GRAFT_LIB_TARGET_HOST_OWNINGCLASS_H

#include "CFunction.h"
#include "graft/Target/Host/Interface.h"

namespace graft::host {

/// Writes a class that owns an instance, with a method for each of `functions`.
void writeOwningClass(const Interface &interface, ArrayRef<CFunction> functions,
                      raw_ostream &os);

} // namespace graft::host

#endif // GRAFT_LIB_TARGET_HOST_OWNINGCLASS_H
