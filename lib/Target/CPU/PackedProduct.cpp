//===- PackedProduct.cpp - The register-blocked kernel --------------------===//
//
// Matrix products and convolutions share one kernel. A tile of the result, a
// few rows by one panel, stays in registers while the whole depth passes
// through:
//
//   for k in depth:
//     b = panel[k]                          // A few vectors.
//     for each row: sums[row] += broadcast(lhs[row][k]) * b
//
// For a convolution the rows are output pixels, and a row of `lhs` is the few
// runs of the input that lie under the window. Nothing is copied.
//
// With named dimensions there is a tile of each height. All but the tallest
// leave their sums on the stack, so that one epilogue serves them.
//
//===----------------------------------------------------------------------===//

#include "Schedules.h"

#include "ProductGeometry.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using llvm::divideCeilSigned;
using prim::shapeOf;

namespace {
class ProductEmitter {
public:
  ProductEmitter(ElementEmitter &elements, Operation *op,
                 const VectorUnit &unit);

  void emit();

private:
  using Values = KernelBuilder::Values;
  using Indices = SmallVector<Index, 6>;

  /// Some rows from `firstRow` on, of the first `width` columns of a panel.
  struct Tile {
    Index batch;
    Index number;
    Index firstRow;
    Index panel = 0;
    Dim width = 0;
  };

  /// What stays the same while the depth passes through a tile.
  struct Streams {
    ArrayRef<Index> rowStarts;
    Index panelStart;
    int64_t vectors;
    std::optional<Index> prefetchStart;
  };

  void emitAt(const Index &batch, const Index &tileNumber, const Index &panel);
  void emitWithFixedRows(Tile tile, const Index &panel);
  void emitWithNamedRows(Tile tile, const Index &panel);
  /// Calls `body` with `tile` placed in `panel`: once for whole panels, and
  /// once for a last one that is not.
  void forEachWidth(Tile tile, const Index &panel,
                    llvm::function_ref<void(const Tile &)> body);

  Index offsetAlong(const ProductGeometry::Axes &axes,
                    ArrayRef<Index> position) const;
  Indices startsOfRows(const Tile &tile, int64_t height);
  std::optional<Index> startOfPrefetch(const Tile &tile);

  Values emitSums(const Tile &tile, ArrayRef<Index> rowStarts);
  Values emitDepth(const Streams &streams, int64_t axis, const Index &inLhs,
                   const Index &k, ValueRange sums);
  Values emitSteps(const Streams &streams, ValueRange runs, const Index &inRun,
                   const Index &k, int64_t count, ValueRange sums);

  int64_t vectorsIn(const Tile &tile) const {
    return divideCeilSigned(
        tile.width.isFixed() ? tile.width.value() : panelWidth, lanes);
  }
  void finish(const Tile &tile, const Index &row, const Index &column,
              Value sums);
  void finishFromRegisters(const Tile &tile, ValueRange sums);
  void spill(const Tile &tile, ValueRange sums);
  void finishFromStack(const Tile &tile, const Index &height);

  static constexpr int64_t unroll = 4;

  ElementEmitter &elements;
  KernelBuilder &builder;
  Value product, lhs, rhs;
  Arithmetic math;
  ProductGeometry geometry;
  int64_t elementBytes, lanes, panelWidth, maxHeight;
  Dim batches, rows, panels, depth, lhsSize;
  /// The rows divide into `tiles` tiles, of which the first `tallTiles` have
  /// `tallHeight` rows and the rest one fewer.
  Dim tiles, tallHeight, tallTiles;
  /// Room for one tile, where some size is named.
  Value stack;
};
} // namespace

ProductEmitter::ProductEmitter(ElementEmitter &elements, Operation *op,
                               const VectorUnit &unit)
    : elements(elements), builder(elements.getBuilder()),
      product(op->getResult(0)), lhs(elements.bufferOf(op->getOperand(0))),
      rhs(elements.bufferOf(op->getOperand(1))),
      math(builder, prim::specOf(product).element), geometry(op) {
  Shape packed = shapeOf(op->getOperand(1));
  elementBytes = traits(prim::specOf(product).element).bytes;
  batches = packed[0];
  panels = packed[1];
  depth = packed[2];
  panelWidth = packed[3].value();
  rows = geometry.rows.extents.numElements();
  lhsSize = shapeOf(op->getOperand(0)).numElements();
  lanes = std::gcd(unit.lanes(elementBytes), panelWidth);
  maxHeight = unit.tileRows(panelWidth / lanes);

  // Balanced, since a very short tile would wait on its own sums: 14 rows are 5
  // + 5 + 4, not 6 + 6 + 2.
  tiles = ceilDiv(rows, maxHeight);
  tallHeight = ceilDiv(rows, tiles);
  tallTiles = rows - tiles * (tallHeight - 1);
  if (!rows.isFixed() || !geometry.columns.isFixed())
    stack = memref::AllocaOp::create(
        builder,
        MemRefType::get(maxHeight * panelWidth, getElementTypeOrSelf(product)),
        builder.getI64IntegerAttr(cacheLineBytes));
}

ProductEmitter::Values ProductEmitter::emitSteps(const Streams &streams,
                                                 ValueRange runs,
                                                 const Index &inRun,
                                                 const Index &k, int64_t count,
                                                 ValueRange carried) {
  Values sums(carried);
  for (int64_t step : llvm::seq(count)) {
    Index panelRow =
        streams.panelStart + (k + step) * panelWidth + Index::lane(lanes);
    auto columns =
        llvm::map_to_vector(llvm::seq(streams.vectors), [&](int64_t vector) {
          return builder.load(rhs, panelRow + vector * lanes, lanes);
        });
    Value *sum = sums.begin();
    for (Value run : runs) {
      Value factor = builder.load(
          run, inRun + Index(step) * geometry.depth.strides.back(), lanes);
      for (Value column : columns) {
        *sum = math.multiplyAdd(factor, column, *sum);
        ++sum;
      }
    }
  }
  return sums;
}

/// Loops over the depth from `axis` inwards. `inLhs` and `k` say where the
/// outer axes stand.
ProductEmitter::Values
ProductEmitter::emitDepth(const Streams &streams, int64_t axis,
                          const Index &inLhs, const Index &k, ValueRange sums) {
  Dim extent = geometry.depth.extents[axis],
      stride = geometry.depth.strides[axis];
  if (axis + 1 < geometry.depth.extents.rank())
    return builder.accumulate(
        extent, sums, [&](const Index &tap, ValueRange carried) {
          return emitDepth(streams, axis + 1, inLhs + tap * stride,
                           k * extent + tap, carried);
        });

  // With a pointer for each row, the loop computes no addresses. If it did,
  // LLVM would schedule it to save integer registers, and spill the sums.
  auto runs = llvm::map_to_vector(streams.rowStarts, [&](const Index &start) {
    return builder.viewFrom(lhs, start + inLhs);
  });
  auto stepsFrom = [&](const Index &first, int64_t count, ValueRange carried) {
    return emitSteps(streams, runs, first * stride, k * extent + first, count,
                     carried);
  };
  Dim groups = floorDiv(extent, unroll), left = extent - groups * unroll;
  Values result = builder.accumulate(
      groups, sums, [&](const Index &group, ValueRange carried) {
        if (streams.prefetchStart) {
          Index start =
              *streams.prefetchStart + (k * groups + group) * panelWidth;
          for (int64_t offset = 0; offset < panelWidth;
               offset += cacheLineBytes / elementBytes)
            memref::PrefetchOp::create(
                builder, rhs, (start + offset).emitLane(builder),
                /*isWrite=*/false, /*localityHint=*/2, /*isDataCache=*/true);
        }
        return stepsFrom(group * unroll, unroll, carried);
      });
  Index done = Index::of(builder, groups * unroll);
  if (left.isFixed())
    return stepsFrom(done, left.value(), result);
  return builder.accumulate(left, result,
                            [&](const Index &step, ValueRange carried) {
                              return stepsFrom(done + step, 1, carried);
                            });
}

Index ProductEmitter::offsetAlong(const ProductGeometry::Axes &axes,
                                  ArrayRef<Index> position) const {
  Index offset;
  for (auto [index, stride] : llvm::zip_equal(position, axes.strides))
    offset = offset + index * stride;
  return offset;
}

/// The position after `position` in row-major order.
static SmallVector<Index, 4> successor(KernelBuilder &builder,
                                       SmallVector<Index, 4> position,
                                       const Shape &extents) {
  Index carry = 1;
  for (int64_t axis = extents.rank() - 1; axis > 0; --axis) {
    Value next = (position[axis] + carry).emitLane(builder);
    Value wraps = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, next,
                                        builder.valueOf(extents[axis]));
    position[axis] = Index::variable(
        arith::SelectOp::create(builder, wraps, builder.valueOf(0), next), 0,
        extents[axis] - 1);
    carry = Index::variable(
        arith::IndexCastUIOp::create(builder, builder.getIndexType(), wraps), 0,
        1);
  }
  position.front() = position.front() + carry;
  return position;
}

ProductEmitter::Indices ProductEmitter::startsOfRows(const Tile &tile,
                                                     int64_t height) {
  const Shape &extents = geometry.rows.extents;
  Index matrixStart = offsetAlong(
      geometry.batch, tile.batch.unflatten(builder, geometry.batch.extents, 1));
  Indices starts;
  SmallVector<Index, 4> position;
  for (int64_t row : llvm::seq(height)) {
    // To divide by an integer is only to multiply, but a true division is too
    // slow for each row.
    position = row == 0 || extents.empty() || extents.from(1).isFixed()
                   ? (tile.firstRow + row).unflatten(builder, extents, 1)
                   : successor(builder, position, extents);
    starts.push_back(matrixStart + offsetAlong(geometry.rows, position));
  }
  return starts;
}

/// Large weights come from main memory. While one panel is in use, its tiles
/// take turns to fetch a part of the next.
std::optional<Index> ProductEmitter::startOfPrefetch(const Tile &tile) {
  Dim allPanels = batches * panels;
  if (!provablyLess(reusedBytes,
                    allPanels * depth * panelWidth * elementBytes) ||
      tiles == 1)
    return std::nullopt;
  Value next = (tile.batch * panels + tile.panel + 1).emitLane(builder);
  next = arith::MinUIOp::create(builder, next, builder.valueOf(allPanels - 1));
  Index part = tile.number.divide(builder, unroll, 1).second;
  return (Index::variable(next, 0, allPanels - 1) * depth +
          part * floorDiv(depth, unroll)) *
         panelWidth;
}

ProductEmitter::Values ProductEmitter::emitSums(const Tile &tile,
                                                ArrayRef<Index> rowStarts) {
  Streams streams{rowStarts,
                  (tile.batch * panels + tile.panel) * depth * panelWidth,
                  vectorsIn(tile), startOfPrefetch(tile)};
  return emitDepth(streams, 0, 0, 0,
                   Values(rowStarts.size() * streams.vectors,
                          math.identity(prim::BinaryKind::Add, lanes)));
}

void ProductEmitter::finish(const Tile &tile, const Index &row,
                            const Index &column, Value sums) {
  int64_t count = cast<VectorType>(sums.getType()).getNumElements();
  Index inMatrix = (tile.firstRow + row).within(builder, rows, 1) *
                       geometry.resultRowStride +
                   (tile.panel * panelWidth + column)
                       .within(builder, geometry.columns, count);
  elements.emitEpilogue(product, sums,
                        tile.batch * geometry.resultBatchStride + inMatrix);
}

void ProductEmitter::finishFromRegisters(const Tile &tile, ValueRange sums) {
  for (auto [position, sum] : llvm::enumerate(sums)) {
    auto [row, vector] =
        std::div(static_cast<int64_t>(position), vectorsIn(tile));
    int64_t count = std::min(lanes, tile.width.value() - vector * lanes);
    finish(tile, row, Index::lane(count) + vector * lanes,
           count == lanes ? sum
                          : vector::ShuffleOp::create(builder, sum, sum,
                                                      axisRange(0, count)));
  }
}

void ProductEmitter::spill(const Tile &tile, ValueRange sums) {
  for (auto [position, sum] : llvm::enumerate(sums)) {
    auto [row, vector] =
        std::div(static_cast<int64_t>(position), vectorsIn(tile));
    builder.store(sum, stack,
                  Index::lane(lanes) + (row * panelWidth + vector * lanes));
  }
}

void ProductEmitter::finishFromStack(const Tile &tile, const Index &height) {
  builder.loopBetween(0, height, maxHeight, [&](const Index &row) {
    for (const KernelBuilder::Run &run : KernelBuilder::runsOver(
             tile.width, tile.width.isFixed() ? panelWidth : lanes))
      builder.loop(run.count, [&](const Index &vector) {
        Index column = builder.positionIn(run, vector, tile.width);
        finish(tile, row, column,
               builder.load(stack, row * panelWidth + column, run.lanes));
      });
  });
}

void ProductEmitter::forEachWidth(Tile tile, const Index &panel,
                                  llvm::function_ref<void(const Tile &)> body) {
  Dim wholePanels = floorDiv(geometry.columns, panelWidth);
  auto place = [&](const Index &number, Dim width) {
    tile.panel = number;
    tile.width = width;
    body(tile);
  };
  builder.split(
      panel, wholePanels, panels,
      [&](const Index &whole) { place(whole, panelWidth); },
      [&](const Index &) {
        place(Index::of(builder, wholePanels),
              geometry.columns - wholePanels * panelWidth);
      });
}

void ProductEmitter::emitWithFixedRows(Tile tile, const Index &panel) {
  auto withRows = [&](const Index &firstRow, int64_t height) {
    tile.firstRow = firstRow;
    forEachWidth(tile, panel, [&](const Tile &placed) {
      Values sums = emitSums(placed, startsOfRows(placed, height));
      if (placed.width.isFixed())
        return finishFromRegisters(placed, sums);
      spill(placed, sums);
      finishFromStack(placed, height);
    });
  };
  int64_t tall = tallHeight.value();
  builder.split(
      tile.number, tallTiles, tiles,
      [&](const Index &number) { withRows(number * tall, tall); },
      [&](const Index &beyond) {
        withRows(beyond * (tall - 1) + tallTiles.value() * tall, tall - 1);
      });
}

void ProductEmitter::emitWithNamedRows(Tile tile, const Index &panel) {
  auto startOf = [&](const Index &number) {
    Value tallBefore = arith::MinUIOp::create(builder, number.emitLane(builder),
                                              builder.valueOf(tallTiles));
    return number * (tallHeight - 1) +
           Index::variable(tallBefore, 0, tallTiles);
  };
  tile.firstRow = startOf(tile.number).within(builder, rows, 1);
  Index height = Index::variable(
      (startOf(tile.number + 1) + tile.firstRow * -1).emitLane(builder), 1,
      maxHeight);
  Indices rowStarts = startsOfRows(tile, maxHeight);
  // As single values, they are computed once and not in each tile's loops.
  for (Index &start : rowStarts)
    start = Index::variable(start.emitLane(builder), 0, lhsSize);
  forEachWidth(tile, panel, [&](const Tile &placed) {
    auto throughStack = [&](const Index &actual) {
      builder.dispatch(actual, [&](int64_t count) {
        spill(placed, emitSums(placed, ArrayRef(rowStarts).take_front(count)));
      });
      finishFromStack(placed, actual);
    };
    if (!placed.width.isFixed() || maxHeight == 1)
      return throughStack(height);
    builder.split(
        height + -1, maxHeight - 1, maxHeight,
        [&](const Index &lower) { throughStack(lower + 1); },
        [&](const Index &) {
          finishFromRegisters(placed, emitSums(placed, rowStarts));
        });
  });
}

void ProductEmitter::emitAt(const Index &batch, const Index &tileNumber,
                            const Index &panel) {
  Tile tile{batch, tileNumber, 0};
  rows.isFixed() ? emitWithFixedRows(tile, panel)
                 : emitWithNamedRows(tile, panel);
}

/// A block size of at most about `wanted` that divides `count` evenly.
static Dim evenBlock(Dim count, Dim wanted) {
  return ceilDiv(count, ceilDiv(count, largerOf(wanted, 1)));
}

void ProductEmitter::emit() {
  // Multiply-adds run some eight times faster here than operations do in a
  // plain loop.
  int64_t height = rows.isFixed() ? tallHeight.value() : maxHeight;
  int64_t tilesPerTask = divideCeilSigned(
      8 * operationsPerTask, std::max<int64_t>(height, 4) * panelWidth *
                                 std::max<int64_t>(depth.estimate(), 1));
  // Whether a panel serves many tiles before the next one begins, or a tile's
  // rows serve many panels.
  bool panelsOutermost =
      (panels * depth).estimate() * panelWidth * elementBytes > reusedBytes;
  Dim tileBlock, panelBlock;
  if (panelsOutermost) {
    // Windows overlap, so rows take less room than their depth suggests.
    Dim spacing =
        rows.isFixed() ? floorDiv(lhsSize, rows) : geometry.rows.strides.back();
    int64_t rowBytes =
        std::min(depth.estimate(), spacing.estimate()) * elementBytes;
    tileBlock = evenBlock(tiles, reusedBytes /
                                     (height * std::max<int64_t>(rowBytes, 1)));
    panelBlock = evenBlock(panels, floorDiv(tilesPerTask, tileBlock));
  } else {
    // With few tiles, the panels must be shared out too.
    constexpr int64_t fewTiles = 8;
    panelBlock =
        provablyAtMost(panels, tilesPerTask)
            ? panels
            : evenBlock(panels,
                        tilesPerTask + positivePart(tiles - fewTiles) * panels);
    tileBlock = evenBlock(tiles, floorDiv(tilesPerTask, panelBlock));
  }

  builder.addTasks(
      {batches, ceilDiv(tiles, tileBlock), ceilDiv(panels, panelBlock)},
      [&](ArrayRef<Index> task) {
        auto eachTile = [&](auto body) {
          builder.loopOverBlock(task[1], tileBlock, tiles, body);
        };
        auto eachPanel = [&](auto body) {
          builder.loopOverBlock(task[2], panelBlock, panels, body);
        };
        if (panelsOutermost)
          eachPanel([&](const Index &panel) {
            eachTile([&](const Index &tile) { emitAt(task[0], tile, panel); });
          });
        else
          eachTile([&](const Index &tile) {
            eachPanel(
                [&](const Index &panel) { emitAt(task[0], tile, panel); });
          });
      });
}

void cpu::emitPackedProduct(ElementEmitter &elements, Operation *product,
                            const VectorUnit &unit) {
  if (shapeOf(product->getResult(0)).numElements() != 0)
    ProductEmitter(elements, product, unit).emit();
}
