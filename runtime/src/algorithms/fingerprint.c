//===- fingerprint.c - The hash that text models are trained with ---------===//
//
// Each range of sizes has its own formula. Models store these hashes, so every
// constant and rotation is part of their format.
//
//===----------------------------------------------------------------------===//

#include "fingerprint.h"

#include <string.h>

static const uint64_t prime0 = 0xc3a5c85c97cb3127, prime1 = 0xb492b66fbe98f273,
                      prime2 = 0x9ae16a3b2f90404f;

/// Little-endian, as all targets are.
static uint64_t load(const char *bytes, size_t size) {
  uint64_t value = 0;
  memcpy(&value, bytes, size);
  return value;
}

static uint64_t word(const char *bytes) { return load(bytes, 8); }
static uint64_t rotate(uint64_t x, int bits) {
  return x >> bits | x << (64 - bits);
}
static uint64_t fold(uint64_t x) { return x ^ x >> 47; }

static uint64_t combine(uint64_t first, uint64_t second, uint64_t factor) {
  return fold((second ^ fold((first ^ second) * factor)) * factor) * factor;
}

static uint64_t hash_up_to_16(const char *bytes, size_t size) {
  uint64_t factor = prime2 + 2 * size;
  if (size >= 8) {
    uint64_t head = word(bytes) + prime2, tail = word(bytes + size - 8);
    return combine(rotate(tail, 37) * factor + head,
                   (rotate(head, 25) + tail) * factor, factor);
  }
  if (size >= 4)
    return combine(size + (load(bytes, 4) << 3), load(bytes + size - 4, 4),
                   factor);
  if (size == 0)
    return prime2;
  uint64_t front = load(bytes, 1) + (load(bytes + size / 2, 1) << 8),
           back = size + (load(bytes + size - 1, 1) << 2);
  return fold(front * prime2 ^ back * prime0) * prime2;
}

static uint64_t hash_up_to_64(const char *bytes, size_t size) {
  const char *end = bytes + size;
  uint64_t factor = prime2 + 2 * size;
  uint64_t first = word(bytes) * (size <= 32 ? prime1 : prime2),
           second = word(bytes + 8), last = word(end - 8) * factor;
  uint64_t ends =
      rotate(first + second, 43) + rotate(last, 30) + word(end - 16) * prime2;
  uint64_t hash =
      combine(ends, first + rotate(second + prime2, 18) + last, factor);
  if (size <= 32)
    return hash;
  uint64_t third = word(bytes + 16) * factor, fourth = word(bytes + 24),
           inner = (ends + word(end - 32)) * factor;
  return combine(rotate(third + fourth, 43) + rotate(inner, 30) +
                     (hash + word(end - 24)) * factor,
                 third + rotate(fourth + first, 18) + inner, factor);
}

typedef struct {
  uint64_t low, high;
} lane;

typedef struct {
  uint64_t x, y, z;
  lane front, back;
} state;

static lane absorb_32(const char *bytes, uint64_t low, uint64_t high) {
  uint64_t begun = low + word(bytes),
           sum = begun + word(bytes + 8) + word(bytes + 16),
           last = word(bytes + 24);
  return (lane){sum + last,
                rotate(high + begun + last, 21) + rotate(sum, 44) + begun};
}

static state absorb_64(state old, const char *bytes, uint64_t factor,
                       uint64_t weight) {
  uint64_t x =
      (rotate(old.x + old.y + old.front.low + word(bytes + 8), 37) * factor) ^
      (old.back.high * weight);
  uint64_t y = rotate(old.y + old.front.high + word(bytes + 48), 42) * factor +
               old.front.low * weight + word(bytes + 40);
  uint64_t z = rotate(old.z + old.back.low, 33) * factor;
  return (state){
      z, y, x, absorb_32(bytes, old.front.high * factor, x + old.back.low),
      absorb_32(bytes + 32, z + old.back.high, y + word(bytes + 16))};
}

uint64_t graft_fingerprint(const char *bytes, size_t size) {
  if (size <= 64)
    return size <= 16 ? hash_up_to_16(bytes, size) : hash_up_to_64(bytes, size);
  const uint64_t seed = 81, y = seed * prime1 + 113;
  state now = {.x = seed * prime2 + word(bytes),
               .y = y,
               .z = fold(y * prime2 + 113) * prime2};
  for (size_t at = 0; at + 64 < size; at += 64)
    now = absorb_64(now, bytes + at, prime1, 1);

  // The last block overlaps the one before it.
  uint64_t factor = prime1 + 2 * (now.z & 0xff);
  now.back.low += (size - 1) % 64;
  now.front.low += now.back.low;
  now.back.low += now.front.low;
  now = absorb_64(now, bytes + size - 64, factor, 9);
  return combine(combine(now.front.low, now.back.low, factor) +
                     fold(now.y) * prime0 + now.z,
                 combine(now.front.high, now.back.high, factor) + now.x,
                 factor);
}
