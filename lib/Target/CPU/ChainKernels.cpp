//===- ChainKernels.cpp - Keep what passes between kernels in the cache ---===//
//
//   %s = call @scores(%q, %k)
//   %p = call @softmax(%s)        =>    %y, %scratch = call @chain0(%q, %k, %v)
//   %y = call @weigh(%p, %v)
//
// Attention, normalisations, Winograd's three steps and MobileNet's blocks all
// become chains by this one rule. Products of one input, such as attention's
// three projections, become one launch too.
//
// Requires: kernels are formed and scheduled.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/CPU/Passes.h"

#include "CPU/Ops.h"
#include "Chain.h"
#include "Prim/Marks.h"
#include "ProductGeometry.h"
#include "graft/Transforms/KernelSet.h"
#include "graft/Transforms/Launches.h"
#include "graft/abi.h"

namespace graft::cpu {
#define GEN_PASS_DEF_CHAINKERNELS
#include "graft/Target/CPU/Passes.h.inc"
} // namespace graft::cpu

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using prim::shapeOf;

// Times are in multiply-adds of a product. In one of those, a core can also
// move a byte to or from the last-level cache.

/// The share of its time that a product loses if only `rows` rows meet its
/// weights at once: to short tiles, and to waiting for the weights.
static double lossWithRows(double rows, double weightBytes) {
  double waiting = weightBytes > sharedCacheBytes ? 4 : 0.3;
  return 8 / (rows * rows) + (weightBytes > reusedBytes ? waiting / rows : 0);
}

/// The time to write and read back a byte of a tensor of this size.
static double timePerByte(double bytes) {
  if (bytes > sharedCacheBytes)
    return 3;
  return bytes > reusedBytes ? 1 : 0.25;
}

/// The time that `chain` saves; negative if it does not pay.
static double savingOf(const Chain &chain) {
  constexpr double launchTime = 20'000, taskTime = 4'000;
  TypicalSize typical(chain.getStages().front().launch);
  double tasks = typical(chain.grid().numElements());
  double slotBytes = typical(chain.getSlotSize()) * sizeof(float);
  if (slotBytes > sharedCacheBytes)
    return -1;
  double scratchTime = std::max(0.0, 1 - reusedBytes / slotBytes) / 2;
  double saved = 0, lost = 0, work = 0;
  for (const Chain::Stage &stage : chain.getStages()) {
    double bytes =
        typical(prim::specOf(stage.launch->getResult(0)).sizeInBytes());
    double own = bytes;
    if (stage.schedule.kind == Schedule::Kind::Product) {
      Operation *product = stage.schedule.scheduled.getDefiningOp();
      ProductGeometry geometry(product);
      Dim rows = geometry.rows.extents.numElements(),
          matrices = geometry.outerMatrices();
      double weightBytes =
          typical(prim::specOf(product->getOperand(1)).sizeInBytes()) /
          typical(matrices);
      own = typical(shapeOf(stage.schedule.scheduled).numElements() *
                    geometry.depth.extents.numElements());
      lost += own * std::max(0.0, lossWithRows(typical(matrices * rows) / tasks,
                                               weightBytes) -
                                      lossWithRows(typical(rows), weightBytes));
    }
    work += own;
    if (&stage == &chain.getStages().front())
      continue;
    saved += launchTime + bytes * (timePerByte(bytes) - scratchTime);
    // Most tasks copy the lines that they keep, and each thread's first
    // computes all that it shares.
    constexpr double threads = 4;
    const Band &band = stage.band;
    lost += stage.kept * bytes / band.step / 4 +
            band.overlap() * own * (threads - 1) / typical(band.lines());
  }
  // At the end, threads wait for the last task.
  return saved - lost - tasks * taskTime - work / tasks / 3;
}

/// The launch before the first stage of `chain` that is the latest to make an
/// operand of some stage, and is not in `refused`.
static func::CallOp nextProducer(const Chain &chain,
                                 const DenseSet<Operation *> &refused) {
  Operation *first = chain.getStages().back().launch;
  func::CallOp latest;
  for (const Chain::Stage &stage : chain.getStages())
    for (Value operand : stage.launch->getOperands())
      if (auto producer = storageOf(operand).getDefiningOp<func::CallOp>();
          producer && producer->getBlock() == first->getBlock() &&
          producer->isBeforeInBlock(first) && !refused.contains(producer) &&
          (!latest || latest->isBeforeInBlock(producer)))
        latest = producer;
  return latest;
}

namespace {
class Search {
public:
  Search(func::CallOp last, const SymbolTable &symbols)
      : last(last), symbols(symbols) {}

  /// The chain that ends in `last` and saves most, if any pays.
  std::optional<Chain> run();

private:
  /// Tries chains of each length.
  void tryBand(const Band &band);
  void tryLines(Dim images, Dim height);

  func::CallOp last;
  const SymbolTable &symbols;
  std::optional<Chain> best;
  double bestSaving = 0;
};
} // namespace

void Search::tryBand(const Band &band) {
  constexpr size_t longest = 10;
  Chain chain(symbols, band);
  if (!chain.prepend(last))
    return;
  DenseSet<Operation *> refused;
  while (func::CallOp producer = nextProducer(chain, refused)) {
    if (chain.getStages().size() == longest)
      break;
    if (!chain.prepend(producer)) {
      refused.insert(producer);
    } else if (double saving = savingOf(chain); saving > bestSaving) {
      bestSaving = saving;
      best = chain;
    }
  }
}

void Search::tryLines(Dim images, Dim height) {
  auto lines = int64_t(TypicalSize(last)(height));
  // Short steps must suit the tiles of some stages, and long ones should divide
  // the lines evenly.
  constexpr int64_t shortStep = 12;
  for (int64_t step = 1; step <= lines && lines > 1; step += 1 + step / 8) {
    int64_t even =
        llvm::divideCeilSigned(lines, llvm::divideCeilSigned(lines, step));
    tryBand({images, height, step <= shortStep ? step : even});
  }
}

std::optional<Chain> Search::run() {
  // Lines may be those of the last stage, or of what it reads.
  SmallVector<Shape> shapes;
  for (Value operand : last.getOperands())
    if (kernelOf(storageOf(operand).getDefiningOp(), symbols) &&
        2 * TypicalSize(last)(prim::specOf(operand).sizeInBytes()) >
            reusedBytes)
      shapes.append({shapeOf(operand), shapeOf(storageOf(operand))});
  if (shapes.empty())
    return std::nullopt;
  shapes.push_back(shapeOf(last.getResult(0)));
  shapes.push_back(shapeOf(
      Schedule::choose(kernelOf(last, symbols), /*tune=*/true).scheduled));

  SmallVector<std::pair<Dim, Dim>> cuts;
  for (const Shape &shape : shapes)
    for (int64_t axis = 0; axis + 1 < shape.rank(); ++axis) {
      Dim images = shape.slice(0, axis).numElements();
      for (std::pair<Dim, Dim> cut : {std::pair(images, shape[axis]),
                                      std::pair(Dim(1), images * shape[axis])})
        if (!llvm::is_contained(cuts, cut))
          cuts.push_back(cut);
    }
  for (auto [images, height] : cuts)
    tryLines(images, height);
  return best;
}

namespace {
class Merger {
public:
  explicit Merger(ModuleOp module) : kernels(module, "chain") {}

  void formChains(Block &block);
  void mergeSiblings(Block &block);

private:
  /// Replaces `launches`, which are in program order, by one that has the
  /// `results` among theirs, and that of `scratch` if there is one.
  void merge(ArrayRef<func::CallOp> launches, SmallVector<Value> results,
             ScratchOp scratch);

  KernelSet kernels;
};
} // namespace

void Merger::merge(ArrayRef<func::CallOp> launches, SmallVector<Value> results,
                   ScratchOp scratch) {
  llvm::SetVector<Operation *> ops;
  if (scratch) {
    ops.insert(scratch);
    results.push_back(scratch);
  }
  for (func::CallOp launch : launches) {
    for (Value operand : launch.getOperands()) {
      if (!ops.contains(storageOf(operand).getDefiningOp()))
        continue;
      SmallVector<Operation *> aliases;
      for (; isAlias(operand.getDefiningOp());
           operand = operand.getDefiningOp()->getOperand(0))
        aliases.push_back(operand.getDefiningOp());
      ops.insert_range(llvm::reverse(aliases));
    }
    ops.insert(launch);
  }
  func::CallOp merged = kernels.outline(
      ops.getArrayRef(), results,
      prim::joinLocations(llvm::map_to_vector(
          launches, [](func::CallOp launch) { return launch.getLoc(); })));
  for (auto [old, result] : llvm::zip_equal(results, merged.getResults()))
    old.replaceAllUsesWith(result);
  for (Operation *op : llvm::reverse(ops))
    op->erase();
}

/// How many threads may work on `chain`. Each needs room of its own.
static int64_t slotsFor(const Chain &chain) {
  constexpr double room = 8 << 20;
  constexpr int64_t fewest = 8;
  double slotBytes =
      TypicalSize(chain.getStages().front().launch)(chain.getSlotSize()) *
      sizeof(float);
  return std::clamp<int64_t>(int64_t(room / slotBytes), fewest,
                             GRAFT_ABI1_MAX_SLOTS);
}

void Merger::formChains(Block &block) {
  auto launches = llvm::to_vector(block.getOps<func::CallOp>());
  DenseSet<Operation *> taken;
  std::vector<Chain> chains;
  // Nothing changes until all is decided, since MLIR would number the block
  // anew after each change.
  for (func::CallOp last : llvm::reverse(launches)) {
    func::FuncOp kernel = kernelOf(last, kernels.getSymbols());
    if (taken.contains(last) || !kernel || kernel.isExternal() ||
        last.getNumResults() != 1)
      continue;
    if (std::optional<Chain> chain = Search(last, kernels.getSymbols()).run()) {
      for (const Chain::Stage &stage : chain->getStages())
        taken.insert(stage.launch);
      chains.push_back(std::move(*chain));
    }
  }

  for (const Chain &chain : chains) {
    auto stages = llvm::map_to_vector(
        llvm::reverse(chain.getStages()),
        [](const Chain::Stage &stage) { return stage.launch; });
    int64_t slots = slotsFor(chain);
    OpBuilder builder(stages.back());
    const Band &band = chain.getBand();
    merge(stages, {stages.back().getResult(0)},
          ScratchOp::create(
              builder, stages.back().getLoc(),
              prim::getTensorType(builder.getContext(),
                                  {ElementType::F32, chain.scratchFor(slots)}),
              band.images, band.height, band.step, slots));
  }
}

void Merger::mergeSiblings(Block &block) {
  auto inputOf = [&](func::CallOp launch) -> Value {
    func::FuncOp kernel = kernelOf(launch, kernels.getSymbols());
    if (!kernel || kernel.isExternal() || kernel.getNumResults() != 1 ||
        !kernel.getOps<prim::InsertOp>().empty())
      return nullptr;
    for (auto product : kernel.getOps<PackedMatMulOp>())
      if (auto lhs = dyn_cast<BlockArgument>(product.getLhs()))
        return storageOf(launch.getOperand(lhs.getArgNumber()));
    return nullptr;
  };

  // A launch waits for its siblings as long as nothing reads its result.
  constexpr size_t mostSiblings = 4;
  std::vector<SmallVector<func::CallOp>> groups;
  DenseMap<Value, size_t> open;
  DenseMap<Value, Value> inputsOfResults;
  for (Operation &op : block) {
    op.walk([&](Operation *reader) {
      for (Value operand : reader->getOperands())
        if (!isAlias(reader))
          open.erase(inputsOfResults.lookup(storageOf(operand)));
    });
    auto launch = dyn_cast<func::CallOp>(op);
    Value input = launch ? inputOf(launch) : nullptr;
    if (!input)
      continue;
    auto [entry, isNew] = open.try_emplace(input, groups.size());
    auto &group = isNew ? groups.emplace_back() : groups[entry->second];
    group.push_back(launch);
    inputsOfResults[launch.getResult(0)] = input;
    if (group.size() == mostSiblings)
      open.erase(entry);
  }

  for (ArrayRef<func::CallOp> group : groups) {
    if (group.size() == 1)
      continue;
    auto results = llvm::map_to_vector(
        group, [](func::CallOp launch) { return Value(launch.getResult(0)); });
    for (Value result : llvm::drop_end(results))
      moveAliases(result, group.back());
    merge(group, results, nullptr);
  }
}

namespace {
struct ChainKernels : cpu::impl::ChainKernelsBase<ChainKernels> {
  void runOnOperation() override {
    // No kernel may pass what could measure a size that it uses.
    if (getOperation()->hasAttr(prim::PrimDialect::measuredAttr))
      return;
    SmallVector<Block *> blocks;
    forEachHostBlock(getOperation(),
                     [&](Block &block) { blocks.push_back(&block); });
    Merger merger(getOperation());
    for (Block *block : blocks) {
      merger.formChains(*block);
      merger.mergeSiblings(*block);
    }
  }
};
} // namespace
