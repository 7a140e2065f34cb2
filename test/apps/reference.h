//===- reference.h - Calls of the test models, with known results ---------===//

#ifndef GRAFT_TEST_APPS_REFERENCE_H
#define GRAFT_TEST_APPS_REFERENCE_H

#include "blur.h"
#include "digits.h"
#include "shapes.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                       \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "%s:%d: failed: %s (%s)\n", __FILE__, __LINE__,          \
              #condition, graft_last_error());                                 \
      abort();                                                                 \
    }                                                                          \
  } while (0)

// gpu.c checks what happens when a device's workspace cannot grow.
#ifndef WORKSPACE_ON_HOST
#define WORKSPACE_ON_HOST true
#endif

/// Whether a call gave the `expected` status, with a message that holds
/// `words`.
bool failed_with(graft_status status, graft_status expected, const char *words);

enum { SIDE = 96, PLANE = SIDE * SIDE, CHANNELS = 4, FEATURES = 8 };

typedef struct blur_buffers {
  /// Shifts the tensors off any alignment beyond a float's.
  float unused;
  float image[CHANNELS][SIDE][SIDE];
  float result[FEATURES][SIDE][SIDE];
} blur_buffers;

/// Runs `model` on an image that depends on `seed`, and checks every element of
/// the result. Allocates nothing.
void check_blur(blur *model, blur_buffers *buffers, int seed);

/// Reads the samples for `check_digit`.
void load_samples(const char *path);

/// Checks that `model` recognizes the sample of `digit`.
void check_digit(digits *model, int digit);

/// The parameter in which `model` counts its calls.
int64_t calls_of(const shapes *model);

#endif // GRAFT_TEST_APPS_REFERENCE_H
