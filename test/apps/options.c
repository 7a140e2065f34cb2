//===- options.c - graft_options, allocations and misuse ------------------===//

#include "allocations.h"
#include "reference.h"

#include <string.h>

static blur_buffers buffers;

static void test_calls_allocate_nothing(void) {
  graft_options options = GRAFT_OPTIONS_INIT;
  options.threads = 2;
  blur *model = NULL;
  allocations = 0;
  CHECK(blur_create(&options, &model) == GRAFT_OK);
  CHECK(allocations == 1);
  check_blur(model, &buffers, 0);
  check_blur(model, &buffers, 1);
  CHECK(allocations == 1);
  blur_destroy(model);
}

static void test_own_memory(void) {
  enum { GUARD = 0x5A };
  static unsigned char memory[1 + BLUR_MEMORY_BYTES + 1];
  memset(memory, GUARD, sizeof memory);
  graft_options options = GRAFT_OPTIONS_INIT;
  options.threads = 1;
  options.memory = memory + 1;
  options.memory_size = BLUR_MEMORY_BYTES - 1;
  blur *model = NULL;
  CHECK(failed_with(blur_create(&options, &model), GRAFT_OUT_OF_MEMORY,
                    "graft_options.memory_size is"));

  ++options.memory_size;
  allocations = 0;
  CHECK(blur_create(&options, &model) == GRAFT_OK);
  check_blur(model, &buffers, 2);
  blur_destroy(model);
  CHECK(allocations == 0 && memory[0] == GUARD &&
        memory[sizeof memory - 1] == GUARD);
}

static void run_backwards(void *loops, graft_task task, void *context,
                          int64_t count) {
  ++*(int *)loops;
  while (count > 0)
    task(context, --count);
}

static void test_own_parallel_for(void) {
  int loops = 0;
  graft_options options = GRAFT_OPTIONS_INIT;
  options.parallel_for = run_backwards;
  options.parallel_context = &loops;
  blur *model = NULL;
  CHECK(blur_create(&options, &model) == GRAFT_OK);
  check_blur(model, &buffers, 3);
  CHECK(loops > 0);
  blur_destroy(model);
}

static void test_options_of_other_releases(void) {
  // An older caller's structure ends early, so what follows it must not be
  // read.
  struct {
    graft_options known;
    int later_field;
  } options = {GRAFT_OPTIONS_INIT, 0};
  options.known.size = offsetof(graft_options, memory);
  options.known.memory = &options;
  digits *model = NULL;
  CHECK(digits_create(&options.known, &model) == GRAFT_OK);
  check_digit(model, 7);
  digits_destroy(model);

  memset(&options, 0, sizeof options);
  CHECK(failed_with(digits_create(&options.known, &model),
                    GRAFT_INVALID_ARGUMENT, "start from GRAFT_OPTIONS_INIT"));
  options.known.size = sizeof options;
  CHECK(digits_create(&options.known, &model) == GRAFT_OK);
  digits_destroy(model);
  options.later_field = 1;
  CHECK(failed_with(digits_create(&options.known, &model),
                    GRAFT_INVALID_ARGUMENT, "too old to know"));
  CHECK(!model);
}

static void test_misuse(void) {
  graft_options options = GRAFT_OPTIONS_INIT;
  options.threads = -1;
  digits *model = NULL;
  CHECK(failed_with(digits_create(&options, &model), GRAFT_INVALID_ARGUMENT,
                    "threads must not be negative, but is -1"));
  CHECK(failed_with(digits_create(NULL, NULL), GRAFT_INVALID_ARGUMENT,
                    "receives the instance is null"));
  refuse_allocations = true;
  CHECK(failed_with(digits_create(NULL, &model), GRAFT_OUT_OF_MEMORY,
                    "digits: cannot allocate"));
  refuse_allocations = false;
  CHECK(strcmp(graft_status_message(GRAFT_OUT_OF_MEMORY), "out of memory") ==
        0);

  float room[64] = {0};
  CHECK(digits_create(NULL, &model) == GRAFT_OK);
  CHECK(failed_with(digits_run(NULL, room, room), GRAFT_INVALID_ARGUMENT,
                    "digits: the instance is null"));
  CHECK(failed_with(digits_run(model, NULL, room), GRAFT_INVALID_ARGUMENT,
                    "the argument 'pixels' is null"));
  CHECK(failed_with(blur_run((blur *)model, room, room), GRAFT_INVALID_ARGUMENT,
                    "blur: the instance belongs to the model digits"));
  digits_destroy(model);
  digits_destroy(NULL);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  load_samples(argv[1]);
  test_calls_allocate_nothing();
  test_own_memory();
  test_own_parallel_for();
  test_options_of_other_releases();
  test_misuse();
  return 0;
}
