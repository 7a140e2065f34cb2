//===- PackedProduct.cpp - Register-blocked products ----------------------===//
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
//===----------------------------------------------------------------------===//

#include "Schedules.h"

#include "CPU/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using llvm::divideCeilSigned;

namespace {
/// `batch` products of `[rows, depth]` by `[depth, columns]`, and where their
/// elements lie.
struct Geometry {
  struct Axis {
    int64_t extent;
    int64_t stride;
  };

  int64_t batch;
  int64_t columns;
  int64_t resultBatchStride;
  int64_t resultRowStride;
  /// Batch numbers are row-major over these axes of `lhs`.
  SmallVector<Axis> batchAxes;
  /// Likewise for the rows and the depth.
  SmallVector<Axis> rowAxes;
  SmallVector<Axis> depthAxes;

  static Geometry of(PackedMatMulOp op);
  static Geometry of(PackedConvOp op);
  static Geometry of(StridedMatMulOp op);

  static Ints extents(ArrayRef<Axis> axes) {
    return llvm::map_to_vector<4>(axes, [](Axis axis) { return axis.extent; });
  }
};

class ProductEmitter {
public:
  ProductEmitter(ElementEmitter &elements, Operation *op,
                 const VectorUnit &unit);

  void emit();

private:
  using Values = KernelBuilder::Values;

  /// Rows `firstRow` to `firstRow + height` of the first `width` columns of a
  /// panel.
  struct Tile {
    Index batch;
    Index number;
    Index firstRow;
    int64_t height;
    Index panel;
    int64_t width;
  };

  /// What stays the same while the depth passes through a tile.
  struct Streams {
    SmallVector<Index, 4> rowStarts;
    Index panelStart;
    int64_t vectors;
    std::optional<Index> prefetchStart;
  };

  void emitAt(const Index &batch, const Index &tileNumber, const Index &panel);
  void emitTile(const Tile &tile);
  Index offsetAlong(ArrayRef<Geometry::Axis> axes, const Index &number);
  std::optional<Index> startOfPrefetch(const Tile &tile);
  Values emitDepth(const Streams &streams, size_t axis, const Index &inLhs,
                   const Index &k, ValueRange sums);
  Values emitSteps(const Streams &streams, const Index &inLhs, const Index &k,
                   int64_t count, ValueRange sums);

  static constexpr int64_t unroll = 4;

  ElementEmitter &elements;
  KernelBuilder &builder;
  Value product, lhs, rhs;
  Arithmetic math;
  Geometry geometry;
  int64_t elementBytes, lanes;
  int64_t rows, panels, depth, panelWidth;
  /// The rows divide into `tiles` tiles, of which the first `tallTiles` have
  /// `tallHeight` rows and the rest one fewer.
  int64_t tiles, tallHeight, tallTiles;
  /// Whether a panel serves many tiles before the next one begins, or a tile's
  /// rows serve many panels.
  bool panelsOutermost;
};
} // namespace

Geometry Geometry::of(PackedMatMulOp op) {
  int64_t rows = sizesOf(op)[1], columns = sizesOf(op)[2],
          depth = sizesOf(op.getLhs())[2];
  return {sizesOf(op)[0],
          columns,
          rows * columns,
          columns,
          {{sizesOf(op)[0], rows * depth}},
          {{rows, depth}},
          {{depth, 1}}};
}

Geometry Geometry::of(PackedConvOp op) {
  ArrayRef<int64_t> input = sizesOf(op.getInput()), output = sizesOf(op);
  SmallVector<int64_t> strides = computeStrides(input);
  int64_t groups = sizesOf(op.getFilter()).front(),
          channels = input.back() / groups, features = output.back() / groups;
  Geometry geometry{groups,
                    features,
                    features,
                    output.back(),
                    {{groups, channels}},
                    {{output.front(), strides.front()}},
                    {}};
  for (auto [size, stride, step, taps, dilation] :
       llvm::zip(output.drop_front(), llvm::drop_begin(strides),
                 op.getStrides(), op.getWindow(), op.getDilations())) {
    geometry.rowAxes.push_back({size, stride * step});
    geometry.depthAxes.push_back({taps, stride * dilation});
  }
  // Without groups or dilation, a row of the window is one run.
  int64_t run = channels;
  while (!geometry.depthAxes.empty() && geometry.depthAxes.back().stride == run)
    run *= geometry.depthAxes.pop_back_val().extent;
  geometry.depthAxes.push_back({run, 1});
  return geometry;
}

Geometry Geometry::of(StridedMatMulOp op) {
  ArrayRef<int64_t> result = sizesOf(op);
  Geometry geometry{result[0], result[2], result[1] * result[2], result[2], {},
                    {},        {}};
  for (auto [axis, size, stride] :
       llvm::enumerate(op.getSizes(), op.getStrides())) {
    SmallVector<Axis> &axes = axis < op.getBatchRank() ? geometry.batchAxes
                              : axis < op.getBatchRank() + op.getRowRank()
                                  ? geometry.rowAxes
                                  : geometry.depthAxes;
    // Axes that continue each other become one.
    int64_t outer = !axes.empty() && axes.back().stride == size * stride
                        ? axes.pop_back_val().extent
                        : 1;
    axes.push_back({outer * size, stride});
  }
  return geometry;
}

ProductEmitter::ProductEmitter(ElementEmitter &elements, Operation *op,
                               const VectorUnit &unit)
    : elements(elements), builder(elements.getBuilder()),
      product(op->getResult(0)), lhs(elements.bufferOf(op->getOperand(0))),
      rhs(elements.bufferOf(op->getOperand(1))),
      math(builder, prim::specOf(product).element),
      geometry(TypeSwitch<Operation *, Geometry>(op)
                   .Case<PackedConvOp, PackedMatMulOp, StridedMatMulOp>(
                       [](auto known) { return Geometry::of(known); })) {
  ArrayRef<int64_t> packed = sizesOf(op->getOperand(1));
  elementBytes = traits(prim::specOf(product).element).bytes;
  rows = llvm::product_of(Geometry::extents(geometry.rowAxes));
  panels = packed[1];
  depth = packed[2];
  panelWidth = packed[3];
  lanes = std::gcd(unit.lanes(elementBytes), panelWidth);

  // Balanced, since a very short tile would wait on its own sums: 14 rows are 5
  // + 5 + 4, not 6 + 6 + 2.
  tiles = divideCeilSigned(rows, unit.tileRows(panelWidth / lanes));
  tallHeight = divideCeilSigned(rows, tiles);
  tallTiles = rows - tiles * (tallHeight - 1);
  panelsOutermost = panels * depth * panelWidth * elementBytes > reusedBytes;
}

ProductEmitter::Values ProductEmitter::emitSteps(const Streams &streams,
                                                 const Index &inLhs,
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
    for (const Index &rowStart : streams.rowStarts) {
      Value factor = builder.load(
          lhs, rowStart + inLhs + step * geometry.depthAxes.back().stride,
          lanes);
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
ProductEmitter::emitDepth(const Streams &streams, size_t axis,
                          const Index &inLhs, const Index &k, ValueRange sums) {
  int64_t extent = geometry.depthAxes[axis].extent,
          stride = geometry.depthAxes[axis].stride;
  if (axis + 1 < geometry.depthAxes.size())
    return builder.accumulate(
        extent, sums, [&](const Index &tap, ValueRange carried) {
          return emitDepth(streams, axis + 1, inLhs + tap * stride,
                           k * extent + tap, carried);
        });

  Values result = builder.accumulate(
      extent / unroll, sums, [&](const Index &group, ValueRange carried) {
        if (streams.prefetchStart) {
          Index start = *streams.prefetchStart +
                        (k * (extent / unroll) + group) * panelWidth;
          for (int64_t offset = 0; offset < panelWidth;
               offset += cacheLineBytes / elementBytes)
            memref::PrefetchOp::create(
                builder, rhs, (start + offset).emitLane(builder),
                /*isWrite=*/false, /*localityHint=*/2, /*isDataCache=*/true);
        }
        return emitSteps(streams, inLhs + group * unroll * stride,
                         k * extent + group * unroll, unroll, carried);
      });
  int64_t done = extent - extent % unroll;
  return emitSteps(streams, inLhs + done * stride, k * extent + done,
                   extent - done, result);
}

Index ProductEmitter::offsetAlong(ArrayRef<Geometry::Axis> axes,
                                  const Index &number) {
  Index offset;
  for (auto [index, axis] : llvm::zip_equal(
           number.unflatten(builder, Geometry::extents(axes), 1), axes))
    offset = offset + index * axis.stride;
  return offset;
}

/// Large weights come from main memory. While one panel is in use, its tiles
/// take turns to fetch a part of the next.
std::optional<Index> ProductEmitter::startOfPrefetch(const Tile &tile) {
  int64_t allPanels = geometry.batch * panels;
  if (allPanels * depth * panelWidth * elementBytes <= reusedBytes ||
      tiles == 1)
    return std::nullopt;
  Value next = (tile.batch * panels + tile.panel + 1).emitLane(builder);
  next = arith::MinUIOp::create(builder, next,
                                Index(allPanels - 1).emitLane(builder));
  Index part = tile.number.divide(builder, unroll, 1).second;
  return (Index::variable(next, 0, allPanels - 1) * depth +
          part * (depth / unroll)) *
         panelWidth;
}

void ProductEmitter::emitTile(const Tile &tile) {
  Streams streams{{},
                  (tile.batch * panels + tile.panel) * depth * panelWidth,
                  divideCeilSigned(tile.width, lanes),
                  startOfPrefetch(tile)};
  Index matrixStart = offsetAlong(geometry.batchAxes, tile.batch);
  for (int64_t row : llvm::seq(tile.height))
    streams.rowStarts.push_back(
        matrixStart + offsetAlong(geometry.rowAxes, tile.firstRow + row));
  Values sums = emitDepth(streams, 0, 0, 0,
                          Values(tile.height * streams.vectors,
                                 math.identity(prim::BinaryKind::Add, lanes)));

  for (auto [position, sum] : llvm::enumerate(sums)) {
    auto [row, vector] =
        std::div(static_cast<int64_t>(position), streams.vectors);
    int64_t count = std::min(lanes, tile.width - vector * lanes);
    Index offset = tile.batch * geometry.resultBatchStride +
                   (tile.firstRow + row) * geometry.resultRowStride +
                   tile.panel * panelWidth + vector * lanes +
                   Index::lane(count);
    elements.emitEpilogue(
        product,
        count == lanes
            ? sum
            : vector::ShuffleOp::create(builder, sum, sum, axisRange(0, count)),
        offset);
  }
}

void ProductEmitter::emitAt(const Index &batch, const Index &tileNumber,
                            const Index &panel) {
  int64_t fullPanels = geometry.columns / panelWidth;
  auto withRows = [&](const Index &firstRow, int64_t height) {
    builder.split(
        panel, fullPanels, panels,
        [&](const Index &full) {
          emitTile({batch, tileNumber, firstRow, height, full, panelWidth});
        },
        [&](const Index &) {
          emitTile({batch, tileNumber, firstRow, height, fullPanels,
                    geometry.columns % panelWidth});
        });
  };
  builder.split(
      tileNumber, tallTiles, tiles,
      [&](const Index &tall) { withRows(tall * tallHeight, tallHeight); },
      [&](const Index &beyond) {
        withRows(beyond * (tallHeight - 1) + tallTiles * tallHeight,
                 tallHeight - 1);
      });
}

/// A block size of at most about `wanted` that divides `count` evenly.
static int64_t evenBlock(int64_t count, int64_t wanted) {
  return divideCeilSigned(
      count, divideCeilSigned(count, std::max<int64_t>(wanted, 1)));
}

void ProductEmitter::emit() {
  // Multiply-adds run some eight times faster here than operations do in a
  // plain loop.
  int64_t tilesPerTask = divideCeilSigned(
      8 * operationsPerTask, std::max(tallHeight, int64_t(4)) * panelWidth *
                                 std::max(depth, int64_t(1)));
  int64_t tileBlock = 0, panelBlock = 0;
  if (panelsOutermost) {
    // Windows overlap, so rows take less room than their depth suggests.
    int64_t rowBytes =
        std::min(depth, llvm::product_of(sizesOf(lhs)) / rows) * elementBytes;
    tileBlock = evenBlock(
        tiles, reusedBytes / (tallHeight * std::max<int64_t>(rowBytes, 1)));
    panelBlock = evenBlock(panels, tilesPerTask / tileBlock);
  } else {
    panelBlock = evenBlock(panels, tiles > 8 ? panels : tilesPerTask);
    tileBlock = evenBlock(tiles, tilesPerTask / panelBlock);
  }

  builder.addTasks(
      {geometry.batch, divideCeilSigned(tiles, tileBlock),
       divideCeilSigned(panels, panelBlock)},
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
  if (!llvm::is_contained(sizesOf(product->getResult(0)), 0))
    ProductEmitter(elements, product, unit).emit();
}
