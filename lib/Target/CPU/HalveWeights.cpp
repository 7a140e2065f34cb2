//===- HalveWeights.cpp - Store large weights as f16 ----------------------===//
//
// Packed matrices and tables of embeddings are nearly all of a model's weights.
// Their readers widen each element as they load it. The casts that this pass
// adds are for `fold-weights` to evaluate.
//
// Requires: weights are folded.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/CPU/Passes.h"

#include "Packing.h"
#include "graft/Transforms/Launches.h"
#include "llvm/Support/Endian.h"

#include <cmath>

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

/// Whether `f16` holds the largest element of `weight` to full precision.
static bool fitsHalf(const TensorData &weight) {
  constexpr float least = 0x1p-14F, greatest = 65504;
  float largest = 0;
  for (size_t at = 0; at < weight.bytes().size(); at += sizeof(float))
    largest = std::fmax(
        largest, std::abs(llvm::bit_cast<float>(llvm::support::endian::read32le(
                     weight.bytes().data() + at))));
  return largest >= least && largest <= greatest;
}

namespace {
class HalveWeights : public PassWrapper<HalveWeights, OperationPass<ModuleOp>> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(HalveWeights)

  explicit HalveWeights(const WeightStore &store) : store(store) {}

  StringRef getArgument() const override { return "halve-weights"; }
  StringRef getDescription() const override {
    return "Store large weights as f16";
  }

  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (isa<PackedMatMulOp, PackedConvOp, StridedMatMulOp>(op))
        halve(op->getOpOperand(1));
      else if (auto gather = dyn_cast<prim::GatherOp>(op))
        halveTable(gather);
    });
  }

private:
  bool halve(OpOperand &use) const {
    auto weight = storageOf(use.get()).getDefiningOp<prim::WeightOp>();
    const auto *stored =
        weight ? store.find(weight.getKey().str()) : store.end();
    constexpr size_t smallestBytes = 1024;
    if (stored == store.end() ||
        stored->second.spec().element != ElementType::F32 ||
        stored->second.bytes().size() < smallestBytes ||
        !fitsHalf(stored->second))
      return false;
    OpBuilder builder(use.getOwner());
    TensorScope scope(builder, use.getOwner()->getLoc());
    use.set(TensorScope::unwrap(
        graft::cast(TensorScope::wrap(use.get()), ElementType::F16)));
    return true;
  }

  void halveTable(prim::GatherOp op) const {
    // A table of single numbers may hold indices, which must stay exact.
    constexpr int64_t shortestRow = 8;
    if (prim::shapeOf(op.getInput())
                .from(op.getAxis() + 1)
                .numElements()
                .estimate() < shortestRow ||
        !halve(op.getInputMutable()))
      return;
    RankedTensorType wide = op.getType();
    OpBuilder builder(op.getContext());
    op.getResult().setType(wide.clone(builder.getF16Type()));
    builder.setInsertionPointAfter(op);
    auto widened = prim::CastOp::create(builder, op.getLoc(), wide, op);
    op.getResult().replaceAllUsesExcept(widened, widened);
  }

  const WeightStore &store;
};
} // namespace

std::unique_ptr<Pass> cpu::createHalveWeights(const WeightStore &store) {
  return std::make_unique<HalveWeights>(store);
}
