//===- LinearMap.cpp - Multiplying by a small constant matrix -------------===//

#include "LinearMap.h"

#include <cmath>

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using prim::BinaryKind;

LinearMap::LinearMap(DenseFPElementsAttr matrix) {
  auto entries = llvm::to_vector(matrix.getValues<double>());
  int64_t width = matrix.getType().getDimSize(1);
  for (int64_t row : llvm::seq(matrix.getType().getDimSize(0)))
    rows.emplace_back(ArrayRef(entries).slice(row * width, width));

  for (int64_t column = 0; column + 1 < width; ++column) {
    if (llvm::any_of(rows, [&](const Row &row) {
          return std::abs(row[column]) != std::abs(row[column + 1]);
        }))
      continue;
    for (Row &row : rows)
      std::tie(row[column], row[column + 1]) =
          std::pair((row[column] + row[column + 1]) / 2,
                    (row[column] - row[column + 1]) / 2);
    foldedInputs.push_back(column++);
  }
}

/// `sum + factor * value`, where a null `sum` is zero.
static Value addMultiple(Arithmetic &math, Value sum, double factor,
                         Value value) {
  if (factor == 0)
    return sum;
  if (sum && std::abs(factor) == 1)
    return math.binary(factor > 0 ? BinaryKind::Add : BinaryKind::Sub, sum,
                       value);
  if (factor == 1)
    return value;
  Value constant = math.number(factor, lanesOf(value));
  return sum ? math.multiplyAdd(constant, value, sum)
             : math.binary(BinaryKind::Mul, constant, value);
}

static Value combine(Arithmetic &math, ArrayRef<double> factors,
                     ArrayRef<Value> values) {
  // To begin with a factor of one saves a multiplication.
  size_t first = llvm::find(factors, 1.0) - factors.begin();
  Value sum = first < values.size() ? values[first] : nullptr;
  for (auto [position, factor, value] : llvm::enumerate(factors, values))
    if (position != first)
      sum = addMultiple(math, sum, factor, value);
  return sum ? sum : math.number(0, lanesOf(values.front()));
}

SmallVector<Value> LinearMap::apply(Arithmetic &math,
                                    SmallVector<Value> values) const {
  for (int64_t first : foldedInputs) {
    Value sum = math.binary(BinaryKind::Add, values[first], values[first + 1]);
    values[first + 1] =
        math.binary(BinaryKind::Sub, values[first], values[first + 1]);
    values[first] = sum;
  }

  auto magnitude = [](double factor) { return std::abs(factor); };
  SmallVector<Value> results;
  while (results.size() < rows.size()) {
    const Row &row = rows[results.size()];
    if (&row == &rows.back() || row == *std::next(&row) ||
        !std::ranges::equal(row, *std::next(&row), {}, magnitude, magnitude)) {
      results.push_back(combine(math, row, values));
      continue;
    }
    // This row and the next are `even + scale * odd` and `even - scale * odd`.
    Row even, odd;
    double scale = 0;
    for (auto [own, next] : llvm::zip_equal(row, *std::next(&row))) {
      scale = scale == 0 ? (own - next) / 2 : scale;
      even.push_back((own + next) / 2);
      odd.push_back(own == next ? 0 : own / scale);
    }
    Value shared = combine(math, even, values),
          differing = combine(math, odd, values);
    for (double factor : {scale, -scale})
      results.push_back(addMultiple(math, shared, factor, differing));
  }
  return results;
}
