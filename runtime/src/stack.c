//===- stack.c - How much of the thread's stack is left -------------------===//

// For pthread_getattr_np.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)

#include "stack.h"

#include <pthread.h>
#include <stdint.h>

/// Room for a kernel, the C library and a signal handler.
enum { RESERVE_BYTES = 48 * 1024 };

bool graft_stack_is_nearly_full(void) {
  static _Thread_local bool is_known;
  static _Thread_local void *lowest;
#ifdef __linux__
  pthread_attr_t attributes;
  if (!is_known && pthread_getattr_np(pthread_self(), &attributes) == 0) {
    size_t size = 0;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
  }
#endif
  is_known = true;
  return lowest && (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest <
                       RESERVE_BYTES;
}
