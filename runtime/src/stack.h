//===- stack.h - How much of the thread's stack is left -------------------===//

#ifndef GRAFT_RUNTIME_STACK_H
#define GRAFT_RUNTIME_STACK_H

#include <stdbool.h>

/// Whether the calling thread is close to the end of its stack. False where
/// that cannot be told: on systems other than Linux, or on a stack that the app
/// made itself. A thread's first call asks the C library, which may allocate.
bool graft_stack_is_nearly_full(void);

#endif // GRAFT_RUNTIME_STACK_H
