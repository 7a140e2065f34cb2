//===- FormKernels.cpp - Outline each group of primitives -----------------===//
//
//   %e = prim.unary exp %x
//   %y = prim.binary add %e, %b    =>    %y = call @kernel0(%x, %b)
//
// Groups that are equal share one function, so a network's repeated blocks are
// compiled once.
//
// Ensures: other functions hold only calls, weights, reshapes and control flow.
//
//===----------------------------------------------------------------------===//

#include "graft/Transforms/Passes.h"

#include "Fusion.h"
#include "Prim/Marks.h"
#include "Prim/Ops.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"

#include <unordered_map>

namespace graft {
#define GEN_PASS_DEF_FORMKERNELS
#include "graft/Transforms/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

/// What a kernel writes, beginning with the result that decides its loops.
static SmallVector<Value> resultsOf(const FusionGroup &group) {
  SmallVector<Value> results{group.back()->getResult(0)};
  for (Operation *op : ArrayRef(group).drop_back())
    if (isReturned(op))
      results.push_back(op->getResult(0));
  return results;
}

/// A kernel that computes any part of a gradient belongs to the backward pass.
/// Views are left out, since a constant may serve both passes.
static Location locationOf(const FusionGroup &group) {
  bool isBackward = llvm::any_of(group, [](Operation *op) {
    return prim::hasMark(op->getLoc(), prim::Mark::Backward) &&
           cast<prim::FusibleOpInterface>(op).getFusionRole() !=
               prim::FusionRole::View;
  });
  return isBackward
             ? prim::withMark(group.back()->getLoc(), prim::Mark::Backward)
             : group.back()->getLoc();
}

/// A detached copy of `group` as a function. Appends to `inputs` the values
/// that it must be called with.
static OwningOpRef<func::FuncOp> outline(const FusionGroup &group,
                                         SmallVectorImpl<Value> &inputs) {
  Operation *root = group.back();
  OpBuilder builder(root->getContext());
  OwningOpRef<func::FuncOp> kernel = func::FuncOp::create(
      root->getLoc(), "kernel", builder.getFunctionType({}, {}));
  Block *body = kernel->addEntryBlock();
  builder.setInsertionPointToEnd(body);

  IRMapping mapping;
  for (Operation *op : group) {
    for (Value operand : op->getOperands())
      if (!mapping.contains(operand)) {
        mapping.map(operand,
                    body->addArgument(operand.getType(), root->getLoc()));
        inputs.push_back(operand);
      }
    builder.clone(*op, mapping);
  }
  auto exit = func::ReturnOp::create(
      builder, root->getLoc(),
      llvm::map_to_vector(resultsOf(group), [&](Value result) {
        return mapping.lookup(result);
      }));
  kernel->setType(builder.getFunctionType(body->getArgumentTypes(),
                                          exit.getOperandTypes()));
  kernel->setPrivate();
  (*kernel)->setAttr(prim::PrimDialect::kernelAttr, builder.getUnitAttr());
  return kernel;
}

namespace {
/// Adds kernels to a module, unless it has their equal.
class KernelSet {
public:
  explicit KernelSet(ModuleOp module) : symbols(module) {}

  func::FuncOp intern(OwningOpRef<func::FuncOp> kernel) {
    llvm::hash_code hash = hash_value(kernel->getFunctionType());
    for (Operation &op : kernel->front())
      hash = llvm::hash_combine(hash,
                                OperationEquivalence::computeHash(
                                    &op, OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::IgnoreLocations));
    for (auto [key, known] : llvm::make_range(byHash.equal_range(hash)))
      if (OperationEquivalence::isRegionEquivalentTo(
              &known.getBody(), &kernel->getBody(),
              OperationEquivalence::IgnoreLocations))
        return known;

    kernel->setName("kernel" + std::to_string(byHash.size()));
    symbols.insert(*kernel);
    return byHash.emplace(hash, kernel.release())->second;
  }

private:
  SymbolTable symbols;
  std::unordered_multimap<size_t, func::FuncOp> byHash;
};

struct FormKernels : graft::impl::FormKernelsBase<FormKernels> {
  using Base::Base;

  void runOnOperation() override {
    KernelSet kernels(getOperation());
    for (func::FuncOp function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      for (const FusionGroup &group : planFusion(function, fuse)) {
        SmallVector<Value> inputs;
        func::FuncOp kernel = kernels.intern(outline(group, inputs));
        OpBuilder builder(group.back());
        auto call =
            func::CallOp::create(builder, locationOf(group), kernel, inputs);
        for (auto [result, computed] :
             llvm::zip_equal(resultsOf(group), call.getResults()))
          result.replaceUsesWithIf(computed, [&](OpOperand &use) {
            return !llvm::is_contained(group, use.getOwner());
          });
      }
      function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
        if (isa<prim::FusibleOpInterface, prim::WeightOp>(op) &&
            op->use_empty())
          op->erase();
      });
    }
  }
};
} // namespace
