//===- SplitConcats.cpp - Concatenate without copying ---------------------===//
//
//   %z = prim.concat %x, %y    =>    %h = prim.insert %x
//                                    %z = prim.insert %y into %h
//
// Each insertion fuses with the producer of its part, and works in place. Where
// a tensor grows step by step, as in DenseNet, all steps share the last one's
// memory, and the others' readers see slices of that.
//
//===----------------------------------------------------------------------===//

#include "graft/Transforms/Passes.h"

#include "Prim/Ops.h"
#include "graft/Transforms/Launches.h"
#include "mlir/IR/Iterators.h"

namespace graft {
#define GEN_PASS_DEF_SPLITCONCATS
#include "graft/Transforms/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;
using namespace graft::prim;

/// Whether each part is worth a launch, and one is spared a copy.
static bool isWorthSplitting(ConcatOp op) {
  constexpr int64_t smallestPart = 1024;
  return llvm::all_of(op.getInputs(),
                      [](Value part) {
                        return shapeOf(part).numElements().estimate() >=
                               smallestPart;
                      }) &&
         llvm::any_of(op.getInputs(), [&](Value part) {
           auto producer = storageOf(part).getDefiningOp<FusibleOpInterface>();
           return producer && producer.getFusionRole() != FusionRole::View &&
                  producer->getBlock() == op->getBlock() && part.hasOneUse();
         });
}

/// The concatenation that `op` extends, if nothing reads that afterwards.
static ConcatOp findExtended(ConcatOp op) {
  for (Value part : op.getInputs()) {
    auto inner = part.getDefiningOp<ConcatOp>();
    if (inner && inner.getAxis() == op.getAxis() &&
        inner->getBlock() == op->getBlock() && isWorthSplitting(inner) &&
        llvm::count(op.getInputs(), part) == 1 &&
        llvm::none_of(part.getUsers(), [&](Operation *user) {
          return op->isBeforeInBlock(
              op->getBlock()->findAncestorOpInBlock(*user));
        }))
      return inner;
  }
  return nullptr;
}

/// Replaces `steps`, of which each extends the next.
static void split(ArrayRef<ConcatOp> steps) {
  ConcatOp last = steps.front();
  int64_t axis = last.getAxis(), rank = last.getType().getRank();
  Type type = last.getType();

  // Where each input of each step begins in the last one's result.
  SmallVector<Shape> starts;
  Dim next = 0;
  for (size_t step : llvm::seq(steps.size())) {
    Dim start = next;
    starts.emplace_back();
    for (Value part : ConcatOp(steps[step]).getInputs()) {
      if (step + 1 < steps.size() && part.getDefiningOp() == steps[step + 1])
        next = start;
      starts.back().push_back(
          std::exchange(start, start + shapeOf(part)[axis]));
    }
  }

  Value whole, earlier;
  for (size_t step : llvm::reverse(llvm::seq(steps.size()))) {
    ConcatOp op = steps[step];
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    for (auto [part, start] : llvm::zip_equal(op.getInputs(), starts[step]))
      if (part != earlier)
        whole = InsertOp::create(builder, type, part, whole, axis, start);
    Shape corner(rank, 0);
    corner[axis] = starts[step].front();
    earlier = builder.createOrFold<SliceOp>(op.getType(), whole, corner,
                                            Ints(rank, 1));
    op.replaceAllUsesWith(earlier);
    op.erase();
  }
}

namespace {
struct SplitConcats : graft::impl::SplitConcatsBase<SplitConcats> {
  void runOnOperation() override {
    // A later step's size may not have been measured at an earlier one.
    bool mayGrow =
        !getOperation()->getParentOp()->hasAttr(PrimDialect::measuredAttr);
    std::vector<SmallVector<ConcatOp>> groups;
    DenseSet<Operation *> taken;
    getOperation().walk<WalkOrder::PostOrder, ReverseIterator>(
        [&](ConcatOp op) {
          if (taken.contains(op) || !isWorthSplitting(op))
            return;
          groups.emplace_back();
          for (; op && taken.insert(op).second;
               op = mayGrow ? findExtended(op) : nullptr)
            groups.back().push_back(op);
        });
    for (ArrayRef<ConcatOp> steps : groups)
      split(steps);
  }
};
} // namespace
