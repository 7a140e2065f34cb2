//===- Windows.cpp - The schedule for depthwise convolution and pooling ---===//
//
// The lanes lie along the channels. A run of neighbouring pixels stays in
// registers, and each element of the input that is loaded serves all pixels
// whose windows cover it.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using namespace graft::prim;

namespace {
/// A window over the height and the width of images.
struct Sliding {
  static std::optional<Sliding> of(Operation *op);

  Value input;
  /// Null for a pooling.
  Value filter;
  BinaryKind combiner;
  Ints taps, strides, dilations;
  Shape low;
};

class WindowEmitter : Sliding {
public:
  WindowEmitter(ElementEmitter &elements, Value result, Sliding sliding,
                const VectorUnit &unit);

  void emit(const Share *share);

private:
  using Values = KernelBuilder::Values;

  /// `length` pixels of a row of the result.
  struct Run {
    Index image, y, x;
    int64_t length;
    /// Whether the pixels and their windows are known to lie inside.
    bool isInterior;
  };

  /// How many columns of the input lie under a run.
  int64_t spanOf(int64_t length) const {
    return (length - 1) * strides[1] + (taps[1] - 1) * dilations[1] + 1;
  }

  void emitRow(const Index &image, const Index &y);
  void emitRun(const Run &run);
  void prefetchNextRun(const Run &run, const Index &y, const Index &channel);
  Values addRow(const Run &run, const Index &tap, const Index &y,
                const Index &channel, int64_t count, Values sums);

  ElementEmitter &elements;
  KernelBuilder &builder;
  Value result;
  Arithmetic math;
  Shape from, to;
  int64_t lanes, runLength;
  bool prefetches = false;
};
} // namespace

std::optional<Sliding> Sliding::of(Operation *op) {
  Shape result = shapeOf(op->getResult(0));
  if (result.rank() != 4 || !isFloat(specOf(op->getResult(0)).element))
    return std::nullopt;
  if (auto conv = dyn_cast<ConvOp>(op);
      conv && result[3] == int64_t(conv.getGroups()) &&
      shapeOf(conv.getInput())[3] == result[3] &&
      shapeOf(conv.getFilter()).isFixed())
    return Sliding{
        conv.getInput(),         conv.getFilter(),
        BinaryKind::Add,         shapeOf(conv.getFilter()).slice(0, 2).values(),
        Ints(conv.getStrides()), Ints(conv.getDilations()),
        Shape(conv.getLow())};

  auto pool = dyn_cast<ReduceWindowOp>(op);
  auto isKept = [&](size_t axis) {
    return pool.getWindow()[axis] == 1 && pool.getStrides()[axis] == 1 &&
           pool.getLow()[axis] == 0 && pool.getHigh()[axis] == 0;
  };
  if (!pool || !isKept(0) || !isKept(3))
    return std::nullopt;
  return Sliding{pool.getInput(),
                 nullptr,
                 pool.getKind(),
                 Ints(pool.getWindow().slice(1, 2)),
                 Ints(pool.getStrides().slice(1, 2)),
                 {1, 1},
                 Shape(pool.getLow().slice(1, 2))};
}

WindowEmitter::WindowEmitter(ElementEmitter &elements, Value result,
                             Sliding sliding, const VectorUnit &unit)
    : Sliding(std::move(sliding)), elements(elements),
      builder(elements.getBuilder()), result(result),
      math(builder, specOf(result).element), from(shapeOf(input)),
      to(shapeOf(result)),
      lanes(unit.lanes(traits(computeType(specOf(result).element)).bytes)) {
  // Eight sums are enough to hide the time that each step takes. Beside them: a
  // row of the filter, and two elements in flight.
  runLength = std::clamp<int64_t>(unit.registers - taps[1] - 3, 1, 8);
  if (to[2].isFixed())
    runLength = ceilDiv(to[2], ceilDiv(to[2], runLength)).value();
}

/// Loads that go across the channels hide from the processor that memory is
/// read in order. So each vector of channels fetches its part of what comes
/// next.
void WindowEmitter::prefetchNextRun(const Run &run, const Index &y,
                                    const Index &channel) {
  int64_t pitch = run.length * strides[1],
          line = cacheLineBytes / traits(specOf(input).element).bytes;
  Index start =
      Index::flatten({run.image, y, run.x * strides[1] + pitch, 0}, from) +
      channel * pitch;
  for (int64_t offset = 0; offset < pitch * lanes; offset += line)
    builder.prefetch(elements.bufferOf(input), start + offset);
}

WindowEmitter::Values WindowEmitter::addRow(const Run &run, const Index &tap,
                                            const Index &y,
                                            const Index &channel, int64_t count,
                                            Values sums) {
  Values weights;
  for (int64_t column : llvm::seq(filter ? taps[1] : 0))
    weights.push_back(elements.read(filter, {tap, column, 0, channel}, count));

  std::map<int64_t, SmallVector<std::pair<int64_t, int64_t>>> usesOfColumns;
  for (int64_t pixel : llvm::seq(run.length))
    for (int64_t column : llvm::seq(taps[1]))
      usesOfColumns[pixel * strides[1] + column * dilations[1]].emplace_back(
          pixel, column);

  Index left = run.x * strides[1] + Index::of(builder, 0 - low[1]);
  if (run.isInterior)
    left = builder.narrow(left, from[2] - (spanOf(run.length) - 1));
  if (prefetches)
    prefetchNextRun(run, y, channel);
  for (const auto &[distance, uses] : usesOfColumns) {
    Index x = left + distance;
    if (provablyLess(x.high(), 0) || provablyAtMost(from[2], x.low()))
      continue;
    sums = builder.when(
        run.isInterior ? nullptr : builder.areWithin(x, from[2]), sums, [&] {
          Value element = elements.read(
              input,
              {run.image, y, run.isInterior ? x : builder.narrow(x, from[2]),
               channel},
              count);
          Values next = sums;
          for (auto [pixel, column] : uses)
            next[pixel] =
                filter ? math.multiplyAdd(element, weights[column], next[pixel])
                       : math.binary(combiner, next[pixel], element);
          return next;
        });
  }
  return sums;
}

void WindowEmitter::emitRun(const Run &run) {
  builder.forEachVector(to[3], lanes, [&](const Index &channel, int64_t count) {
    Values sums = builder.accumulate(
        taps[0], Values(run.length, math.identity(combiner, count)),
        [&](const Index &tap, ValueRange carried) {
          Index y = run.y * strides[0] + tap * dilations[0] +
                    Index::of(builder, 0 - low[0]);
          return builder.when(builder.areWithin(y, from[1]), carried, [&] {
            return addRow(run, tap, builder.narrow(y, from[1]), channel, count,
                          carried);
          });
        });
    for (auto [pixel, sum] : llvm::enumerate(sums)) {
      Index x = run.x + pixel;
      builder.when(run.isInterior ? nullptr : builder.areWithin(x, to[2]), [&] {
        elements.emitEpilogue(
            result, sum,
            Index::flatten(
                {run.image, run.y, builder.narrow(x, to[2]), channel}, to));
      });
    }
  });
}

void WindowEmitter::emitRow(const Index &image, const Index &y) {
  Dim runs = ceilDiv(to[2], runLength), pitch = runLength * strides[1];
  Dim firstInterior = smallerOf(ceilDiv(low[1], pitch), runs);
  Dim interior = positivePart(
      smallerOf(floorDiv(from[2] + low[1] - spanOf(runLength), pitch) + 1,
                floorDiv(to[2], runLength)) -
      firstInterior);
  auto emitInterior = [&](const Index &number) {
    emitRun({image, y, number * runLength, runLength, /*isInterior=*/true});
  };

  // The few runs at the edges can each have code without a test.
  constexpr int64_t fewRuns = 3;
  if (Shape counts{runs, firstInterior, interior};
      counts.isFixed() && (runs - interior).value() <= fewRuns) {
    for (int64_t number = 0; number < runs.value(); ++number) {
      if (int64_t x = number * runLength;
          number != firstInterior.value() || interior == 0) {
        emitRun({image, y, x, std::min(runLength, to[2].value() - x), false});
        continue;
      }
      builder.loop(interior,
                   [&](const Index &later) { emitInterior(later + number); });
      number += interior.value() - 1;
    }
    return;
  }
  builder.loop(runs, [&](const Index &number) {
    Value isInterior = builder.areWithin(
        number + Index::of(builder, 0 - firstInterior), interior);
    if (!isInterior)
      return emitInterior(number);
    builder.dispatch(
        arith::IndexCastUIOp::create(builder, builder.getIndexType(),
                                     isInterior),
        {1, 0}, [&](int64_t holds) {
          holds ? emitInterior(number)
                : emitRun({image, y, number * runLength, runLength, false});
        });
  });
}

void WindowEmitter::emit(const Share *share) {
  prefetches = !share && elements.bufferOf(input).memref && strides[0] > 1 &&
               strides[1] <= taps[1] &&
               TypicalSize(result.getDefiningOp())(
                   specOf(input).sizeInBytes()) > reusedBytes;
  Shape rows = to.slice(0, 2);
  Dim work = to.from(2).numElements() * taps[0] * taps[1];
  forEachPart(builder, rows.numElements(),
              ceilDiv(2 * operationsPerTask, largerOf(work, 1)), share,
              [&](const Index &row) {
                auto [image, y] = row.divide(builder, rows[1], 1);
                emitRow(image, y);
              });
}

bool cpu::slidesOverChannels(Operation *op) {
  constexpr int64_t fewestChannels = 4, widestWindow = 7;
  std::optional<Sliding> sliding = Sliding::of(op);
  if (!sliding)
    return false;
  Shape result = shapeOf(op->getResult(0));
  return result[3].isFixed() && result[3].value() >= fewestChannels &&
         sliding->taps[1] <= widestWindow && result.numElements() != 0 &&
         shapeOf(sliding->input).numElements() != 0;
}

void cpu::emitWindows(ElementEmitter &elements, Operation *op,
                      const VectorUnit &unit, const Share *share) {
  if (std::optional<Sliding> sliding = Sliding::of(op))
    WindowEmitter(elements, op->getResult(0), *sliding, unit).emit(share);
}
