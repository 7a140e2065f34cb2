// Names what is in a photo, with ResNet-18. Usage: app PHOTO [CLASS_NAMES]

#include "resnet.h"

#include <stdio.h>

#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>

enum { SIDE = 224, CLASSES = 1000 };

/// Scales the photo's central square to the network's input, and normalizes it
/// as the training images were.
static bool load_photo(const char *path, float input[3][SIDE][SIDE]) {
  static const float mean[3] = {0.485F, 0.456F, 0.406F};
  static const float deviation[3] = {0.229F, 0.224F, 0.225F};
  int width = 0, height = 0;
  unsigned char *pixels = stbi_load(path, &width, &height, NULL, 3);
  if (!pixels)
    return false;

  // Each input is the mean of a block of pixels.
  long square = width < height ? width : height;
  long block = square > SIDE ? square / SIDE : 1;
  for (int y = 0; y < SIDE; ++y)
    for (int x = 0; x < SIDE; ++x)
      for (int channel = 0; channel < 3; ++channel) {
        long top = (height - square) / 2 + y * square / SIDE;
        long left = (width - square) / 2 + x * square / SIDE;
        long sum = 0;
        for (long i = 0; i < block * block; ++i)
          sum += pixels[((top + i / block) * width + left + i % block) * 3 +
                        channel];
        input[channel][y][x] =
            ((float)sum / (float)(255 * block * block) - mean[channel]) /
            deviation[channel];
      }
  stbi_image_free(pixels);
  return true;
}

/// Prints a class, with its name if `names_path` is a file with one name on
/// each line.
static void print_class(int index, const char *names_path) {
  char name[256] = "\n";
  FILE *names = names_path ? fopen(names_path, "r") : NULL;
  for (int line = 0; names && line <= index && fgets(name, sizeof name, names);)
    ++line;
  if (names)
    fclose(names);
  printf("class %d %s", index, name);
}

int main(int argc, char **argv) {
  static float input[3][SIDE][SIDE], scores[CLASSES];
  if (argc < 2 || !load_photo(argv[1], input)) {
    fprintf(stderr,
            "usage: app PHOTO [CLASS_NAMES], with a PNG or JPEG photo\n");
    return 1;
  }

  resnet *model = NULL;
  graft_status status = resnet_create(NULL, &model);
  if (status == GRAFT_OK)
    status = resnet_run(model, &input[0][0][0], scores);
  resnet_destroy(model);
  if (status != GRAFT_OK) {
    fprintf(stderr, "%s\n", graft_last_error());
    return 1;
  }

  int best = 0;
  for (int index = 1; index < CLASSES; ++index)
    if (scores[index] > scores[best])
      best = index;
  print_class(best, argc > 2 ? argv[2] : NULL);
  return 0;
}
