//===- sort.c - All keys in sorted order ----------------------------------===//
//
// A merge sort from the bottom up. Keys become unsigned integers in the order
// wanted, so that a step is one comparison and no branch.
//
//===----------------------------------------------------------------------===//

#include "graft/algorithms.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  uint64_t key;
  int64_t position;
} item;

static uint64_t ordered_key(const char *element, bool is_float,
                            bool descending) {
  const uint64_t sign = UINT64_C(1) << 63;
  uint64_t bits;
  double real;
  memcpy(&bits, element, sizeof bits);
  memcpy(&real, element, sizeof real);
  if (is_float && isnan(real))
    return UINT64_MAX;
  // From sign and magnitude to two's complement, where the two zeros are one.
  if (is_float && bits & sign)
    bits = sign - bits;
  return descending ? ~(bits ^ sign) : bits ^ sign;
}

static void merge(const item *left, const item *middle, const item *end,
                  item *to) {
  const item *right = middle;
  while (left < middle && right < end) {
    bool takes_right = right->key < left->key;
    *to++ = *(takes_right ? right : left);
    right += takes_right;
    left += !takes_right;
  }
  while (left < middle)
    *to++ = *left++;
  while (right < end)
    *to++ = *right++;
}

/// Gives whichever of the two arrays holds the result.
static const item *sort_items(item *from, item *to, int64_t size) {
  for (int64_t width = 1; width < size; width *= 2) {
    for (int64_t start = 0; start < size; start += 2 * width) {
      int64_t middle = start + width < size ? start + width : size,
              end = middle + width < size ? middle + width : size;
      merge(from + start, from + middle, from + end, to + start);
    }
    item *merged = to;
    to = from;
    from = merged;
  }
  return from;
}

void graft_abi1_sort(void *const *buffers) {
  const char *element = buffers[0];
  const int64_t *sizes = buffers[1];
  int64_t rows = sizes[0], size = sizes[1], wanted = sizes[2],
          *order = buffers[4];
  bool is_float = *(const uint8_t *)buffers[2] != 0,
       descending = *(const uint8_t *)buffers[3] != 0;
  item *items = buffers[5];
  for (int64_t row = 0; row < rows && wanted > 0; ++row) {
    for (int64_t i = 0; i < size; ++i, element += sizeof(int64_t))
      items[i] = (item){ordered_key(element, is_float, descending), i};
    const item *sorted = sort_items(items, items + size, size);
    for (int64_t i = 0; i < wanted; ++i)
      *order++ = sorted[i].position;
  }
}
