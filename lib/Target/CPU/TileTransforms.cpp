//===- TileTransforms.cpp - The schedule for Winograd's transforms --------===//
//
// A patch is transformed down its columns into a buffer on the stack, and from
// there along its rows. Each pass runs over a block of channels in its
// innermost loop, so memory is read and written in runs.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"

#include "CPU/Ops.h"
#include "LinearMap.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using prim::shapeOf;

namespace {
class TileEmitter {
public:
  template <typename Op>
  TileEmitter(ElementEmitter &elements, Op op, const VectorUnit &unit)
      : elements(elements), builder(elements.getBuilder()),
        input(elements.bufferOf(op.getInput())),
        math(builder, prim::specOf(op.getType()).element),
        vertical(op.getVertical()), horizontal(op.getHorizontal()),
        channels(shapeOf(op).back().value()),
        lanes(unit.lanes(traits(prim::specOf(op.getType()).element).bytes)),
        between(builder.allocate(op.getType().getElementType(),
                                 vertical.outputs() * horizontal.inputs() *
                                     blockSize)) {}

  void emit(SplitTilesOp op, const Share *share);
  void emit(JoinTilesOp op, const Share *share);

private:
  /// `count` channels from `first` on.
  struct Block {
    Index first;
    int64_t count;
  };
  using ViewOf = llvm::function_ref<Value(int64_t row, const Index &column)>;
  using Finish = llvm::function_ref<void(const Index &row, int64_t column,
                                         const Index &channel, Value elements)>;

  /// Calls `body` with each block of channels of each tile that `tiles`
  /// numbers, or of those from `first` up to `end`.
  void
  forEachBlock(const Shape &tiles, std::optional<std::pair<Index, Index>> range,
               llvm::function_ref<void(ArrayRef<Index>, const Block &)> body);

  /// `viewOf` gives the block's channels of one element of the patch. Only the
  /// first `rows` of the transformed patch are finished.
  void transform(const Block &block, ViewOf viewOf, const Index &rows,
                 Finish finish);

  static constexpr int64_t blockSize = 64;

  ElementEmitter &elements;
  KernelBuilder &builder;
  Buffer input;
  Arithmetic math;
  LinearMap vertical, horizontal;
  int64_t channels, lanes;
  Value between;
};
} // namespace

void TileEmitter::transform(const Block &block, ViewOf viewOf,
                            const Index &rows, Finish finish) {
  auto placeOf = [&](const Index &row, const Index &column) {
    return (row * horizontal.inputs() + column) * blockSize;
  };
  builder.loop(horizontal.inputs(), [&](const Index &column) {
    auto views =
        llvm::map_to_vector(llvm::seq(vertical.inputs()),
                            [&](int64_t row) { return viewOf(row, column); });
    builder.forEachVector(
        block.count, lanes, [&](const Index &channel, int64_t count) {
          auto loaded = llvm::map_to_vector(views, [&](Value view) {
            return builder.load(view, channel, count);
          });
          for (auto [row, value] :
               llvm::enumerate(vertical.apply(math, loaded)))
            builder.store(value, between, placeOf(row, column) + channel);
        });
  });
  builder.loopBetween(0, rows, vertical.outputs(), [&](const Index &row) {
    builder.forEachVector(
        block.count, lanes, [&](const Index &channel, int64_t count) {
          auto loaded = llvm::map_to_vector(
              llvm::seq(horizontal.inputs()), [&](int64_t column) {
                return builder.load(between, placeOf(row, column) + channel,
                                    count);
              });
          for (auto [column, value] :
               llvm::enumerate(horizontal.apply(math, loaded)))
            finish(row, column, block.first + channel, value);
        });
  });
}

void TileEmitter::forEachBlock(
    const Shape &tiles, std::optional<std::pair<Index, Index>> range,
    llvm::function_ref<void(ArrayRef<Index>, const Block &)> body) {
  int64_t whole = channels / blockSize,
          blocks = llvm::divideCeilSigned(channels, blockSize);
  int64_t perTask = llvm::divideCeilSigned(
      2 * operationsPerTask, std::min(channels, blockSize) *
                                 vertical.outputs() * horizontal.inputs() * 4);
  // A filter is one tile with very many channels.
  int64_t blocksPerTask = range ? blocks : std::min(blocks, perTask);
  auto visit = [&](const Index &number, const Index &part) {
    SmallVector<Index, 4> tile = number.unflatten(builder, tiles, 1);
    for (auto [index, size] : llvm::zip_equal(tile, tiles))
      index = index.within(builder, size, 1);
    builder.loopOverBlock(part, blocksPerTask, blocks, [&](const Index &block) {
      builder.split(
          block, whole, blocks,
          [&](const Index &full) { body(tile, {full * blockSize, blockSize}); },
          [&](const Index &) {
            body(tile, {whole * blockSize, channels % blockSize});
          });
    });
  };
  Dim count = tiles.numElements();
  if (range)
    return builder.loopBetween(range->first, range->second, count,
                               [&](const Index &number) { visit(number, 0); });
  int64_t tilesPerTask = perTask / blocksPerTask;
  builder.addTasks(
      {ceilDiv(count, tilesPerTask), ceilDiv(blocks, blocksPerTask)},
      [&](ArrayRef<Index> task) {
        builder.loopOverBlock(
            task[0], tilesPerTask, count,
            [&](const Index &number) { visit(number, task[1]); });
      });
}

void TileEmitter::emit(SplitTilesOp op, const Share *share) {
  Shape images = shapeOf(op.getInput()), result = shapeOf(op),
        tiles = result.slice(0, 3);
  Value zeros =
      builder.allocateZeros(op.getType().getElementType(), blockSize, lanes);
  auto visit = [&](ArrayRef<Index> tile, const Block &block) {
    auto corner = [&](int64_t axis) {
      return tile[axis + 1] * op.getSteps()[axis] +
             Index::of(builder, 0 - op.getLow()[axis]);
    };
    Index top = corner(0), left = corner(1),
          start = Index::flatten(tile, tiles)
                      .within(builder, tiles.numElements(), 1) *
                  result.from(3).numElements();
    transform(
        block,
        [&](int64_t row, const Index &column) {
          Index y = top + row, x = left + column;
          return builder.viewOrZeros(
              input, Index::flatten({tile[0], y, x, block.first}, images),
              builder.areWithin({y, x}, images.slice(1, 3)), zeros);
        },
        vertical.outputs(),
        [&](const Index &row, int64_t column, const Index &channel,
            Value value) {
          Index point = row * horizontal.outputs() + column;
          elements.emitEpilogue(op, value, start + point * channels + channel);
        });
  };
  forEachBlock(tiles,
               share ? std::optional(share->inParts(tiles.numElements()))
                     : std::nullopt,
               visit);
}

void TileEmitter::emit(JoinTilesOp op, const Share *share) {
  Shape images = shapeOf(op), source = shapeOf(op.getInput()),
        tiles = source.slice(0, 3);
  auto visit = [&](ArrayRef<Index> tile, const Block &block) {
    Index top = tile[1] * vertical.outputs(),
          left = tile[2] * horizontal.outputs(),
          start = Index::flatten(tile, tiles) * source.from(3).numElements() +
                  block.first;
    transform(
        block,
        [&](int64_t row, const Index &column) {
          return builder.viewFrom(
              input, start + (column + row * horizontal.inputs()) * channels);
        },
        builder.min(vertical.outputs(),
                    Index::of(builder, images[1]) + top * -1),
        [&](const Index &row, int64_t column, const Index &channel,
            Value value) {
          Index y = top + row, x = left + column;
          // Every tile begins inside.
          builder.when(
              column == 0 ? nullptr : builder.areWithin(x, images[2]), [&] {
                elements.emitEpilogue(
                    op, value,
                    Index::flatten({tile[0], builder.narrow(y, images[1]),
                                    builder.narrow(x, images[2]), channel},
                                   images));
              });
        });
  };

  std::optional<std::pair<Index, Index>> range;
  if (share && share->band.partsPerLine(images[0])) {
    range = share->inParts(tiles.numElements());
  } else if (share) {
    auto firstTileOf = [&](const Index &line) {
      Index row = line.divide(builder, vertical.outputs(), 1).first;
      return (share->image * tiles[1] + row) * tiles[2];
    };
    range = {firstTileOf(share->first),
             firstTileOf(share->end + (vertical.outputs() - 1))};
  }
  forEachBlock(tiles, range, visit);
}

void cpu::emitTileTransform(ElementEmitter &elements, Operation *op,
                            const VectorUnit &unit, const Share *share) {
  if (shapeOf(op->getResult(0)).numElements() == 0)
    return;
  if (auto split = dyn_cast<SplitTilesOp>(op))
    return TileEmitter(elements, split, unit).emit(split, share);
  auto join = cast<JoinTilesOp>(op);
  TileEmitter(elements, join, unit).emit(join, share);
}
