//===- shared.h - What several effects use --------------------------------===//

#ifndef GRAFT_RUNTIME_EFFECTS_SHARED_H
#define GRAFT_RUNTIME_EFFECTS_SHARED_H

#include "../error.h"
#include "../instance.h"
#include "graft/effects.h"

static inline graft_tensor graft_described(const int64_t *description,
                                           void *data) {
  return (graft_tensor){data, description + 2, description[1],
                        (graft_element)description[0]};
}

static inline const char *graft_model_name(const graft_call *call) {
  return call->instance->model->name;
}

/// ASCII's white space, whatever the locale.
static inline bool graft_is_space(char character) {
  return character == ' ' || (character >= '\t' && character <= '\r');
}

/// Room for text that lasts until the instance's next call. Null after a
/// failure, which is `GRAFT_OUT_OF_MEMORY`.
char *graft_reserve_text(const graft_call *call, size_t size);

#endif // GRAFT_RUNTIME_EFFECTS_SHARED_H
