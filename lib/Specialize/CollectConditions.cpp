//===- CollectConditions.cpp - Checks for the start of a call -------------===//
//
// Gathers on each entry what its named dimensions must satisfy, before any op
// is folded away. A condition on a size that depends on data waits until the
// last such size in it has been measured.
//
// Requires: functions are specialized.
// Ensures:  no `prim.require` remains, and the module lists the measured sizes.
//
//===----------------------------------------------------------------------===//

#include "graft/Specialize/Passes.h"

#include "Graft/Diagnostics.h"
#include "Graft/Ops.h"
#include "Prim/Conditions.h"

namespace graft {
#define GEN_PASS_DEF_COLLECTCONDITIONS
#include "graft/Specialize/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;

namespace {
class Collector {
public:
  Collector(const SymbolTable &symbols, NamedAttrList &measured)
      : symbols(symbols), measured(measured), builder(symbols.getOp()) {}

  /// Visits the ops in the order in which they would first run.
  void visit(func::FuncOp function);

  SmallVector<Attribute> conditions;

private:
  void visitType(Type type, Location loc);
  void add(ArrayRef<prim::Condition> found, Location loc);

  const SymbolTable &symbols;
  NamedAttrList &measured;
  Builder builder;
  DenseSet<Operation *> visited;
  /// Types and margins.
  DenseSet<const void *> seen;
  SmallVector<StringRef> measuredInOrder;
};
} // namespace

void Collector::add(ArrayRef<prim::Condition> found, Location loc) {
  for (const auto &[margin, rule] : found) {
    auto attribute = builder.getAttr<prim::DimAttr>(margin);
    if (!seen.insert(attribute.getAsOpaquePointer()).second)
      continue;
    SmallVector<StringRef> names = margin.names();
    auto latest =
        llvm::find_if(llvm::reverse(measuredInOrder), [&](StringRef name) {
          return llvm::is_contained(names, name);
        });
    conditions.push_back(builder.getAttr<prim::ConditionAttr>(
        attribute, builder.getStringAttr(nodePrefix(loc) + rule),
        builder.getStringAttr(latest == measuredInOrder.rend() ? ""
                                                               : *latest)));
  }
}

void Collector::visitType(Type type, Location loc) {
  if (seen.insert(type.getAsOpaquePointer()).second && prim::isTensor(type))
    add(prim::conditionsOf(prim::specOf(type)), loc);
}

void Collector::visit(func::FuncOp function) {
  if (function.isExternal() || !visited.insert(function).second)
    return;
  for (BlockArgument argument : function.getArguments())
    visitType(argument.getType(), argument.getLoc());
  function.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      visit(symbols.lookup<func::FuncOp>(call.getCalleeAttr().getAttr()));
    if (auto measure = dyn_cast<prim::MeasureOp>(op)) {
      measuredInOrder.push_back(measure.getDimension());
      measured.set(measure.getDimension(), measure.getMostAttr());
    }
    if (op->getNumRegions() == 0 && prim::hasNamedSizes(op))
      add(prim::conditionsOf(op), op->getLoc());
    for (Type type : op->getResultTypes())
      visitType(type, op->getLoc());
  });
}

namespace {
struct CollectConditions
    : graft::impl::CollectConditionsBase<CollectConditions> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SymbolTable symbols(module);
    NamedAttrList measured;
    for (func::FuncOp entry : module.getOps<func::FuncOp>()) {
      if (!entry.isPublic())
        continue;
      Collector collector(symbols, measured);
      collector.visit(entry);
      if (!collector.conditions.empty())
        entry->setAttr(prim::PrimDialect::conditionsAttr,
                       ArrayAttr::get(&getContext(), collector.conditions));
    }
    if (!measured.empty())
      module->setAttr(prim::PrimDialect::measuredAttr,
                      measured.getDictionary(&getContext()));
    module.walk([](prim::RequireOp op) { op.erase(); });
  }
};
} // namespace
