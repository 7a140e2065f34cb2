//===- Packing.cpp - Products of the cpu dialect, on the Tensor facade ----===//

#include "Packing.h"

using namespace graft;
using namespace graft::cpu;

Tensor Convolution::paddedInput() const {
  return pad(input, Shape{0} | window.low | Shape{0},
             Shape{0} | window.high | Shape{0});
}

Tensor cpu::pack(Tensor matrices, Dim rows, const VectorUnit &unit) {
  Dim columns = matrices.dim(2);
  // Speed matters most when a named size is large.
  auto assumed = [](Dim size) { return size.isFixed() ? size.value() : 1536; };
  int64_t width = unit.panelWidth(assumed(rows), assumed(columns),
                                  traits(matrices.element()).bytes);
  Dim panels = ceilDiv(columns, width);
  Tensor padded = pad(matrices, {0, 0, 0}, {0, 0, panels * width - columns});
  return transpose(
      reshape(padded, {matrices.dim(0), matrices.dim(1), panels, width}),
      {0, 2, 1, 3});
}

Tensor cpu::multiply(Tensor lhs, Tensor rhs, const VectorUnit &unit) {
  return create<PackedMatMulOp>(
      {lhs.element(), {lhs.dim(0), lhs.dim(1), rhs.dim(2)}},
      TensorScope::unwrap(lhs),
      TensorScope::unwrap(pack(rhs, lhs.dim(1), unit)));
}

Shape cpu::largestBlock(const Shape &shape, int64_t room) {
  Shape block(shape.size(), 1);
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    int64_t size = shape[axis].estimate(), part = std::min(room, size);
    while (size % part != 0)
      --part;
    // A named axis has no known divisors, and the first is the likeliest to be
    // long.
    if (!shape[axis].isFixed() && (axis == 0 || part < size))
      break;
    block[axis] = shape[axis].isFixed() ? part : shape[axis];
    if (part < size)
      break;
    room /= size;
  }
  return block;
}
