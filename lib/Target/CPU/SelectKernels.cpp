//===- SelectKernels.cpp - Rewrite products for the tuned kernels ---------===//
//
//   %y = prim.matmul %x, %w    =>    %p = <pad, reshape and transpose %w>
//                                    %y = cpu.packed_matmul %x, %p
//
// What stays a primitive, such as a depthwise convolution, gets the general
// lowering in vectors.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/CPU/Passes.h"

#include "CPU/Ops.h"
#include "Tiling.h"
#include "graft/Operators/Functions.h"
#include "graft/Operators/TensorScope.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft::cpu {
#define GEN_PASS_DEF_SELECTKERNELS
#include "graft/Target/CPU/Passes.h.inc"
} // namespace graft::cpu

using namespace graft;
using namespace graft::cpu;

template <typename Op, typename... Args>
static Tensor create(const TensorSpec &result, const Args &...args) {
  TensorScope &scope = TensorScope::current();
  return TensorScope::wrap(
      Op::create(scope.builder, scope.loc,
                 prim::getTensorType(scope.builder.getContext(), result),
                 args...)
          .getResult());
}

namespace {
class Selector {
public:
  explicit Selector(VectorUnit unit) : unit(unit) {}

  /// Each gives the result in any shape and in the type of its sums, or nothing
  /// to keep the primitive.
  std::optional<Tensor> select(prim::MatMulOp op) const;
  std::optional<Tensor> select(prim::ConvOp op) const;

private:
  /// Packs `[batch, depth, columns]` for multiplication by `rows` rows.
  Tensor pack(Tensor matrices, Dim rows) const;
  /// `[batch, rows, depth]` times `[batch, depth, columns]`.
  Tensor multiply(Tensor lhs, Tensor rhs) const;

  VectorUnit unit;
};
} // namespace

Tensor Selector::pack(Tensor matrices, Dim rows) const {
  Dim columns = matrices.dim(2);
  int64_t width = unit.panelWidth(rows.value(), columns.value(),
                                  traits(matrices.element()).bytes);
  Dim panels = ceilDiv(columns, width);
  Tensor padded = pad(matrices, {0, 0, 0}, {0, 0, panels * width - columns});
  return transpose(
      reshape(padded, {matrices.dim(0), matrices.dim(1), panels, width}),
      {0, 2, 1, 3});
}

Tensor Selector::multiply(Tensor lhs, Tensor rhs) const {
  return create<PackedMatMulOp>(
      {lhs.element(), {lhs.dim(0), lhs.dim(1), rhs.dim(2)}},
      TensorScope::unwrap(lhs), TensorScope::unwrap(pack(rhs, lhs.dim(1))));
}

std::optional<Tensor> Selector::select(prim::MatMulOp op) const {
  auto asBatch = [](mlir::Value operand) {
    Tensor matrices = widen(TensorScope::wrap(operand));
    return reshape(
        matrices, {matrices.shape().slice(0, matrices.rank() - 2).numElements(),
                   matrices.dim(-2), matrices.dim(-1)});
  };
  Tensor lhs = asBatch(op.getLhs());
  return multiply(lhs, asBatch(op.getRhs()));
}

std::optional<Tensor> Selector::select(prim::ConvOp op) const {
  auto groups = static_cast<int64_t>(op.getGroups());
  Shape output = prim::shapeOf(op), filterShape = prim::shapeOf(op.getFilter());
  // With one channel in and out of each group, the general lowering fills its
  // vectors across groups.
  if (groups > 1 && output.back() == groups)
    return std::nullopt;

  Shape low = Shape{0} | Shape(op.getLow()) | Shape{0},
        high = Shape{0} | Shape(op.getHigh()) | Shape{0};
  Shape padded = prim::shapeOf(op.getInput());
  for (auto [size, before, after] : llvm::zip_equal(padded, low, high))
    size = before + size + after;
  // The kernel reads a padded copy, which must not dwarf the tensors
  // themselves.
  if (provablyLess(16 * (prim::shapeOf(op.getInput()).numElements() +
                         output.numElements()) +
                       (1 << 16),
                   padded.numElements()))
    return std::nullopt;

  Tensor input = pad(widen(TensorScope::wrap(op.getInput())), low, high);
  Dim pixels = output.slice(0, output.rank() - 1).numElements(),
      depth = filterShape.slice(0, filterShape.rank() - 1).numElements();
  Tensor filter = reshape(widen(TensorScope::wrap(op.getFilter())),
                          {depth, groups, floorDiv(output.back(), groups)});
  Tensor matrices = transpose(filter, {1, 0, 2});

  Ints window = filterShape.slice(0, filterShape.rank() - 2).values();
  auto isOne = [](int64_t value) { return value == 1; };
  if (groups == 1 && llvm::all_of(window, isOne) &&
      llvm::all_of(op.getStrides(), isOne))
    return multiply(reshape(input, {1, pixels, depth}), matrices);
  return create<PackedConvOp>({input.element(), output},
                              TensorScope::unwrap(input),
                              TensorScope::unwrap(pack(matrices, pixels)),
                              window, op.getStrides(), op.getDilations());
}

/// Whether `op` works on floats of fixed shapes, none empty, and none so large
/// that widening and padding could overflow.
static bool isTunable(mlir::Operation *op) {
  auto isPlain = [](mlir::Value value) {
    auto [element, shape] = prim::specOf(value);
    return isFloat(element) && shape.isFixed() && shape.numElements() != 0 &&
           shape.numElements().value() < TensorSpec::maxBytes >> 10;
  };
  return llvm::all_of(op->getOperands(), isPlain) && isPlain(op->getResult(0));
}

namespace {
struct SelectKernels : cpu::impl::SelectKernelsBase<SelectKernels> {
  using Base::Base;

  void runOnOperation() override {
    Selector selector({vectorBytes, vectorRegisters});
    getOperation().walk([&](mlir::Operation *op) {
      llvm::TypeSwitch<mlir::Operation *>(op)
          .Case<prim::MatMulOp, prim::ConvOp>([&](auto product) {
            mlir::OpBuilder builder(op);
            TensorScope scope(builder, op->getLoc());
            std::optional<Tensor> tuned =
                isTunable(op) ? selector.select(product) : std::nullopt;
            if (!tuned)
              return;
            auto [element, shape] = prim::specOf(product.getType());
            product.replaceAllUsesWith(TensorScope::unwrap(
                graft::cast(reshape(*tuned, shape), element)));
            op->erase();
          });
    });
  }
};
} // namespace
