//===- error.h - Recording failures ---------------------------------------===//

#ifndef GRAFT_RUNTIME_ERROR_H
#define GRAFT_RUNTIME_ERROR_H

#include "graft/runtime.h"

/// Sets the calling thread's last error from a printf format, and returns
/// `status`.
__attribute__((format(printf, 2, 3))) graft_status
graft_fail(graft_status status, const char *format, ...);

#endif // GRAFT_RUNTIME_ERROR_H
