//===- suppress.c - Non-maximum suppression -------------------------------===//

#include "graft/algorithms.h"

#include <stdbool.h>
#include <stdint.h>

/// The length that two boxes share along the axis 0 or 1.
static double shared_length(const double *lhs, const double *rhs, int axis) {
  double low = lhs[axis] > rhs[axis] ? lhs[axis] : rhs[axis],
         high = lhs[axis + 2] < rhs[axis + 2] ? lhs[axis + 2] : rhs[axis + 2];
  return high > low ? high - low : 0;
}

static double shared_area(const double *lhs, const double *rhs) {
  return shared_length(lhs, rhs, 0) * shared_length(lhs, rhs, 1);
}

static bool overlaps(const double *lhs, const double *rhs, double limit) {
  double shared = shared_area(lhs, rhs);
  if (shared == 0)
    return limit < 0;
  return shared / (shared_area(lhs, lhs) + shared_area(rhs, rhs) - shared) >
         limit;
}

void graft_abi1_suppress(void *const *buffers) {
  const int64_t *counts = buffers[2], *sizes = buffers[3];
  int64_t rows = sizes[0], size = sizes[1], most = sizes[2];
  double limit = *(const double *)buffers[4];
  int64_t enough = *(const int64_t *)buffers[5];
  enough = enough < most ? enough : most;
  for (int64_t row = 0; row < rows; ++row) {
    const double *corners = (const double *)buffers[0] + row * size * 4;
    const int64_t *classes = (const int64_t *)buffers[1] + row * size;
    int64_t *kept = (int64_t *)buffers[6] + row * most, count = 0;
    for (int64_t box = 0; box < counts[row] && box < size && count < enough;
         ++box) {
      int64_t i = 0;
      while (i < count &&
             !(classes[kept[i]] == classes[box] &&
               overlaps(corners + 4 * kept[i], corners + 4 * box, limit)))
        ++i;
      if (i == count)
        kept[count++] = box;
    }
    while (count < most)
      kept[count++] = -1;
  }
}
