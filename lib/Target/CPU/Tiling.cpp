//===- Tiling.cpp - Tile sizes from a description of the processor --------===//

#include "Tiling.h"

#include "llvm/Support/MathExtras.h"

#include <algorithm>

using namespace graft;
using namespace graft::cpu;
using llvm::divideCeilSigned;

int64_t VectorUnit::tileRows(int64_t vectors) const {
  // Each row also needs a general register for its address.
  constexpr int64_t addressRegisters = 6;
  // Beside the sums: one row of the panel, and two broadcast factors in flight.
  return std::clamp<int64_t>((registers - vectors - 2) / vectors, 1,
                             addressRegisters);
}

/// Half-cycles for one step of a tile, on a core that starts two multiply-adds
/// and two loads in each cycle, and takes four cycles to finish a multiply-add.
static int64_t stepCost(int64_t rows, int64_t vectors) {
  return vectors == 0 ? 0
                      : std::max({rows * vectors, rows + vectors, int64_t(8)});
}

int64_t VectorUnit::panelWidth(int64_t rows, int64_t columns,
                               int64_t elementBytes) const {
  int64_t rowVectors = divideCeilSigned(columns, lanes(elementBytes));
  int64_t best = 1, bestCost = INT64_MAX;
  for (int64_t vectors = 1; vectors <= std::min(rowVectors, registers / 2);
       vectors *= 2) {
    int64_t tiles = divideCeilSigned(rows, tileRows(vectors)),
            height = divideCeilSigned(rows, tiles);
    auto panelCost = [&](int64_t width) {
      int64_t shortTiles = tiles * height - rows;
      return (tiles - shortTiles) * stepCost(height, width) +
             shortTiles * stepCost(height - 1, width);
    };
    int64_t cost = rowVectors / vectors * panelCost(vectors) +
                   panelCost(rowVectors % vectors);
    // On a tie, the tile with more sums in flight has more slack.
    if (cost < bestCost ||
        (cost == bestCost && tileRows(vectors) == tileRows(best))) {
      best = vectors;
      bestCost = cost;
    }
  }
  return best * lanes(elementBytes);
}
