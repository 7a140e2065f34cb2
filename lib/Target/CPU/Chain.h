//===- Chain.h - Kernels that share their tasks ---------------------------===//

#ifndef GRAFT_LIB_TARGET_CPU_CHAIN_H
#define GRAFT_LIB_TARGET_CPU_CHAIN_H

#include "Schedules.h"

namespace graft::cpu {

/// Launches that take a band at a time from first to last, so that what passes
/// between them never leaves the cache.
class Chain {
public:
  using Reads = SmallVector<std::optional<Band>>;

  struct Stage {
    mlir::func::CallOp launch;
    mlir::func::FuncOp kernel;
    Schedule schedule;
    Band band;
    /// Where in a slot its result lies. The last stage's is the chain's.
    Dim place;
    /// How many lines it takes over from the task before.
    int64_t kept;
    /// What it reads of each operand for its band, and for the fresh lines.
    Reads reads, freshReads;
  };

  Chain(const mlir::SymbolTable &symbols, Band band)
      : symbols(&symbols), band(band) {}

  /// Puts `launch` before all stages so far. Fails, changing nothing, unless it
  /// can work in bands and only they read its result.
  bool prepend(mlir::func::CallOp launch);

  /// From last to first.
  ArrayRef<Stage> getStages() const { return stages; }
  const Band &getBand() const { return band; }

  /// The tasks, as images and the bands of each.
  Shape grid() const { return {band.images, ceilDiv(band.height, band.step)}; }
  /// In elements.
  Dim getSlotSize() const { return slotSize; }
  /// The scratch memory with which that many tasks can run at once.
  Shape scratchFor(int64_t slots) const {
    return {smallerOf(grid().numElements(), slots), slotSize};
  }

  /// Calls `emitStage` for each stage of the present task, with the buffers of
  /// its kernel and what it has to do. `buffers` has those of the chain's
  /// arguments and results.
  void emit(KernelBuilder &builder, ArrayRef<Buffer> buffers, mlir::Value slot,
            mlir::Value follows, int64_t lanes,
            function_ref<void(const Stage &, ArrayRef<Buffer>, const Share &)>
                emitStage) const;

private:
  /// What the stages need of `tensor`, if they are all its readers.
  std::optional<Band> demandOn(mlir::Value tensor, Reads Stage::*reads) const;

  const mlir::SymbolTable *symbols;
  Band band;
  SmallVector<Stage, 4> stages;
  Dim slotSize = 0;
};

} // namespace graft::cpu

#endif // GRAFT_LIB_TARGET_CPU_CHAIN_H
