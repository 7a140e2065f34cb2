//===- rank.c - The first keys in sorted order ----------------------------===//
//
// A heap holds the best `k` so far, with the worst of them on top. That takes
// n log k steps and no other memory.
//
//===----------------------------------------------------------------------===//

#include "graft/algorithms.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  /// One row's keys, of which only one kind is not null.
  const double *floats;
  const int64_t *integers;
  bool descending;
} keys;

static inline bool comes_after(keys row, int64_t lhs, int64_t rhs) {
  if (row.floats) {
    double left = row.floats[lhs], right = row.floats[rhs];
    if (left < right || left > right)
      return (left < right) == row.descending;
    if (!isnan(left) != !isnan(right))
      return isnan(left);
  } else if (row.integers[lhs] != row.integers[rhs]) {
    return (row.integers[lhs] < row.integers[rhs]) == row.descending;
  }
  return lhs > rhs;
}

/// Puts `item` at `hole` or below it.
static void sink(keys row, int64_t *heap, int64_t size, int64_t hole,
                 int64_t item) {
  for (int64_t child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
    child += child + 1 < size && comes_after(row, heap[child + 1], heap[child]);
    if (!comes_after(row, heap[child], item))
      break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = item;
}

static void rank_row(keys row, int64_t size, int64_t *heap, int64_t wanted) {
  for (int64_t i = wanted - 1; i >= 0; --i)
    sink(row, heap, wanted, i, i);
  for (int64_t i = wanted; i < size; ++i)
    if (comes_after(row, heap[0], i))
      sink(row, heap, wanted, 0, i);
  for (int64_t last = wanted - 1; last > 0; --last) {
    int64_t item = heap[last];
    heap[last] = heap[0];
    sink(row, heap, last, 0, item);
  }
}

void graft_abi1_rank(void *const *buffers) {
  const int64_t *sizes = buffers[1];
  int64_t rows = sizes[0], size = sizes[1], wanted = sizes[2];
  bool is_float = *(const uint8_t *)buffers[2] != 0;
  for (int64_t row = 0; row < rows && wanted > 0; ++row) {
    keys each = {.descending = *(const uint8_t *)buffers[3] != 0};
    if (is_float)
      each.floats = (const double *)buffers[0] + row * size;
    else
      each.integers = (const int64_t *)buffers[0] + row * size;
    rank_row(each, size, (int64_t *)buffers[4] + row * wanted, wanted);
  }
}
