//===- shortages.c - Each allocation and each new thread fails in turn ----===//

#include "allocations.h"
#include "counter.h"
#include "dense.h"
#include "reference.h"
#include "shapes.h"
#include "talking.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static int live_threads;

// These allocate inside the C library.
// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)
#define MAY_FAIL(type, name, parameters, arguments)                            \
  type *__real_##name parameters;                                              \
  type *__wrap_##name parameters {                                             \
    return may_allocate() ? __real_##name arguments : NULL;                    \
  }
MAY_FAIL(FILE, fopen, (const char *path, const char *mode), (path, mode))
MAY_FAIL(FILE, fdopen, (int file, const char *mode), (file, mode))
MAY_FAIL(DIR, opendir, (const char *path), (path))

int __real_pthread_create(pthread_t *, const pthread_attr_t *,
                          void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*run)(void *), void *argument) {
  if (!may_allocate())
    return EAGAIN;
  ++live_threads;
  return __real_pthread_create(thread, attributes, run, argument);
}

int __real_pthread_join(pthread_t, void **);
int __wrap_pthread_join(pthread_t thread, void **result) {
  --live_threads;
  return __real_pthread_join(thread, result);
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses,readability-identifier-naming)

static int refusals, thread_refusals;

/// Whether the call that gave `status` met the refusal, which it must then have
/// reported in the name of `model`.
static bool was_refused(graft_status status, const char *model) {
  if (refused_allocation == 0 || allocations < refused_allocation) {
    CHECK(status == GRAFT_OK);
    return false;
  }
  bool is_thread = failed_with(status, GRAFT_THREAD_FAILURE, "ask for fewer");
  CHECK(is_thread || (failed_with(status, GRAFT_OUT_OF_MEMORY, model) &&
                      strstr(graft_last_error(), "allocate")));
  ++refusals;
  thread_refusals += is_thread;
  refused_allocation = 0;
  // So that this message cannot pass for the next one.
  CHECK(digits_create(NULL, NULL) == GRAFT_INVALID_ARGUMENT);
  return true;
}

/// If `call` is refused, `is_unharmed` must hold, and the next try must work.
#define SURVIVE(model, call, is_unharmed)                                      \
  while (was_refused(call, model))                                             \
  CHECK(is_unharmed)

static graft_options serial(void) {
  graft_options options = GRAFT_OPTIONS_INIT;
  options.threads = 1;
  return options;
}

static void use_threads(void) {
  static blur_buffers buffers;
  graft_options options = GRAFT_OPTIONS_INIT;
  blur *first = NULL, *second = NULL;
  options.threads = 2;
  SURVIVE("blur", blur_create(&options, &first), !first);
  // The pool grows while it is in use.
  options.threads = 4;
  SURVIVE("blur", blur_create(&options, &second), !second);
  check_blur(first, &buffers, 0);
  check_blur(second, &buffers, 1);
  blur_destroy(first);
  blur_destroy(second);
}

static void grow_workspace(void) {
  enum { SIDE_BY_CALL = 21, CALLS = 3 };
  static float image[2 * CALLS * SIDE_BY_CALL * CALLS * SIDE_BY_CALL],
      sums[sizeof image / sizeof *image];
  for (size_t i = 0; i < sizeof image / sizeof *image; ++i)
    image[i] = 1;
  graft_options options = serial();
  shapes *model = NULL;
  SURVIVE("shapes", shapes_create(&options, &model), !model);
  for (int64_t call = 0; call < CALLS; ++call) {
    int64_t side = (call + 1) * SIDE_BY_CALL, windows = (side - 1) / 2;
    float total = 0;
    SURVIVE("shapes", shapes_run(model, 1, side, side, image, sums, &total),
            calls_of(model) == call);
    CHECK(total == 2 * windows * windows);
  }
  shapes_destroy(model);
}

static void make_text(void) {
  static char text[50000];
  memset(text, 'A', sizeof text);
  graft_options options = serial();
  talking *model = NULL;
  SURVIVE("talking", talking_create(&options, &model), !model);
  for (size_t size = 5; size <= sizeof text; size *= 100) {
    graft_string sentence = {text, size}, grams[200], name;
    int64_t count = 0;
    SURVIVE("talking", talking_words(model, &sentence, grams, &count, &name),
            count == 0);
    CHECK(count == 3 && memcmp(grams[1].data, "aaaaa", 5) == 0);
  }
  talking_destroy(model);
}

static void call_operator(void) {
  enum { BATCH = 64, SIZE = 3 };
  static const float zeros[BATCH * SIZE];
  float output[BATCH * SIZE] = {0}, slopes[SIZE] = {1, 1, 1};
  graft_options options = serial();
  dense *model = NULL;
  SURVIVE("dense", dense_create(&options, &model), !model);
  SURVIVE(
      "dense",
      dense_forward(model, BATCH, zeros, zeros, zeros, GRAFT_ADD_TO, output),
      output[0] == 0);
  CHECK(output[0] == 1);
  SURVIVE("dense",
          dense_backward(model, output, zeros, zeros, output, GRAFT_NULL_OP,
                         NULL, GRAFT_NULL_OP, NULL, GRAFT_WRITE_TO, slopes),
          slopes[0] == 1);
  CHECK(slopes[0] == 0);
  dense_destroy(model);
}

static float first_of(counter *model) {
  float total[2];
  CHECK(counter_peek(model, total) == GRAFT_OK);
  return total[0];
}

static bool no_file_matches(const char *pattern) {
  glob_t found;
  return glob(pattern, 0, NULL, &found) == GLOB_NOMATCH;
}

static void save_and_load(void) {
  const char *path = "counter.safetensors", *names[] = {"total"};
  const float other[2] = {7, 8};
  graft_options options = serial();
  counter *model = NULL;
  (void)unlink(path);
  SURVIVE("counter", counter_create(&options, &model), !model);
  SURVIVE("counter", counter_save_checkpoint(model, path),
          no_file_matches("counter.*"));
  for (int is_whole = 0; is_whole < 2; ++is_whole) {
    CHECK(counter_set_parameter(model, "total", other, sizeof other) ==
          GRAFT_OK);
    SURVIVE("counter",
            is_whole ? counter_load_checkpoint(model, path)
                     : counter_load_parameters(model, path, names, 1),
            first_of(model) == 7);
    CHECK(first_of(model) == 1);
  }
  counter_destroy(model);
}

static int count_open_files(void) {
  enum { LOOKED_AT = 64 };
  int count = 0;
  for (int file = 0; file < LOOKED_AT; ++file)
    count += fcntl(file, F_GETFD) != -1;
  return count;
}

/// Runs `scenario` once for each of its allocations, of which it must have
/// `least`.
static void refuse_each(void (*scenario)(void), int least) {
  int files = count_open_files();
  refusals = 0;
  for (int turn = 1; refusals == turn - 1; ++turn) {
    allocations = 0;
    refused_allocation = turn;
    scenario();
    CHECK(live_blocks == 0 && live_threads == 0 && count_open_files() == files);
  }
  CHECK(refusals >= least && allocations == refusals);
}

int main(void) {
  refuse_each(use_threads, 2);
  CHECK(thread_refusals == (WORKSPACE_ON_HOST ? 3 : 0));
  refuse_each(grow_workspace, 3);
  refuse_each(make_text, 3);
  refuse_each(call_operator, 2);
  refuse_each(save_and_load, 9);
  return 0;
}
