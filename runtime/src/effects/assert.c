//===- assert.c - The message of a failed `Assert` ------------------------===//

#include "shared.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  char text[400];
} message;

/// What does not fit is dropped.
__attribute__((format(printf, 2, 3))) static void
append(message *to, const char *format, ...) {
  size_t used = strlen(to->text);
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
  va_end(arguments);
}

static void append_element(message *to, const graft_tensor *tensor, int64_t i) {
  if (tensor->element == GRAFT_F64) {
    append(to, "%g", ((const double *)tensor->data)[i]);
  } else if (tensor->element == GRAFT_I64) {
    append(to, "%" PRId64, ((const int64_t *)tensor->data)[i]);
  } else if (tensor->element == GRAFT_U64) {
    append(to, "%" PRIu64, ((const uint64_t *)tensor->data)[i]);
  } else {
    graft_string text = ((const graft_string *)tensor->data)[i];
    append(to, "%.*s",
           (int)(text.size < sizeof to->text ? text.size : sizeof to->text),
           text.size ? text.data : "");
  }
}

graft_status graft_abi1_assert(const graft_call *call, const char *node,
                               const char *text, void *const *buffers) {
  message details = {""};
  for (int64_t each = 0; each < *(const int64_t *)buffers[0]; ++each) {
    graft_tensor tensor =
        graft_described(buffers[1 + 2 * each], buffers[2 + 2 * each]);
    append(&details, " [");
    for (int64_t i = 0; i < tensor.shape[0] && i < (int64_t)sizeof details.text;
         ++i) {
      append(&details, "%s", i == 0 ? "" : ", ");
      append_element(&details, &tensor, i);
    }
    append(&details, "]");
  }
  return graft_fail(GRAFT_ASSERTION_FAILED, "%s: %s%s%s",
                    graft_model_name(call), node, text, details.text);
}
