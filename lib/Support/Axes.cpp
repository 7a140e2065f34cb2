//===- Axes.cpp - Lists of axes and permutations --------------------------===//

#include "graft/Support/Axes.h"

#include "llvm/ADT/Sequence.h"

using namespace graft;

Ints graft::axisRange(int64_t first, int64_t last) {
  return llvm::to_vector<4>(llvm::seq(first, std::max(first, last)));
}

Ints graft::otherAxes(ArrayRef<int64_t> axes, int64_t rank) {
  Ints others = axisRange(0, rank);
  llvm::erase_if(others,
                 [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  return others;
}

Ints graft::pick(ArrayRef<int64_t> values, ArrayRef<int64_t> positions) {
  Ints picked;
  for (int64_t position : positions)
    picked.push_back(values[position]);
  return picked;
}

Ints graft::inverse(ArrayRef<int64_t> permutation) {
  Ints result(permutation.size());
  for (auto [position, axis] : llvm::enumerate(permutation))
    result[axis] = static_cast<int64_t>(position);
  return result;
}

Ints graft::moveAxis(int64_t rank, int64_t from, int64_t to) {
  Ints permutation = otherAxes(from, rank);
  permutation.insert(permutation.begin() + to, from);
  return permutation;
}

std::string graft::spell(ArrayRef<int64_t> values) {
  return formatv("[{0}]", llvm::iterator_range(values));
}
