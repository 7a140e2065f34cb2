//===- Axes.h - Lists of axes and permutations ----------------------------===//

#ifndef GRAFT_SUPPORT_AXES_H
#define GRAFT_SUPPORT_AXES_H

#include "graft/Support/LLVM.h"

#include <string>

namespace graft {

/// Axis numbers, or one integer for each axis.
using Ints = SmallVector<int64_t, 4>;

/// The axes `first`, `first + 1`, ..., `last - 1`.
Ints axisRange(int64_t first, int64_t last);

/// The axes below `rank` that `axes` does not hold, in order.
Ints otherAxes(ArrayRef<int64_t> axes, int64_t rank);

/// The entries of `values` at `positions`, in that order.
Ints pick(ArrayRef<int64_t> values, ArrayRef<int64_t> positions);

/// The permutation that undoes `permutation`.
Ints inverse(ArrayRef<int64_t> permutation);

/// The permutation of `rank` axes that moves axis `from` to position `to` and
/// keeps the others in order.
Ints moveAxis(int64_t rank, int64_t from, int64_t to);

/// Spells integers as a message should: `[1, 2]`.
std::string spell(ArrayRef<int64_t> values);

} // namespace graft

#endif // GRAFT_SUPPORT_AXES_H
