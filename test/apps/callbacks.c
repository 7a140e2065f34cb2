//===- callbacks.c - Callbacks, failures, strings and complex numbers -----===//

#include "allocations.h"
#include "reference.h"
#include "talking.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
  int batches_left;
  int32_t label;
  char log[200];
} app;

static graft_status next_batch(void *context, const char *queue,
                               const graft_tensor *tensors, size_t count) {
  app *self = context;
  CHECK(strcmp(queue, "train") == 0 && count == 2);
  CHECK(tensors[0].element == GRAFT_F32 && tensors[0].rank == 1 &&
        tensors[0].shape[0] == 2);
  CHECK(tensors[1].element == GRAFT_I32 && tensors[1].rank == 0);
  if (self->batches_left == 0)
    return GRAFT_END_OF_DATA;
  --self->batches_left;
  memcpy(tensors[0].data, (float[]){1, 2}, 2 * sizeof(float));
  *(int32_t *)tensors[1].data = self->label;
  return GRAFT_OK;
}

static void summary(void *context, const char *tag,
                    const graft_tensor *tensor) {
  app *self = context;
  size_t used = strlen(self->log);
  int64_t value = tensor->element == GRAFT_I64
                      ? *(int64_t *)tensor->data
                      : (int64_t)((float *)tensor->data)[1];
  snprintf(self->log + used, sizeof self->log - used, "%s=%" PRId64 " ", tag,
           value);
}

static bool logged(app *self, const char *expected) {
  bool is_same = strcmp(self->log, expected) == 0;
  self->log[0] = 0;
  return is_same;
}

static bool holds(talking *model, float first, float second) {
  float total[2];
  CHECK(talking_get_parameter(model, "total", total, sizeof total) == GRAFT_OK);
  return total[0] == first && total[1] == second;
}

static bool spells(graft_string text, const char *expected) {
  return text.size == strlen(expected) &&
         memcmp(text.data, expected, text.size) == 0;
}

static void test_batches(talking *model, app *self) {
  float sum[2];
  self->batches_left = 3;
  CHECK(talking_run(model, sum) == GRAFT_OK &&
        talking_run(model, sum) == GRAFT_OK && sum[1] == 4);
  CHECK(logged(self, "total \"%s\"=2 total \"%s\"=4 "));
  self->label = -7;
  CHECK(failed_with(talking_run(model, sum), GRAFT_ASSERTION_FAILED,
                    "node 'labelled' (Assert): the assertion failed: [-7]"));
  CHECK(logged(self, "total \"%s\"=6 ") && holds(model, 2, 4));
  CHECK(failed_with(talking_run(model, sum), GRAFT_END_OF_DATA,
                    "the queue 'train' gave no batch"));
}

static void test_summaries_come_once_and_in_order(talking *model, app *self) {
  const char *expected = "down=3 down=2 down=1 up=1 up=2 up=3 ";
  float x = 1, y = 0;
  CHECK(talking_countdown(model, &x, 3, &y) == GRAFT_OK && y == 64 &&
        logged(self, expected));
  x = 5;
  CHECK(talking_slope(model, &x, 3, &y) == GRAFT_OK && y == 64 &&
        logged(self, expected));
}

static void test_a_bad_index_changes_nothing(talking *model) {
  float amounts[2] = {10, 20}, sum[2];
  CHECK(failed_with(talking_add_at(model, (int32_t[]){0, 2}, amounts, sum),
                    GRAFT_BAD_VALUE,
                    "'indices' must be in [-2, 2), but got 2"));
  CHECK(holds(model, 2, 4));
  CHECK(talking_add_at(model, (int32_t[]){-1, 1}, amounts, sum) == GRAFT_OK &&
        sum[1] == 34 && holds(model, 2, 34));
}

static void test_strings(talking *model) {
  static char text[5000] = "Don't STOP";
  graft_string sentence = {text, strlen(text)}, grams[200], name;
  int64_t count = 0;
  refuse_allocations = true;
  CHECK(failed_with(talking_words(model, &sentence, grams, &count, &name),
                    GRAFT_OUT_OF_MEMORY, "bytes for text"));
  refuse_allocations = false;
  CHECK(talking_words(model, &sentence, grams, &count, &name) == GRAFT_OK);
  CHECK(count == 5 && spells(grams[2], "not") && spells(grams[3], "stop") &&
        spells(name, "one"));

  // Text that outgrows the instance's memory for it allocates, but only once.
  memset(text, 'a', sizeof text);
  sentence.size = sizeof text;
  CHECK(talking_words(model, &sentence, grams, &count, &name) == GRAFT_OK &&
        count == 3 && grams[1].size == 300);
  int before = allocations;
  CHECK(talking_words(model, &sentence, grams, &count, &name) == GRAFT_OK &&
        allocations == before);
  CHECK(talking_words(model, &(graft_string){NULL, 0}, grams, &count, &name) ==
            GRAFT_OK &&
        count == 2);
}

int main(void) {
  app self = {0};
  graft_options options = GRAFT_OPTIONS_INIT;
  options.next_batch = next_batch;
  options.summary = summary;
  options.callback_context = &self;
  talking *model = NULL;
  CHECK(talking_create(&options, &model) == GRAFT_OK);
  test_batches(model, &self);
  test_summaries_come_once_and_in_order(model, &self);
  test_a_bad_index_changes_nothing(model);
  test_strings(model);
  graft_c64 z = {1, 2}, turned;
  CHECK(talking_rotate(model, &z, &turned) == GRAFT_OK && turned.real == -2 &&
        turned.imaginary == 1);
  talking_destroy(model);
}
