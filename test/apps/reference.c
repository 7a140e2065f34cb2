//===- reference.c - Calls of the test models, with known results ---------===//

#include "reference.h"

#include <string.h>

bool failed_with(graft_status status, graft_status expected,
                 const char *words) {
  return status == expected && strstr(graft_last_error(), words);
}

static float window_sum(const blur_buffers *buffers, int y, int x) {
  float sum = 0;
  for (int channel = 0; channel < CHANNELS; ++channel)
    for (int row = y - 1; row <= y + 1; ++row)
      for (int column = x - 1; column <= x + 1; ++column)
        if (row >= 0 && row < SIDE && column >= 0 && column < SIDE)
          sum += buffers->image[channel][row][column];
  return sum;
}

void check_blur(blur *model, blur_buffers *buffers, int seed) {
  // Small integers, so that every order of summation is exact.
  for (int i = 0; i < CHANNELS * PLANE; ++i)
    buffers->image[i / PLANE][i / SIDE % SIDE][i % SIDE] =
        (float)((i * 7 + seed) % 23 - 10);
  CHECK(blur_run(model, &buffers->image[0][0][0], &buffers->result[0][0][0]) ==
        GRAFT_OK);
  for (int i = 0; i < PLANE; ++i) {
    float sum = window_sum(buffers, i / SIDE, i % SIDE);
    for (int feature = 0; feature < FEATURES; ++feature)
      CHECK(buffers->result[feature][i / SIDE][i % SIDE] ==
            (sum > 0 ? sum / 4 : 0));
  }
}

static float samples[10][64];

void load_samples(const char *path) {
  FILE *file = fopen(path, "r");
  CHECK(file);
  char word[8];
  for (int i = 0; i < 10 * 64; ++i) {
    CHECK(fscanf(file, "%7s", word) == 1);
    samples[i / 64][i % 64] = strtof(word, NULL);
  }
  fclose(file);
}

void check_digit(digits *model, int digit) {
  float probabilities[10];
  CHECK(digits_run(model, samples[digit], probabilities) == GRAFT_OK);
  CHECK(probabilities[digit] > 0.5F);
}

int64_t calls_of(const shapes *model) {
  int64_t calls = 0;
  CHECK(shapes_get_parameter(model, "calls", &calls, sizeof calls) == GRAFT_OK);
  return calls;
}
