//===- KernelBuilder.cpp - Loops, branches, tasks and memory --------------===//

#include "KernelBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;

KernelBuilder::KernelBuilder(Location loc, Block *body, Value task)
    : ImplicitLocOpBuilder(loc, body, body->end()), task(task) {}

void KernelBuilder::addTasks(ArrayRef<int64_t> grid,
                             function_ref<void(ArrayRef<Index>)> body) {
  int64_t count = llvm::product_of(grid);
  if (count == 0)
    return;
  // Unsigned, so that earlier tasks wrap around and fail the test too.
  Value own = arith::SubIOp::create(*this, task, Index(tasks).emitLane(*this));
  Value isOurs = arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, own,
                                       Index(count).emitLane(*this));
  tasks += count;
  auto branch = scf::IfOp::create(*this, isOurs);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body(Index::variable(own, 0, count - 1).unflatten(*this, grid, 1));
}

void KernelBuilder::loopBetween(Value first, Value end, int64_t count,
                                function_ref<void(const Index &)> body) {
  auto loop = scf::ForOp::create(*this, first, end, Index(1).emitLane(*this));
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  body(Index::variable(loop.getInductionVar(), 0, count - 1));
}

void KernelBuilder::loop(int64_t count,
                         function_ref<void(const Index &)> body) {
  accumulate(count, {}, [&](const Index &step, ValueRange) {
    body(step);
    return Values();
  });
}

void KernelBuilder::loopOverBlock(const Index &block, int64_t size,
                                  int64_t count,
                                  function_ref<void(const Index &)> body) {
  if (size >= count)
    return loop(count, body);
  if (size == 1)
    return body(block);
  Value first = (block * size).emitLane(*this),
        end = (block * size + size).emitLane(*this);
  if (count % size != 0)
    end = arith::MinUIOp::create(*this, end, Index(count).emitLane(*this));
  loopBetween(first, end, count, body);
}

KernelBuilder::Values KernelBuilder::accumulate(
    int64_t count, ValueRange initial,
    function_ref<Values(const Index &, ValueRange)> body) {
  if (count <= 1)
    return count == 0 ? Values(initial) : body(0, initial);
  Value first = Index(0).emitLane(*this), end = Index(count).emitLane(*this),
        one = Index(1).emitLane(*this);
  auto loop =
      scf::ForOp::create(*this, first, end, one, initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  scf::YieldOp::create(
      *this, body(Index::variable(loop.getInductionVar(), 0, count - 1),
                  loop.getRegionIterArgs()));
  return loop.getResults();
}

void KernelBuilder::split(const Index &index, int64_t boundary, int64_t count,
                          function_ref<void(const Index &)> below,
                          function_ref<void(const Index &)> above) {
  if (boundary == 0 || boundary >= count)
    return boundary == 0 ? above(index) : below(index);
  Value value = index.emitLane(*this);
  Value isBelow = arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, value,
                                        Index(boundary).emitLane(*this));
  auto branch = scf::IfOp::create(*this, isBelow, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  below(Index::variable(value, 0, boundary - 1));
  setInsertionPointToStart(branch.elseBlock());
  above(Index::variable(value, boundary, count - 1) + -boundary);
}

Value KernelBuilder::load(Value buffer, const Index &offset, int64_t lanes) {
  auto type = VectorType::get(
      lanes, cast<MemRefType>(buffer.getType()).getElementType());
  auto loadLane = [&](int64_t lane) -> Value {
    return memref::LoadOp::create(*this, buffer, offset.emitLane(*this, lane));
  };
  if (offset.isUniform())
    return vector::BroadcastOp::create(*this, type, loadLane(0));
  if (offset.laneStride() == 1)
    return vector::LoadOp::create(*this, type, buffer, offset.emitLane(*this));
  return vector::FromElementsOp::create(
      *this, type, llvm::map_to_vector(llvm::seq(lanes), loadLane));
}

void KernelBuilder::store(Value value, Value buffer, const Index &offset) {
  if (offset.laneStride() == 1) {
    vector::StoreOp::create(*this, value, buffer, offset.emitLane(*this));
    return;
  }
  for (int64_t lane :
       llvm::seq(cast<VectorType>(value.getType()).getNumElements())) {
    Value element = vector::ExtractOp::create(*this, value, lane);
    memref::StoreOp::create(*this, element, buffer,
                            offset.emitLane(*this, lane));
  }
}
