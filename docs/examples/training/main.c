// Trains a digit classifier from random weights, and saves it.
// Usage: app digits.txt CHECKPOINT

#include "classifier.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  PIXELS = 8 * 8,
  CLASSES = 10,
  BATCH = 32,
  EPOCHS = 20,
  MOST_DIGITS = 2000
};

typedef struct digit {
  float pixels[PIXELS];
  int label;
} digit;

typedef struct digit_set {
  digit items[MOST_DIGITS];
  int count;
} digit_set;

static digit_set seen, unseen;

static void check(graft_status status) {
  if (status == GRAFT_OK)
    return;
  fprintf(stderr, "%s\n", graft_last_error());
  exit(1);
}

/// A number in [0, 1).
static double draw(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005U + 1442695040888963407U;
  return ldexp((double)(state >> 32), -32);
}

/// Each line is a label, a space, and 64 shades in base 17. Every fifth digit
/// is held out.
static void read_digits(FILE *file) {
  char line[2 * PIXELS];
  for (int n = 0; n < MOST_DIGITS && fgets(line, sizeof line, file) &&
                  strlen(line) >= PIXELS + 2;
       ++n) {
    digit_set *set = n % 5 == 0 ? &unseen : &seen;
    digit *next = &set->items[set->count++];
    next->label = (unsigned char)(line[0] - '0') % CLASSES;
    for (int i = 0; i < PIXELS; ++i)
      next->pixels[i] =
          (float)strtol((char[]){line[2 + i], '\0'}, NULL, 17) / 16;
  }
}

static void randomize(classifier *model, const char *name, int outputs,
                      int inputs) {
  static float values[128 * 512];
  for (int i = 0; i < outputs * inputs; ++i)
    values[i] = (float)((2 * draw() - 1) * sqrt(6.0 / inputs));
  check(classifier_set_parameter(model, name, values,
                                 sizeof(float) * outputs * inputs));
}

/// One call does the forward pass, the backward pass and Adam. Gives the loss.
static float step(classifier *model, double rate) {
  float images[BATCH][PIXELS], labels[BATCH][CLASSES] = {0}, loss = 0;
  for (int row = 0; row < BATCH; ++row) {
    const digit *sample = &seen.items[(int)(draw() * seen.count)];
    memcpy(images[row], sample->pixels, sizeof sample->pixels);
    labels[row][sample->label] = 1;
  }
  check(classifier_train(model, images[0], labels[0], rate, &loss));
  return loss;
}

static int count_right(classifier *model, const digit_set *set) {
  int right = 0;
  for (int n = 0; n < set->count; ++n) {
    float scores[CLASSES];
    check(classifier_predict(model, set->items[n].pixels, scores));
    int best = 0;
    for (int label = 1; label < CLASSES; ++label)
      if (scores[label] > scores[best])
        best = label;
    right += best == set->items[n].label;
  }
  return right;
}

int main(int argc, char **argv) {
  FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
  if (file) {
    read_digits(file);
    fclose(file);
  }
  if (seen.count < BATCH) {
    fprintf(stderr, "usage: app digits.txt CHECKPOINT\n");
    return 2;
  }

  classifier *model = NULL;
  check(classifier_create(NULL, &model));
  randomize(model, "filters", 32, 3 * 3);
  randomize(model, "hidden", 128, 512);
  randomize(model, "scores", CLASSES, 128);

  int steps = seen.count / BATCH;
  for (int epoch = 0; epoch < EPOCHS; ++epoch) {
    float loss = 0;
    for (int n = 0; n < steps; ++n)
      loss += step(model, 0.003 * (EPOCHS - epoch) / EPOCHS);
    printf("epoch %2d: loss %.4f, %.1f%% of %d unseen digits right\n",
           epoch + 1, loss / (float)steps,
           100.0 * count_right(model, &unseen) / unseen.count, unseen.count);
  }

  check(classifier_save_checkpoint(model, argv[2]));
  classifier_destroy(model);
  return 0;
}
