//===- Tiling.h - Tile sizes from a description of the processor ----------===//

#ifndef GRAFT_LIB_TARGET_CPU_TILING_H
#define GRAFT_LIB_TARGET_CPU_TILING_H

#include <cstdint>

namespace graft::cpu {

/// Roughly the operations on elements that make a task worth handing to another
/// thread: some ten microseconds.
inline constexpr int64_t operationsPerTask = 1 << 16;

/// Data that is read again should fit in this much: half of the smallest
/// second-level cache in common use.
inline constexpr int64_t reusedBytes = 256 << 10;

/// One core's part of a last-level cache.
inline constexpr int64_t sharedCacheBytes = 4 << 20;

inline constexpr int64_t cacheLineBytes = 64;

struct VectorUnit {
  int64_t bytes;
  int64_t registers;
  int64_t datapathBytes;

  int64_t lanes(int64_t elementBytes) const { return bytes / elementBytes; }

  /// The most rows that a product's tile can have if each is `vectors` wide.
  int64_t tileRows(int64_t vectors) const;

  /// How many steps of a tile's depth one pass through its loop takes. With
  /// more on NEON, LLVM loads the factors early, in pairs, and spills sums.
  int64_t tileSteps() const { return bytes == 16 ? 2 : 4; }

  /// The width, in elements, of the panels that multiply a matrix of this size
  /// fastest.
  int64_t panelWidth(int64_t rows, int64_t columns, int64_t elementBytes) const;
};

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_TILING_H
