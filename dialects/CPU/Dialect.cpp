//===- Dialect.cpp - The cpu dialect --------------------------------------===//

#include "CPU/Ops.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

#include "CPU/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "CPU/Ops.cpp.inc"

void CPUDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "CPU/Ops.cpp.inc"
      >();
}

static LogicalResult checkPacked(Operation *op, ArrayRef<int64_t> packed,
                                 int64_t batch, int64_t depth,
                                 int64_t columns) {
  if (packed.size() == 4 && packed[3] > 0 &&
      packed.drop_back() ==
          ArrayRef<int64_t>{batch, llvm::divideCeilSigned(columns, packed[3]),
                            depth})
    return success();
  return op->emitOpError(formatv(
      "must have {0} packed matrices of {1} by {2}, but got the shape {3}",
      batch, depth, columns, spell(packed)));
}

LogicalResult PackedMatMulOp::verify() {
  ArrayRef<int64_t> lhs = getLhs().getType().getShape(),
                    result = getType().getShape();
  if (lhs.size() != 3 || result.size() != 3 ||
      lhs.drop_back() != result.drop_back()) // (C1)
    return emitOpError(formatv("cannot turn the shape {0} into {1}", spell(lhs),
                               spell(result)));
  return checkPacked(*this, getRhs().getType().getShape(), lhs[0], lhs[2],
                     result[2]); // (C2)
}

LogicalResult PackedConvOp::verify() {
  ArrayRef<int64_t> input = getInput().getType().getShape(),
                    filter = getFilter().getType().getShape(),
                    result = getType().getShape();
  size_t spaceRank = getWindow().size();
  bool fits =
      llvm::all_equal({spaceRank, getStrides().size(), getDilations().size(),
                       input.size() - 2, result.size() - 2}) &&
      input.front() == result.front() && !filter.empty() &&
      filter.front() > 0 && input.back() % filter.front() == 0 &&
      result.back() % filter.front() == 0;
  for (size_t axis = 0; fits && axis < spaceRank; ++axis) {
    int64_t room =
        input[axis + 1] - 1 - (getWindow()[axis] - 1) * getDilations()[axis];
    fits = room >= 0 && getStrides()[axis] > 0 &&
           result[axis + 1] == room / getStrides()[axis] + 1;
  }
  if (!fits) // (C1)
    return emitOpError(formatv("cannot turn the shape {0} into {1}",
                               spell(input), spell(result)));
  int64_t groups = filter.front();
  return checkPacked(*this, filter, groups,
                     llvm::product_of(getWindow()) * input.back() / groups,
                     result.back() / groups); // (C2)
}

LogicalResult StridedMatMulOp::verify() {
  ArrayRef<int64_t> sizes = getSizes(), result = getType().getShape();
  size_t outerRank = size_t(getBatchRank()) + getRowRank();
  bool fits = sizes.size() == getStrides().size() && sizes.size() > outerRank;
  int64_t last = 0;
  for (auto [size, stride] : llvm::zip(sizes, getStrides())) {
    fits &= size > 0 && stride >= 0;
    last += (size - 1) * stride;
  }
  if (!fits || last >= getLhs().getType().getNumElements()) // (C1)
    return emitOpError(formatv(
        "cannot view the shape {0} with the sizes {1} and the strides {2}",
        spell(getLhs().getType().getShape()), spell(sizes),
        spell(getStrides())));
  int64_t batch = llvm::product_of(sizes.take_front(getBatchRank())),
          rows = llvm::product_of(sizes.slice(getBatchRank(), getRowRank()));
  if (result.size() != 3 || result[0] != batch || result[1] != rows) // (C2)
    return emitOpError(
        formatv("must give {0} matrices of {1} rows, but got the shape {2}",
                batch, rows, spell(result)));
  return checkPacked(*this, getRhs().getType().getShape(), batch,
                     llvm::product_of(sizes.drop_front(outerRank)), result[2]);
}
