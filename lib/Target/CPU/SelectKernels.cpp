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
#include "graft/Transforms/ConstantAnalysis.h"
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
  Selector(VectorUnit unit, const ConstantAnalysis &constants)
      : unit(unit), constants(constants) {}

  /// Each gives the result in any shape and in the type of its sums, or nothing
  /// to keep the primitive.
  std::optional<Tensor> select(prim::MatMulOp op) const;
  std::optional<Tensor> select(prim::ConvOp op) const;
  std::optional<Tensor> select(prim::ConvFilterGradOp op) const;
  static std::optional<Tensor> select(prim::ReduceOp op);

private:
  /// Packs `[batch, depth, columns]` for multiplication by `rows` rows.
  Tensor pack(Tensor matrices, Dim rows) const;
  /// `[batch, rows, depth]` times `[batch, depth, columns]`.
  Tensor multiply(Tensor lhs, Tensor rhs) const;

  /// Whether the transpose of `op` takes less copying to compute than `op`
  /// itself.
  bool prefersTranspose(prim::MatMulOp op) const;

  VectorUnit unit;
  const ConstantAnalysis &constants;
};
} // namespace

Tensor Selector::pack(Tensor matrices, Dim rows) const {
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

Tensor Selector::multiply(Tensor lhs, Tensor rhs) const {
  return create<PackedMatMulOp>(
      {lhs.element(), {lhs.dim(0), lhs.dim(1), rhs.dim(2)}},
      TensorScope::unwrap(lhs), TensorScope::unwrap(pack(rhs, lhs.dim(1))));
}

bool Selector::prefersTranspose(prim::MatMulOp op) const {
  // A transposing copy moves one element at a time, and a plain one a vector.
  constexpr int64_t transposing = 4, plain = 1;
  auto costOf = [&](mlir::Value matrix, bool isPacked,
                    bool isFlipped) -> int64_t {
    auto transpose = matrix.getDefiningOp<prim::TransposeOp>();
    bool isTransposed = transpose && transpose.getPermutation().back() !=
                                         op.getType().getRank() - 1;
    // Copies of what does not change are folded, or hoisted out of their loop.
    if (constants.isConstant(matrix) ||
        (mlir::isa<mlir::LoopLikeOpInterface>(op->getParentOp()) &&
         (transpose ? transpose.getInput() : matrix).getParentBlock() !=
             op->getBlock()))
      return 0;
    return prim::shapeOf(matrix).numElements().estimate() *
           (isTransposed != isFlipped ? transposing : plain * isPacked);
  };
  return costOf(op.getRhs(), /*isPacked=*/false, /*isFlipped=*/true) +
                 costOf(op.getLhs(), /*isPacked=*/true, /*isFlipped=*/true) +
                 prim::shapeOf(op).numElements().estimate() * transposing <
             costOf(op.getLhs(), /*isPacked=*/false, /*isFlipped=*/false) +
                 costOf(op.getRhs(), /*isPacked=*/true, /*isFlipped=*/false) &&
         prim::shapeOf(op).dropBack().back().estimate() >=
             unit.lanes(sizeof(float));
}

std::optional<Tensor> Selector::select(prim::MatMulOp op) const {
  bool flips = prefersTranspose(op);
  auto asBatch = [&](mlir::Value operand) {
    Tensor matrices = widen(flips ? swapLastAxes(TensorScope::wrap(operand))
                                  : TensorScope::wrap(operand));
    return reshape(
        matrices, {matrices.shape().slice(0, matrices.rank() - 2).numElements(),
                   matrices.dim(-2), matrices.dim(-1)});
  };
  Tensor lhs = asBatch(op.getLhs()), rhs = asBatch(op.getRhs());
  return flips ? swapLastAxes(multiply(rhs, lhs)) : multiply(lhs, rhs);
}

/// For a convolution whose result has the shape of `output`, or its filter's
/// gradient.
template <typename Op>
static bool suitsPackedKernel(Op op, mlir::Value output) {
  auto groups = static_cast<int64_t>(op.getGroups());
  // With one channel in and out of each group, the general lowering fills its
  // vectors across groups.
  if (groups > 1 && prim::shapeOf(output).back() == groups)
    return false;
  Shape input = prim::shapeOf(op.getInput()), padded = input;
  for (auto [size, low, high] :
       llvm::zip(llvm::drop_begin(padded), op.getLow(), op.getHigh()))
    size = low + size + high;
  // The kernel reads a padded copy, which must not dwarf the tensors
  // themselves.
  return !provablyLess(
      16 * (input.numElements() + prim::shapeOf(output).numElements()) +
          (1 << 16),
      padded.numElements());
}

std::optional<Tensor> Selector::select(prim::ConvOp op) const {
  if (!suitsPackedKernel(op, op) || !prim::shapeOf(op.getFilter()).isFixed())
    return std::nullopt;
  auto groups = static_cast<int64_t>(op.getGroups());
  Shape output = prim::shapeOf(op), filterShape = prim::shapeOf(op.getFilter());
  Tensor input = pad(widen(TensorScope::wrap(op.getInput())),
                     Shape{0} | Shape(op.getLow()) | Shape{0},
                     Shape{0} | Shape(op.getHigh()) | Shape{0});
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

/// The sizes of the largest run of at most `room` neighbouring elements that
/// tiles `shape` exactly.
static Shape largestBlock(const Shape &shape, int64_t room) {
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

// The rows are the filter's taps and channels, and the depth is all pixels.
// That is far more than a cache holds, so it is cut into chunks, whose products
// are added up afterwards.
std::optional<Tensor> Selector::select(prim::ConvFilterGradOp op) const {
  auto groups = static_cast<int64_t>(op.getGroups());
  if (!suitsPackedKernel(op, op.getCotangent()) || !prim::shapeOf(op).isFixed())
    return std::nullopt;
  Tensor input = widen(TensorScope::wrap(op.getInput())),
         cotangent = widen(TensorScope::wrap(op.getCotangent()));
  int64_t rank = input.rank();
  ArrayRef<int64_t> filter = op.getType().getShape(),
                    window = filter.drop_back(2);
  int64_t channels = filter[rank - 2], features = filter.back() / groups;

  // With named sizes a chunk may turn out small, and a large filter for each
  // would cost more than it saves.
  Shape pixels = cotangent.shape().dropBack();
  bool isWhole =
      !pixels.isFixed() &&
      llvm::product_of(filter) * traits(input.element()).bytes > reusedBytes;
  Shape chunk =
      isWhole ? pixels : largestBlock(pixels, reusedBytes / (2 * unit.bytes));
  Dim depth = chunk.numElements(),
      chunks = floorDiv(pixels.numElements(), depth);
  int64_t taps = llvm::product_of(window);
  Tensor matrices = transpose(
      reshape(cotangent, {chunks, depth, groups, features}), {0, 2, 1, 3});
  Tensor packed = pack(reshape(matrices, {chunks * groups, depth, features}),
                       channels * taps);

  // With its channels first, each row reads runs of neighbours.
  input =
      pad(transpose(input, moveAxis(rank, rank - 1, 0)),
          Shape{0, 0} | Shape(op.getLow()), Shape{0, 0} | Shape(op.getHigh()));
  Shape pitch = input.shape().strides(), pixelPitch{pitch[1]};
  for (auto [axisPitch, stride] :
       llvm::zip_equal(llvm::drop_begin(pitch, 2), op.getStrides()))
    pixelPitch.push_back(axisPitch * stride);

  Shape sizes, strides;
  auto addAxis = [&](Dim size, Dim stride) {
    sizes.push_back(size);
    strides.push_back(stride);
  };
  for (auto [size, part, stride] : llvm::zip_equal(pixels, chunk, pixelPitch))
    addAxis(floorDiv(size, part), part * stride);
  addAxis(groups, channels * pitch[0]);
  // The taps go in reverse, so that a tile's rows do not overlap. If they did,
  // LLVM would share their loads, and run out of registers.
  for (size_t axis : llvm::reverse(llvm::seq(window.size())))
    addAxis(window[axis], pitch[axis + 2] * op.getDilations()[axis]);
  addAxis(channels, pitch[0]);
  for (auto [part, stride] : llvm::zip_equal(chunk, pixelPitch))
    addAxis(part, stride);

  Tensor parts = create<StridedMatMulOp>(
      {input.element(), {chunks * groups, channels * taps, features}},
      TensorScope::unwrap(input), TensorScope::unwrap(packed), sizes, strides,
      rank, rank - 1);
  Tensor sums = chunks == 1
                    ? parts
                    : reduce(Reduction::Sum,
                             reshape(parts, {chunks, groups * taps * channels *
                                                         features}),
                             0);
  Ints order(llvm::reverse(axisRange(1, rank - 1)));
  order.append({rank - 1, 0, rank});
  return transpose(reshape(sums, Shape{groups} |
                                     Shape::of(Ints(llvm::reverse(window))) |
                                     Shape{channels, features}),
                   order);
}

// One task makes each result. So where there are few long sums, as in a bias's
// gradient, they are made in two stages, which read memory in order, use all
// threads, and round less.
std::optional<Tensor> Selector::select(prim::ReduceOp op) {
  constexpr int64_t longSum = 4096, blockSize = 1024;
  if (op.getKind() != prim::BinaryKind::Add ||
      op.getTermCount().estimate() < longSum)
    return std::nullopt;
  Tensor input = widen(TensorScope::wrap(op.getInput()));
  Shape block = largestBlock(input.shape().pick(op.getAxes()), blockSize);
  constexpr int64_t shortestBlock = 16;
  if (block.numElements().estimate() < shortestBlock)
    return std::nullopt;

  // Each reduced axis becomes two: across blocks, and within one.
  Shape split = input.shape();
  Ints outer, inner;
  for (auto [earlier, axis, part] : llvm::enumerate(op.getAxes(), block)) {
    outer.push_back(axis + earlier);
    inner.push_back(axis + earlier + 1);
    split[outer.back()] = floorDiv(split[outer.back()], part);
    split.insert(split.begin() + inner.back(), part);
  }
  return reduce(Reduction::Sum,
                reduce(Reduction::Sum, reshape(input, split), inner), outer);
}

/// Whether `op` works on floats, none empty, and none so large
/// that widening and padding could overflow.
static bool isTunable(mlir::Operation *op) {
  auto isPlain = [](mlir::Value value) {
    auto [element, shape] = prim::specOf(value);
    return isFloat(element) && shape.numElements() != 0 &&
           !provablyAtMost(TensorSpec::maxBytes >> 10, shape.numElements());
  };
  return llvm::all_of(op->getOperands(), isPlain) && isPlain(op->getResult(0));
}

namespace {
struct SelectKernels : cpu::impl::SelectKernelsBase<SelectKernels> {
  using Base::Base;

  void runOnOperation() override {
    Selector selector({vectorBytes, vectorRegisters},
                      getAnalysis<ConstantAnalysis>());
    // Nothing is erased until the end, which keeps the analysis free of stale
    // values.
    SmallVector<mlir::Operation *> replaced;
    getOperation().walk([&](mlir::Operation *op) {
      llvm::TypeSwitch<mlir::Operation *>(op)
          .Case<prim::MatMulOp, prim::ConvOp, prim::ConvFilterGradOp,
                prim::ReduceOp>([&](auto product) {
            mlir::OpBuilder builder(op);
            TensorScope scope(builder, op->getLoc());
            std::optional<Tensor> tuned =
                isTunable(op) ? selector.select(product) : std::nullopt;
            if (!tuned)
              return;
            auto [element, shape] = prim::specOf(product.getType());
            product.replaceAllUsesWith(TensorScope::unwrap(
                graft::cast(reshape(*tuned, shape), element)));
            replaced.push_back(op);
          });
    });
    for (mlir::Operation *op : replaced)
      op->erase();
  }
};
} // namespace
