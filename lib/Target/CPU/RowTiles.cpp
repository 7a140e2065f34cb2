//===- RowTiles.cpp - Dividing a product's rows into tiles ----------------===//

#include "RowTiles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using llvm::divideCeilSigned;

RowTiles::RowTiles(KernelBuilder &builder, Dim rows, Index first,
                   const Index &count, ArrayRef<int64_t> counts,
                   int64_t maxHeight)
    : builder(builder), rows(rows), first(std::move(first)) {
  for (int64_t each : counts) {
    int64_t parts = divideCeilSigned(each, maxHeight);
    heights.append({divideCeilSigned(each, parts), each / parts});
  }
  llvm::sort(heights, std::greater());
  heights.erase(llvm::unique(heights), heights.end());

  Value total = counts.size() == 1 ? builder.valueOf(counts.front())
                                   : count.emitLane(builder);
  tiles = builder.createOrFold<arith::DivUIOp>(
      builder.createOrFold<arith::AddIOp>(total,
                                          builder.valueOf(maxHeight - 1)),
      builder.valueOf(maxHeight));
  shortHeight = builder.createOrFold<arith::DivUIOp>(total, tiles);
  tallTiles = builder.createOrFold<arith::RemUIOp>(total, tiles);
}

Index RowTiles::size() const { return Index::variable(tiles, 0, rows); }

Value RowTiles::heightOf(const Index &tile) const {
  Value isTall = arith::CmpIOp::create(builder, arith::CmpIPredicate::ult,
                                       tile.emitLane(builder), tallTiles);
  return arith::AddIOp::create(
      builder, shortHeight,
      arith::IndexCastUIOp::create(builder, builder.getIndexType(), isTall));
}

Index RowTiles::firstRowOf(const Index &tile, int64_t height) const {
  Value number = tile.emitLane(builder);
  Value before = builder.createOrFold<arith::AddIOp>(
      builder.createOrFold<arith::MulIOp>(number, shortHeight),
      builder.createOrFold<arith::MinUIOp>(number, tallTiles));
  return builder.narrow(first + Index::variable(before, 0, rows),
                        rows - (height - 1));
}
