//===- dimensions.c - Sizes that are given at run time, or by data --------===//

#include "allocations.h"
#include "bounded.h"
#include "reference.h"
#include "shapes.h"

#include <math.h>
#include <string.h>

enum { ROOM = 3 * 2 * 40 * 50, UNTOUCHED = -7 };

static float image[ROOM], sums[ROOM], total;

static void prepare(void) {
  for (int i = 0; i < ROOM; ++i) {
    image[i] = (float)(i * 37 % 101);
    sums[i] = UNTOUCHED;
  }
  total = UNTOUCHED;
}

static float window_maximum(const float *corner, int64_t width) {
  float maximum = 0;
  for (int tap = 0; tap < 9; ++tap)
    maximum = fmaxf(maximum, corner[tap / 3 * width + tap % 3]);
  return maximum;
}

static void check_result(int64_t batch, int64_t height, int64_t width) {
  int64_t shape[4], count = 0;
  CHECK(shapes_run_shapes(batch, height, width, shape) == GRAFT_OK);
  CHECK(shape[0] == batch && shape[1] == 1 && shape[2] == (height - 1) / 2 &&
        shape[3] == (width - 1) / 2);
  float expected_total = 0;
  for (int64_t n = 0; n < batch; ++n)
    for (int64_t y = 0; y < shape[2]; ++y)
      for (int64_t x = 0; x < shape[3]; ++x) {
        const float *corner = image + (n * 2 * height + 2 * y) * width + 2 * x;
        float expected = window_maximum(corner, width) +
                         window_maximum(corner + height * width, width);
        CHECK(sums[count] == expected);
        ++count;
        expected_total += expected;
      }
  CHECK(sums[count] == UNTOUCHED && total == expected_total);
}

static void run_and_check(shapes *model, int64_t batch, int64_t height,
                          int64_t width) {
  prepare();
  CHECK(shapes_run(model, batch, height, width, image, sums, &total) ==
        GRAFT_OK);
  check_result(batch, height, width);
}

static void test_growing(shapes *model) {
  run_and_check(model, 1, 3, 3);
  run_and_check(model, 3, 40, 50);
  allocations = 0;
  run_and_check(model, 2, 9, 35);
  run_and_check(model, 3, 40, 50);
  CHECK(allocations == 0);
}

static void test_empty_batch(shapes *model) {
  run_and_check(model, 0, 5, 5);
  CHECK(shapes_run(model, 0, 5, 5, NULL, NULL, &total) == GRAFT_OK &&
        total == 0);
  CHECK(failed_with(shapes_run(model, 1, 5, 5, NULL, sums, &total),
                    GRAFT_INVALID_ARGUMENT, "'image' is null"));
}

static void test_bad_dimensions(shapes *model) {
  static const struct {
    int64_t batch, height, width;
    const char *message;
  } cases[] = {
      {-1, 5, 5, "the dimension batch must be from 0 to"},
      {1, INT64_MAX, 5, "the dimension height must be from 0 to"},
      {1, 5, 2,
       "with width = 2: node 'pooled' (MaxPool): the window must fit within "
       "the padded input"},
      {1LL << 32, 1LL << 32, 1LL << 32,
       "with batch = 4294967296, height = 4294967296, width = 4294967296: node "
       "'image': a tensor of type f32[batch,2,height,width] is too large"},
  };
  prepare();
  int64_t calls = calls_of(model), shape[4] = {UNTOUCHED};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    CHECK(failed_with(shapes_run(model, cases[i].batch, cases[i].height,
                                 cases[i].width, image, sums, &total),
                      GRAFT_BAD_DIMENSION, cases[i].message));
    CHECK(failed_with(shapes_run_shapes(cases[i].batch, cases[i].height,
                                        cases[i].width, shape),
                      GRAFT_BAD_DIMENSION, cases[i].message));
  }
  refuse_allocations = true;
  CHECK(!WORKSPACE_ON_HOST ||
        failed_with(shapes_run(model, 900, 99, 99, image, sums, &total),
                    GRAFT_OUT_OF_MEMORY, "batch = 900"));
  refuse_allocations = false;
  CHECK(sums[0] == UNTOUCHED && total == UNTOUCHED && shape[0] == UNTOUCHED &&
        calls_of(model) == calls);
  run_and_check(model, 2, 6, 7);
}

static void test_sizes_from_data(shapes *model) {
  float x[] = {-1, 2, 0, 7, -3, 6}, positive[6], mean = 0;
  int64_t shape[2];
  CHECK(shapes_positive_mean_shapes(6, shape) == GRAFT_OK && shape[0] == 6 &&
        shape[1] == 1);
  CHECK(shapes_positive_mean(model, 6, x, positive, shape, &mean) == GRAFT_OK);
  CHECK(shape[0] == 3 && shape[1] == 1 && positive[0] == 2 &&
        positive[1] == 7 && positive[2] == 6 && mean == 5);
  x[1] = 0;
  CHECK(shapes_positive_mean(model, 6, x, positive, shape, &mean) == GRAFT_OK &&
        shape[0] == 2 && mean == 6.5F);
  CHECK(shapes_positive_mean(model, 3, x, positive, shape, &mean) == GRAFT_OK &&
        shape[0] == 0 && isnan(mean));
  CHECK(shapes_positive_mean(model, 0, NULL, NULL, shape, &mean) == GRAFT_OK &&
        shape[0] == 0);
  CHECK(failed_with(shapes_positive_mean(model, 6, x, positive, NULL, &mean),
                    GRAFT_INVALID_ARGUMENT,
                    "the pointer for the shape of 'output.0' is null"));

  // A condition on such a size fails in the middle of the call, and the state
  // stays.
  int64_t pairs[6], calls = calls_of(model);
  CHECK(shapes_pairs(model, 6, x, pairs, shape) == GRAFT_OK && shape[0] == 2 &&
        pairs[3] == 5);
  CHECK(failed_with(shapes_pairs(model, 5, x, pairs, shape),
                    GRAFT_BAD_DIMENSION, "= 3: node 'paired' (Reshape)"));
  CHECK(calls_of(model) == calls + 1);
}

static void test_own_memory(void) {
  static char memory[1 << 16];
  size_t bytes = 0;
  CHECK(shapes_run_workspace_bytes(2, 20, 20, &bytes) == GRAFT_OK &&
        bytes > 0 && SHAPES_MEMORY_BYTES + bytes < sizeof memory);
  graft_options options = GRAFT_OPTIONS_INIT;
  options.threads = 1;
  options.memory = memory;
  options.memory_size = SHAPES_MEMORY_BYTES + bytes;
  shapes *model = NULL;
  allocations = 0;
  CHECK(shapes_create(&options, &model) == GRAFT_OK);
  run_and_check(model, 2, 20, 20);
  CHECK(failed_with(shapes_run(model, 3, 40, 50, image, sums, &total),
                    GRAFT_OUT_OF_MEMORY, "graft_options.memory has no room"));
  CHECK(allocations == 0 && memory[options.memory_size] == 0);
  shapes_destroy(model);
}

static void test_bounds(void) {
  bounded *model = NULL;
  CHECK(bounded_create(NULL, &model) == GRAFT_OK);
  allocations = 0;
  for (int64_t batch = 1; batch <= 3; ++batch) {
    prepare();
    CHECK(bounded_run(model, batch, 40, image, sums, &total) == GRAFT_OK);
    check_result(batch, 40, 50);
  }
  CHECK(allocations == 0);
  CHECK(failed_with(bounded_run(model, 4, 40, image, sums, &total),
                    GRAFT_BAD_DIMENSION,
                    "the dimension batch must be from 1 to 3, but is 4"));
  bounded_destroy(model);
}

int main(void) {
  shapes *model = NULL;
  CHECK(shapes_create(NULL, &model) == GRAFT_OK);
  test_growing(model);
  test_empty_batch(model);
  test_bad_dimensions(model);
  test_sizes_from_data(model);
  shapes_destroy(model);
  if (WORKSPACE_ON_HOST)
    test_own_memory();
  test_bounds();
  return 0;
}
