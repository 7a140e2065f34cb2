//===- DirectConvolution.cpp - Convolution as one product -----------------===//

#include "DirectConvolution.h"

using namespace graft;
using namespace graft::cpu;

Tensor cpu::convolveDirectly(Convolution conv, Tensor filter,
                             const VectorUnit &unit) {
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

std::optional<Tensor> cpu::convolveRuns(Convolution conv, Tensor filter,
                                        const VectorUnit &unit) {
  int64_t axis = conv.output.rank() - 2, last = axis - 1,
          features = conv.features();
  int64_t length =
      unit.datapathBytes / traits(filter.element()).bytes / features;
  if (axis == 0 || length < 2 || conv.groups > 1 || conv.dilations[last] > 1)
    return std::nullopt;
  int64_t taps = conv.window.sizes[last], stride = conv.window.strides[last],
          slack = (length - 1) * stride;
  double products = conv.typical(conv.output.numElements() *
                                 filter.shape().dropBack().numElements());
  constexpr double leastGain = 1.4;
  if (double(length * taps) < leastGain * double(taps + slack) ||
      products < operationsPerTask)
    return std::nullopt;

  SmallVector<Tensor> shifted;
  for (int64_t shift = 0; shift <= slack; shift += stride)
    shifted.push_back(cropOrPad(filter, last, shift, slack - shift));
  Shape whole = conv.output;
  Dim width = whole[axis];
  conv.output[axis] = ceilDiv(width, length);
  conv.output.back() = length * features;
  whole[axis] = conv.output[axis] * length;
  conv.window.sizes[last] += slack;
  conv.window.strides[last] *= length;
  conv.window.high[last] = conv.window.high[last] + slack;
  Tensor runs =
      convolveDirectly(conv, concat(shifted, filter.rank() - 1), unit);
  return slice(reshape(runs, whole), axis, 0, width);
}

// The rows are the filter's taps and channels, and the depth is all pixels.
// That is far more than a cache holds, so it is cut into chunks, whose products
// are added up afterwards.
Tensor cpu::filterGradientDirectly(const Convolution &conv, Tensor cotangent,
                                   const VectorUnit &unit) {
  Tensor input = conv.input;
  ArrayRef<int64_t> window = conv.window.sizes;
  int64_t rank = input.rank(), taps = llvm::product_of(window),
          groups = conv.groups, channels = conv.channels(),
          features = conv.features();

  // With named sizes a chunk may turn out small, and a large filter for each
  // would cost more than it saves.
  Shape pixels = cotangent.shape().dropBack();
  bool isWhole = !pixels.isFixed() && taps * channels * groups * features *
                                              traits(input.element()).bytes >
                                          reusedBytes;
  Shape chunk =
      isWhole ? pixels : largestBlock(pixels, reusedBytes / (2 * unit.bytes));
  Dim depth = chunk.numElements(),
      chunks = floorDiv(pixels.numElements(), depth);
  Tensor matrices = transpose(
      reshape(cotangent, {chunks, depth, groups, features}), {0, 2, 1, 3});
  Tensor packed = pack(reshape(matrices, {chunks * groups, depth, features}),
                       channels * taps, unit);

  // With its channels first, each row reads runs of neighbours.
  input = moveAxis(conv.paddedInput(), -1, 0);
  Shape pitch = input.shape().strides(), pixelPitch{pitch[1]};
  for (auto [axisPitch, stride] :
       llvm::zip_equal(llvm::drop_begin(pitch, 2), conv.window.strides))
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
    addAxis(window[axis], pitch[axis + 2] * conv.dilations[axis]);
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
