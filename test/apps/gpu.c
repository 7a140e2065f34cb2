//===- gpu.c - Models on a GPU, as seen from the stand-in driver ----------===//

// For setenv.
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier)

#include "bounded.h"
#include "counter.h"
#include "reference.h"
#include "shapes.h"

#include <string.h>

// NOLINTBEGIN(readability-identifier-naming)
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuDevicePrimaryCtxRelease_v2(int device);
int cuCtxPushCurrent_v2(void *context);
int cuCtxPopCurrent_v2(void **context);
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamDestroy_v2(void *stream);
int cuStreamSynchronize(void *stream);
int cuMemAlloc_v2(char **memory, size_t bytes);
int cuMemFree_v2(void *memory);
int cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t bytes,
                         void *stream);
int cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t bytes,
                         void *stream);
// NOLINTEND(readability-identifier-naming)
long long graft_standin_count(const char *what);

static blur_buffers buffers;

/// With the stand-in's `control` at `value`, no instance can be created.
static void check_refusal(const char *control, const char *value, int device,
                          graft_status status, const char *words) {
  graft_options options = GRAFT_OPTIONS_INIT;
  options.device = device;
  blur *model = NULL;
  setenv(control, value, 1);
  CHECK(failed_with(blur_create(&options, &model), status, words) && !model);
  unsetenv(control);
  CHECK(graft_standin_count("live") == 0);
}

static void test_refusals(void) {
  check_refusal("GRAFT_STANDIN_DRIVER", "11080", 0, GRAFT_NO_DRIVER,
                "it has CUDA 11.8, and 12.1 is needed");
  check_refusal("GRAFT_STANDIN_DEVICES", "0", 0, GRAFT_NO_DEVICE,
                "NVIDIA's driver cannot start");
  check_refusal("GRAFT_STANDIN_DEVICES", "2", 2, GRAFT_NO_DEVICE,
                "no GPU number 2; this machine has 2");
  check_refusal("GRAFT_STANDIN_DEVICES", "2", -1, GRAFT_NO_DEVICE,
                "no GPU number -1");
  check_refusal("GRAFT_STANDIN_ARCH", "75", 0, GRAFT_UNSUPPORTED_DEVICE,
                "compiled for sm_80, but GPU 0");
  check_refusal("GRAFT_STANDIN_MEMORY", "100000", 0, GRAFT_OUT_OF_DEVICE_MEMORY,
                "cannot allocate");
}

/// Whichever acquisition fails, either `create` says so or the calls still
/// work.
static void test_each_failure_leaks_nothing(void) {
  int refused = 0;
  for (char turn[] = "1"; turn[0] <= '9'; ++turn[0]) {
    setenv("GRAFT_STANDIN_FAIL", turn, 1);
    digits *model = NULL;
    graft_status status = digits_create(NULL, &model);
    CHECK(status == (model ? GRAFT_OK : GRAFT_OUT_OF_DEVICE_MEMORY));
    refused += !model;
    for (int digit = 0; model && digit < 4; ++digit)
      check_digit(model, digit);
    digits_destroy(model);
    CHECK(graft_standin_count("live") == 0);
  }
  unsetenv("GRAFT_STANDIN_FAIL");
  CHECK(refused == 6);
}

static void test_calls_replay_and_upload_no_weights(void) {
  setenv("GRAFT_STANDIN_DEVICES", "2", 1);
  graft_options options = GRAFT_OPTIONS_INIT;
  options.device = 1;
  digits *model = NULL;
  CHECK(digits_create(&options, &model) == GRAFT_OK);
  check_digit(model, 0);
  long long launches = graft_standin_count("launches"),
            replays = graft_standin_count("graph_launches"),
            graphs = graft_standin_count("graphs"),
            allocations = graft_standin_count("allocations"),
            uploaded = graft_standin_count("uploaded_bytes");
  for (int digit = 0; digit < 10; ++digit)
    check_digit(model, digit);
  CHECK(graft_standin_count("launches") == launches &&
        graft_standin_count("graph_launches") == replays + 10);
  CHECK(graft_standin_count("graphs") == graphs + 1 &&
        graft_standin_count("allocations") == allocations);
  CHECK(graft_standin_count("uploaded_bytes") ==
        uploaded + 10 * (long long)sizeof(float[8][8]));
  digits_destroy(model);
  unsetenv("GRAFT_STANDIN_DEVICES");
}

/// The loop counts on the host, and a Number that changes spoils no graph.
static void test_state_stays_on_the_device(void) {
  counter *model = NULL;
  CHECK(counter_create(NULL, &model) == GRAFT_OK);
  long long waits = graft_standin_count("synchronisations"),
            replays = graft_standin_count("graph_launches"),
            downloaded = graft_standin_count("downloaded_bytes");
  float before[2];
  double amount = 0;
  for (int call = 1; call <= 5; ++call)
    CHECK(counter_run(model, 100, call, true, before, &amount) == GRAFT_OK &&
          amount == call);
  CHECK(before[0] == 1001 && before[1] == 1002);
  CHECK(graft_standin_count("graph_launches") == replays + 4);
  CHECK(graft_standin_count("downloaded_bytes") ==
        downloaded + 5 * (long long)sizeof before);
  CHECK(graft_standin_count("synchronisations") <= waits + 10);
  counter_destroy(model);
}

static void test_a_workspace_that_cannot_grow(void) {
  setenv("GRAFT_STANDIN_MEMORY", "300000", 1);
  shapes *model = NULL;
  CHECK(shapes_create(NULL, &model) == GRAFT_OK);
  static float image[2 * 300 * 300], sums[150 * 150];
  float total = -1;
  image[0] = 3;
  CHECK(shapes_run(model, 1, 9, 9, image, sums, &total) == GRAFT_OK &&
        total == 3);
  CHECK(failed_with(shapes_run(model, 1, 300, 300, image, sums, &total),
                    GRAFT_OUT_OF_DEVICE_MEMORY, "cannot allocate"));
  total = -1;
  CHECK(shapes_run(model, 1, 20, 20, image, sums, &total) == GRAFT_OK &&
        total == 3);
  CHECK(calls_of(model) == 2);
  shapes_destroy(model);
  unsetenv("GRAFT_STANDIN_MEMORY");
}

static void test_bounded_dimensions_need_no_growth(void) {
  bounded *model = NULL;
  CHECK(bounded_create(NULL, &model) == GRAFT_OK);
  long long allocations = graft_standin_count("allocations");
  static float image[3 * 2 * 40 * 50], sums[3 * 20 * 25];
  float total = -1;
  CHECK(bounded_run(model, 3, 40, image, sums, &total) == GRAFT_OK &&
        total == 0);
  CHECK(graft_standin_count("allocations") == allocations);
  bounded_destroy(model);
}

static void test_device_pointers(void) {
  blur *model = NULL;
  CHECK(blur_create(NULL, &model) == GRAFT_OK);
  check_blur(model, &buffers, 1);
  blur_destroy(model);

  graft_options options = GRAFT_OPTIONS_INIT;
  options.pointers = GRAFT_DEVICE_POINTERS;
  void *context = NULL;
  char *image = NULL, *result = NULL;
  CHECK(cuDevicePrimaryCtxRetain(&context, 0) == 0 &&
        cuCtxPushCurrent_v2(context) == 0);
  CHECK(cuStreamCreate(&options.stream, 1) == 0 &&
        cuMemAlloc_v2(&image, sizeof buffers.image + 4) == 0 &&
        cuMemAlloc_v2(&result, sizeof buffers.result + 4) == 0);
  CHECK(blur_create(&options, &model) == GRAFT_OK);
  CHECK(failed_with(blur_run(model, &buffers.image[0][0][0], (float *)result),
                    GRAFT_INVALID_ARGUMENT,
                    "'image' is not in the device's memory"));
  for (int shift = 0; shift <= 4; shift += 4) {
    static float fetched[FEATURES][SIDE][SIDE];
    CHECK(cuMemcpyHtoDAsync_v2(image + shift, buffers.image,
                               sizeof buffers.image, options.stream) == 0);
    long long waits = graft_standin_count("synchronisations");
    CHECK(blur_run(model, (float *)(image + shift),
                   (float *)(result + shift)) == GRAFT_OK);
    // Only the copies of misaligned tensors need room that the instance lacks.
    CHECK(shift || graft_standin_count("synchronisations") == waits);
    CHECK(cuMemcpyDtoHAsync_v2(fetched, result + shift, sizeof fetched,
                               options.stream) == 0 &&
          cuStreamSynchronize(options.stream) == 0);
    CHECK(memcmp((char *)fetched, (char *)buffers.result, sizeof fetched) == 0);
  }
  blur_destroy(model);
  CHECK(cuMemFree_v2(image) == 0 && cuMemFree_v2(result) == 0 &&
        cuStreamDestroy_v2(options.stream) == 0);
  CHECK(cuCtxPopCurrent_v2(&context) == 0 &&
        cuDevicePrimaryCtxRelease_v2(0) == 0);
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  load_samples(argv[1]);
  test_refusals();
  test_each_failure_leaks_nothing();
  test_calls_replay_and_upload_no_weights();
  test_state_stays_on_the_device();
  test_a_workspace_that_cannot_grow();
  test_bounded_dimensions_need_no_growth();
  test_device_pointers();
  CHECK(graft_standin_count("live") == 0);
  return 0;
}
