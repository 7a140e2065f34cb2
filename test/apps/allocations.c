//===- allocations.c - Counting allocations -------------------------------===//

#include "allocations.h"

#include <stddef.h>

atomic_int allocations;
bool refuse_allocations;

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
#define COUNT_CALLS(name, parameters, arguments)                               \
  void *__real_##name parameters;                                              \
  void *__wrap_##name parameters {                                             \
    ++allocations;                                                             \
    return refuse_allocations ? NULL : __real_##name arguments;                \
  }
COUNT_CALLS(malloc, (size_t size), (size))
COUNT_CALLS(calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(realloc, (void *block, size_t size), (block, size))
COUNT_CALLS(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
