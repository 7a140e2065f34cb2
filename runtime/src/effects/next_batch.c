//===- next_batch.c - Takes a batch from the app --------------------------===//

#include "shared.h"

graft_status graft_abi1_next_batch(const graft_call *call, const char *node,
                                   const char *text, void *const *buffers) {
  const graft_instance *instance = call->instance;
  if (!instance->next_batch)
    return graft_fail(GRAFT_INVALID_ARGUMENT,
                      "%s: %sneeds an app that sets graft_options.next_batch",
                      graft_model_name(call), node);
  int64_t count = *(const int64_t *)buffers[0];
  graft_tensor *tensors = buffers[1 + 2 * count];
  for (int64_t i = 0; i < count; ++i)
    tensors[i] = graft_described(buffers[1 + i], buffers[1 + count + i]);
  graft_status status = instance->next_batch(instance->callback_context, text,
                                             tensors, (size_t)count);
  if (status == GRAFT_OK)
    return status;
  return graft_fail(status, "%s: %sthe queue '%s' gave no batch: %s",
                    graft_model_name(call), node, text,
                    graft_status_message(status));
}
