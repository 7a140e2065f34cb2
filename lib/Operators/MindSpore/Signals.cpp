//===- Signals.cpp - MindSpore's spectra and audio features ---------------===//

#include "Families.h"

#include <cmath>
#include <numbers>

using namespace graft;
using namespace graft::mindspore;

using std::numbers::pi;

template <int64_t Position>
static Tensor partOfSpectrum(Tensor spectrum) {
  if (isComplex(spectrum.element()))
    return Position == 0 ? realPart(spectrum) : imaginaryPart(spectrum);
  require(
      isFloat(spectrum.element()) && spectrum.rank() >= 1 &&
          assumeEqual(spectrum.dim(-1), 2),
      "expected complex numbers, or floats with a last axis of 2, but got {0}",
      spectrum.spec());
  return sliceAt(spectrum, -1, Position);
}

static Tensor realCount(Dim count) {
  return cast(iota(count), ElementType::F64);
}
static Tensor mel(Tensor hertz) { return 1127 * log1p(hertz / 700); }

namespace {
struct RealTransform {
  int64_t length = 0;

  void describe(Schema &schema) {
    schema.summary("The unscaled Fourier transform of the last axis, as "
                   "`fft_length / 2 + 1` complex numbers.");
    schema
        .attr("fft_length", length,
              "The length to which the axis is cut or padded; any number")
        .required()
        .atLeast(1);
    schema.floats("x").ranks(1);
  }

  Tensor build(Tensor x) const { return realFourierTransform(x, length); }
};

struct Spectrogram {
  int64_t size = 0;
  int64_t stride = 0;
  bool isSquared = false;

  void describe(Schema &schema) {
    schema.summary("From `[samples, channels]` to `[channels, frames, bins]`: "
                   "the magnitudes of each whole frame's spectrum, under "
                   "Hann's window and padded to a power of two.");
    schema.attr("window_size", size, "The samples in a frame")
        .required()
        .atLeast(1)
        .atMost(1 << 30);
    schema.attr("stride", stride, "The step between frames")
        .required()
        .atLeast(1);
    schema.attr("mag_square", isSquared, "Whether the magnitudes are squared");
    schema.floats("x").rank(2);
  }

  Tensor build(Tensor x) const {
    Tensor window = cast(
        0.5 - 0.5 * cos(realCount(size) * (2 * pi / static_cast<double>(size))),
        x.element());
    Tensor spectra =
        realFourierTransform(frames(swapLastAxes(x), 1, size, stride) * window,
                             static_cast<int64_t>(llvm::PowerOf2Ceil(size)));
    Tensor power = square(realPart(spectra)) + square(imaginaryPart(spectra));
    return isSquared ? power : rootOrZero(power);
  }
};

struct CepstralCoefficients {
  double highest = 4000;
  double lowest = 20;
  int64_t channels = 40;
  int64_t count = 13;

  void describe(Schema &schema) {
    schema.summary("Mel-frequency cepstral coefficients of squared magnitudes, "
                   "as TensorFlow computes them.");
    schema.attr("freq_upper_limit", highest, "The highest frequency");
    schema.attr("freq_lower_limit", lowest, "The lowest frequency").atLeast(0);
    schema
        .attr("filter_bank_channel_num", channels,
              "The number of triangular filters")
        .atLeast(1);
    schema.attr("dct_coeff_num", count, "The number of coefficients")
        .atLeast(1);
    require(lowest < highest,
            "'freq_lower_limit' must be below 'freq_upper_limit', but got {0} "
            "and {1}",
            lowest, highest);
    require(count <= channels,
            "'dct_coeff_num' must be at most the {0} channels, but got {1}",
            channels, count);
    schema.floats("spectrogram").rank(3);
    schema.integers("sample_rate").single();
  }

  /// `[channels, bins]`.
  Tensor filterBank(Dim bins, Tensor rate) const {
    Tensor width = cast(rate, ElementType::F64) / (2 * (bins - 1)),
           bin = realCount(bins);
    Tensor first = mel(scalar(lowest, ElementType::F64)),
           spacing = (mel(scalar(highest, ElementType::F64)) - first) /
                     (Dim(channels) + 1);
    Tensor distance = (mel(bin * width) - first) / spacing -
                      expandDims(realCount(channels) + 1, 1);
    return where((bin >= floor(1.5 + lowest / width)) &
                     (bin <= floor(highest / width)),
                 maximum(1 - abs(distance), 0), 0);
  }

  Tensor build(Tensor power, Tensor rate) const {
    constexpr double leastEnergy = 1e-12;
    rate = checkRange(stopGradient(rate), 1, INT32_MAX, "'sample_rate'");
    Tensor energies = linear(
        sqrt(power), cast(filterBank(power.dim(2), rate), power.element()));
    auto size = static_cast<double>(channels);
    Tensor cosines =
        std::sqrt(2 / size) * cos(expandDims(realCount(count), 1) *
                                  (realCount(channels) + 0.5) * (pi / size));
    return linear(log(maximum(energies, leastEnergy)),
                  cast(cosines, power.element()));
  }
};
} // namespace

void mindspore::populateSignalOps(OperatorTable &table) {
  table.add<RealTransform>("Rfft");
  table.add<Simple<
      partOfSpectrum<0>, "spectrum",
      "The real part of complex numbers, or of floats with a last axis of 2.">>(
      "FftReal");
  table.add<Simple<partOfSpectrum<1>, "spectrum",
                   "The imaginary part of complex numbers, or of floats with a "
                   "last axis of 2.">>("FftImag");
  table.add<Spectrogram>("AudioSpectrogram");
  table.add<CepstralCoefficients>("Mfcc");
}
