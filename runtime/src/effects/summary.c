//===- summary.c - Hands a tagged tensor to the app -----------------------===//

#include "shared.h"

graft_status graft_abi1_summary(const graft_call *call, const char *node,
                                const char *text, void *const *buffers) {
  (void)node;
  graft_tensor tensor = graft_described(buffers[0], buffers[1]);
  if (call->instance->summary)
    call->instance->summary(call->instance->callback_context, text, &tensor);
  return GRAFT_OK;
}
