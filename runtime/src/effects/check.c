//===- check.c - Rules that depend on data --------------------------------===//

#include "shared.h"

#include <inttypes.h>

graft_status graft_abi1_check(const graft_call *call, const char *node,
                              const char *text, void *const *buffers) {
  if (*(const uint8_t *)buffers[0])
    return GRAFT_OK;
  return graft_fail(GRAFT_BAD_VALUE, "%s: %s%s", graft_model_name(call), node,
                    text);
}

graft_status graft_abi1_check_range(const graft_call *call, const char *node,
                                    const char *text, void *const *buffers) {
  const int64_t *values = buffers[0], *sizes = buffers[1];
  int64_t count = sizes[0], least = sizes[1], end = sizes[2];
  for (int64_t i = 0; i < count; ++i)
    if (values[i] < least || values[i] >= end)
      return graft_fail(
          GRAFT_BAD_VALUE,
          "%s: %s%s must be in [%" PRId64 ", %" PRId64 "), but got %" PRId64,
          graft_model_name(call), node, text, least, end, values[i]);
  return GRAFT_OK;
}
