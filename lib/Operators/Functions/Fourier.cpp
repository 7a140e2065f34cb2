//===- Fourier.cpp - The fast Fourier transform ---------------------------===//
//
// Cooley and Tukey's method, with each stage as one product by a small matrix.
// So it runs in every target's tuned kernels, and has a gradient. A signal is
// `[2, length, batch]`: its real and imaginary parts, with the batch innermost
// so that moving terms moves whole rows. The tables fold into weights.
//
//===----------------------------------------------------------------------===//

#include "graft/Operators/Functions.h"

#include <numbers>

using namespace graft;

static constexpr int64_t largestRadix = 16;
/// A longer length with no small factor is transformed as a convolution.
static constexpr int64_t longestDirect = 128;

/// The real and imaginary parts of `exp(-2 pi i turns / period)`.
static Tensor rootsOfUnity(Tensor turns, int64_t period, ElementType element) {
  Tensor angle =
      cast(truncatedRemainder(turns, Dim(period)), ElementType::F64) *
      (-2 * std::numbers::pi / static_cast<double>(period));
  return cast(stack({cos(angle), sin(angle)}, 0), element);
}

static Tensor multiplicationTable(int64_t rows, int64_t columns) {
  return expandDims(iota(rows), 1) * iota(columns);
}

/// The product of complex numbers whose parts lie along axis 0.
static Tensor times(Tensor x, Tensor factors) {
  Tensor real = slice(factors, 0, 0, 1), imaginary = slice(factors, 0, 1, 1);
  return x * real + reverse(x, 0) * concat({-imaginary, imaginary}, 0);
}

/// `x` may lack its imaginary part.
static Tensor transformDirectly(Tensor x, int64_t length) {
  Tensors roots = unstack(
      rootsOfUnity(multiplicationTable(length, length), length, x.element()),
      0);
  Tensor matrix = concat({concat({roots[0], -roots[1]}, 1),
                          concat({roots[1], roots[0]}, 1)},
                         0),
         terms = mergeAxes(x, 0, 2);
  return splitAxis(matmul(slice(matrix, 1, 0, terms.dim(0)), terms), 0,
                   {2, length});
}

static Tensor transform(Tensor x);

/// Bluestein's identity: jk = (j^2 + k^2 - (k - j)^2) / 2.
static Tensor transformByConvolution(Tensor x, int64_t length) {
  auto padded = static_cast<int64_t>(llvm::PowerOf2Ceil(2 * length - 1));
  auto chirp = [&](Tensor index) {
    return expandDims(rootsOfUnity(index * index, 2 * length, x.element()), 2);
  };
  Tensor forwards = chirp(iota(length)), index = iota(padded),
         backwards = chirp(minimum(index, Dim(padded) - index));
  Tensor conjugation = table({x.element(), {2, 1, 1}}, {1, -1});
  Tensor signal = cropOrPad(times(cropOrPad(x, 0, 0, 2 - x.dim(0)), forwards),
                            1, 0, padded - length);
  Tensor filter = transform(backwards * conjugation) / Dim(padded);
  // The inverse is the transform with the parts exchanged.
  Tensor convolved =
      reverse(transform(reverse(times(transform(signal), filter), 0)), 0);
  return times(slice(convolved, 1, 0, length), forwards);
}

static Tensor transform(Tensor x) {
  int64_t length = x.dim(1).value(), radix = std::min(length, largestRadix);
  while (length % radix != 0)
    --radix;
  if (radix == length || (radix == 1 && length <= longestDirect))
    return transformDirectly(x, length);
  if (radix == 1)
    return transformByConvolution(x, length);

  int64_t rest = length / radix;
  Dim batch = x.dim(2);
  Tensor coarse = reshape(
      transformDirectly(reshape(x, {x.dim(0), radix, rest * batch}), radix),
      {2, radix, rest, batch});
  Tensor twiddles = expandDims(
      rootsOfUnity(multiplicationTable(radix, rest), length, x.element()), 3);
  // The finished digit joins the batch, which leaves the terms in order.
  return reshape(
      transform(mergeAxes(swapAxes(times(coarse, twiddles), 1, 2), 2, 2)),
      {2, length, batch});
}

/// From `[batch, length]` to the terms up to the middle one. Even and odd
/// samples serve as the two parts of a signal of half the length, whose
/// transform is then untangled.
static Tensor transformInPairs(Tensor signals, int64_t length) {
  int64_t half = length / 2;
  Tensor packed =
             transform(transpose(splitAxis(signals, 1, {half, 2}), {2, 1, 0})),
         term = iota(half + 1);
  auto parts = [&](double real, double imaginary) {
    return table({signals.element(), {2, 1, 1}}, {real, imaginary});
  };
  Tensor turned =
      times(expandDims(rootsOfUnity(term, length, signals.element()), 2),
            parts(0, 0.5));
  Tensor own = gather(packed, truncatedRemainder(term, Dim(half)), 1),
         mirrored =
             gather(packed, truncatedRemainder(Dim(half) - term, Dim(half)), 1);
  return times(own, parts(0.5, 0) - turned) +
         times(mirrored * parts(1, -1), parts(0.5, 0) + turned);
}

Tensor graft::realFourierTransform(Tensor x, int64_t length) {
  constexpr int64_t longest = int64_t(1) << 30;
  require(length <= longest,
          "a transform can have at most {0} terms, but would have {1}", longest,
          length);
  Shape leading = x.shape().dropBack();
  Tensor signals = reshape(cropOrPad(x, -1, 0, length - x.dim(-1)),
                           {leading.numElements(), length});
  Tensor spectra = length % 2 == 0 && length > largestRadix
                       ? transformInPairs(signals, length)
                       : slice(transform(expandDims(swapLastAxes(signals), 0)),
                               1, 0, length / 2 + 1);
  return ofComponents(reshape(transpose(spectra, {2, 1, 0}),
                              leading | Shape{length / 2 + 1, 2}),
                      x.element() == ElementType::F64 ? ElementType::C128
                                                      : ElementType::C64);
}
