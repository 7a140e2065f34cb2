//===- unpack_strings.c - Addresses for constant strings ------------------===//

#include "graft/algorithms.h"
#include "graft/runtime.h"

void graft_abi1_unpack_strings(void *const *buffers) {
  const int64_t *offsets = buffers[0];
  graft_string *strings = buffers[1];
  // The text begins where the offsets end.
  int64_t count = offsets[0] / (int64_t)sizeof *offsets - 1;
  for (int64_t i = 0; i < count; ++i)
    strings[i] = (graft_string){(const char *)buffers[0] + offsets[i],
                                (size_t)(offsets[i + 1] - offsets[i])};
}
