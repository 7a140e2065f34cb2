//===- match.c - Greedy bipartite matching --------------------------------===//

#include "graft/algorithms.h"

#include <stdint.h>

void graft_abi1_match(void *const *buffers) {
  const int64_t *counts = buffers[1], *sizes = buffers[2];
  int64_t batch = sizes[0], height = sizes[1], width = sizes[2];
  for (int64_t matrix = 0; matrix < batch; ++matrix) {
    const int64_t *pairs =
        (const int64_t *)buffers[0] + matrix * height * width;
    int64_t *columns = (int64_t *)buffers[3] + matrix * height,
            *rows = (int64_t *)buffers[4] + matrix * width, left = sizes[3];
    for (int64_t row = 0; row < height; ++row)
      columns[row] = -1;
    for (int64_t column = 0; column < width; ++column)
      rows[column] = -1;
    for (int64_t i = 0; i < counts[matrix] && left > 0; ++i) {
      int64_t row = pairs[i] / width, column = pairs[i] % width;
      if (columns[row] < 0 && rows[column] < 0) {
        columns[row] = column;
        rows[column] = row;
        --left;
      }
    }
  }
}
