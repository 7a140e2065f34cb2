//===- instances.c - Two models and four threads in one program -----------===//

#include "reference.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 25 };

/// Creates, uses and destroys its own instances, while the other threads do the
/// same and compete for the pool.
static void *serve(void *argument) {
  int number = *(const int *)argument;
  blur_buffers *buffers = malloc(sizeof *buffers);
  CHECK(buffers);
  graft_options options = GRAFT_OPTIONS_INIT;
  options.threads = number + 1;
  for (int round = 0; round < ROUNDS; ++round) {
    blur *first = NULL;
    digits *second = NULL;
    CHECK(blur_create(&options, &first) == GRAFT_OK);
    CHECK(digits_create(NULL, &second) == GRAFT_OK);
    for (int call = 0; call < 4; ++call) {
      check_blur(first, buffers, number + round + call);
      check_digit(second, (number + round + call) % 10);
    }
    blur_destroy(first);
    digits_destroy(second);
  }
  free(buffers);
  return NULL;
}

int main(int argc, char **argv) {
  CHECK(argc == 2);
  load_samples(argv[1]);
  pthread_t threads[THREADS];
  int numbers[THREADS];
  for (int i = 0; i < THREADS; ++i) {
    numbers[i] = i;
    CHECK(pthread_create(&threads[i], NULL, serve, &numbers[i]) == 0);
  }
  for (int i = 0; i < THREADS; ++i)
    pthread_join(threads[i], NULL);
  return 0;
}
