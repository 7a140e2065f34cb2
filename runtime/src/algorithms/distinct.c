//===- distinct.c - Distinct keys, in order of appearance -----------------===//

#include "graft/algorithms.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static const uint64_t sign_bit = (uint64_t)1 << 63,
                      infinity_bits = (uint64_t)0x7ff << 52;

/// The key's bits, the same for both zeros.
static uint64_t key_at(const char *keys, int64_t position, bool is_float) {
  uint64_t bits = 0;
  memcpy(&bits, keys + position * sizeof bits, sizeof bits);
  return is_float && bits == sign_bit ? 0 : bits;
}

static uint64_t hash(uint64_t bits) {
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
  return bits ^ bits >> 29;
}

void graft_abi1_distinct(void *const *buffers) {
  const char *keys = buffers[0];
  int64_t size = *(const int64_t *)buffers[1], count = 0;
  bool is_float = *(const uint8_t *)buffers[2] != 0;
  int64_t *firsts = buffers[3], *numbers = buffers[4];

  // Open addressing, at most half full. Each entry is a distinct key's number.
  int64_t *table = buffers[6], capacity = 2 * size;
  for (int64_t slot = 0; slot < capacity; ++slot)
    table[slot] = -1;
  for (int64_t i = 0; i < size; ++i) {
    uint64_t key = key_at(keys, i, is_float);
    int64_t absent = -1, *entry = &absent;
    if (!is_float || (key & ~sign_bit) <= infinity_bits) {
      entry = table + hash(key) % (uint64_t)capacity;
      while (*entry >= 0 && key_at(keys, firsts[*entry], is_float) != key)
        entry = entry + 1 == table + capacity ? table : entry + 1;
    }
    if (*entry < 0) {
      firsts[count] = i;
      *entry = count++;
    }
    numbers[i] = *entry;
  }
  *(int64_t *)buffers[5] = count;
}
