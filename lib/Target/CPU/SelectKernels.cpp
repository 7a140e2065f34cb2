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

#include "Winograd.h"
#include "graft/Transforms/ConstantAnalysis.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft::cpu {
#define GEN_PASS_DEF_SELECTKERNELS
#include "graft/Target/CPU/Passes.h.inc"
} // namespace graft::cpu

using namespace graft;
using namespace graft::cpu;

namespace {
class Selector {
public:
  Selector(const SelectKernelsOptions &options,
           const ConstantAnalysis &constants)
      : options(options), unit{options.vectorBytes, options.vectorRegisters,
                               options.datapathBytes},
        constants(constants) {}

  /// Each gives the result in any shape and in the type of its sums, or nothing
  /// to keep the primitive.
  std::optional<Tensor> select(prim::MatMulOp op) const;
  std::optional<Tensor> select(prim::ConvOp op) const;
  std::optional<Tensor> select(prim::ConvFilterGradOp op) const;
  static std::optional<Tensor> select(prim::ReduceOp op);

private:
  /// Whether the transpose of `op` takes less copying to compute than `op`
  /// itself.
  bool prefersTranspose(prim::MatMulOp op) const;

  SelectKernelsOptions options;
  VectorUnit unit;
  const ConstantAnalysis &constants;
};
} // namespace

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
  return flips ? swapLastAxes(multiply(rhs, lhs, unit))
               : multiply(lhs, rhs, unit);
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
  Convolution conv(op, op.getFilter(), op);
  Tensor filter = widen(TensorScope::wrap(op.getFilter()));
  bool isConstant = constants.isConstant(op.getFilter());
  if (!options.strict && (options.growWeights || !isConstant))
    if (std::optional<Tensor> result =
            convolveByWinograd(conv, filter, isConstant, unit))
      return result;

  Dim pixels = conv.output.dropBack().numElements(),
      depth = filter.shape().dropBack().numElements();
  Tensor matrices =
      swapAxes(reshape(filter, {depth, conv.groups, conv.features()}), 0, 1);
  if (conv.groups == 1 && llvm::product_of(conv.window.sizes) == 1 &&
      llvm::product_of(conv.window.strides) == 1)
    return multiply(reshape(conv.paddedInput(), {1, pixels, depth}), matrices,
                    unit);

  // The kernel tests each tap for padding, which only a long run of channels
  // hides; and it keeps such a run of zeros on the stack.
  constexpr int64_t shortestRun = 32, longestRun = 2048;
  if (conv.channels() < shortestRun || conv.channels() > longestRun) {
    conv.input = conv.paddedInput();
    conv.window.low = conv.window.high = Shape(conv.dilations.size(), 0);
  }
  return create<PackedConvOp>(
      {filter.element(), conv.output}, TensorScope::unwrap(conv.input),
      TensorScope::unwrap(pack(matrices, pixels, unit)), conv.window.sizes,
      conv.window.strides, conv.dilations, conv.window.low, conv.window.high);
}

// The rows are the filter's taps and channels, and the depth is all pixels.
// That is far more than a cache holds, so it is cut into chunks, whose products
// are added up afterwards.
std::optional<Tensor> Selector::select(prim::ConvFilterGradOp op) const {
  auto groups = static_cast<int64_t>(op.getGroups());
  if (!suitsPackedKernel(op, op.getCotangent()) || !prim::shapeOf(op).isFixed())
    return std::nullopt;
  Convolution conv(op, op, op.getCotangent());
  Tensor input = conv.input,
         cotangent = widen(TensorScope::wrap(op.getCotangent()));
  if (!options.strict)
    if (std::optional<Tensor> result =
            filterGradientByWinograd(conv, cotangent, unit))
      return result;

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
                       channels * taps, unit);

  // With its channels first, each row reads runs of neighbours.
  input = moveAxis(conv.paddedInput(), -1, 0);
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
    Selector selector(
        {vectorBytes, vectorRegisters, datapathBytes, strict, growWeights},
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
