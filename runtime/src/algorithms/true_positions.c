//===- true_positions.c - Where a mask is true ----------------------------===//

#include "graft/algorithms.h"

#include <stdint.h>

void graft_abi1_true_positions(void *const *buffers) {
  const uint8_t *mask = buffers[0];
  int64_t size = *(const int64_t *)buffers[1], *positions = buffers[2],
          count = 0;
  // Without a branch, which a random mask would mislead.
  for (int64_t i = 0; i < size; ++i) {
    positions[count] = i;
    count += mask[i] != 0;
  }
  *(int64_t *)buffers[3] = count;
}
