// Reads 8x8 images from standard input, each as 64 numbers from 0 to 16, and
// names the digit in each.

#include "digits.h"

#include <stdio.h>
#include <stdlib.h>

enum { PIXELS = 8 * 8, CLASSES = 10 };

static bool read_image(float pixels[PIXELS]) {
  char word[16];
  for (int i = 0; i < PIXELS; ++i) {
    if (scanf("%15s", word) != 1)
      return false;
    pixels[i] = strtof(word, NULL);
  }
  return true;
}

int main(void) {
  digits *model = NULL;
  graft_status status = digits_create(NULL, &model);

  float pixels[PIXELS], probabilities[CLASSES];
  while (status == GRAFT_OK && read_image(pixels)) {
    status = digits_run(model, pixels, probabilities);
    if (status != GRAFT_OK)
      break;
    int best = 0;
    for (int digit = 1; digit < CLASSES; ++digit)
      if (probabilities[digit] > probabilities[best])
        best = digit;
    printf("This is a %d (%.0f%%).\n", best, 100 * probabilities[best]);
  }

  if (status != GRAFT_OK)
    fprintf(stderr, "%s\n", graft_last_error());
  digits_destroy(model);
  return status != GRAFT_OK;
}
