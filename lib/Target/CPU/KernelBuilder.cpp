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

void KernelBuilder::addTasks(const Shape &grid,
                             function_ref<void(ArrayRef<Index>)> body) {
  Dim count = grid.numElements();
  if (count == 0)
    return;
  // Unsigned, so that earlier tasks wrap around and fail the test too.
  Value own = arith::SubIOp::create(*this, task, valueOf(tasks));
  Value isOurs = arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, own,
                                       valueOf(count));
  tasks = tasks + count;
  auto branch = scf::IfOp::create(*this, isOurs);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  SmallVector<Index, 4> point =
      Index::variable(own, 0, count - 1).unflatten(*this, grid, 1);
  for (auto [index, size] : llvm::zip_equal(point, grid))
    index = index.within(*this, size, 1);
  body(point);
}

void KernelBuilder::loopBetween(const Index &first, const Index &end, Dim count,
                                function_ref<void(const Index &)> body) {
  Value from = first.emitLane(*this), to = end.emitLane(*this);
  auto loop = scf::ForOp::create(*this, from, to, valueOf(1));
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  body(Index::variable(loop.getInductionVar(), 0, count - 1));
}

void KernelBuilder::loop(Dim count, function_ref<void(const Index &)> body) {
  accumulate(count, {}, [&](const Index &step, ValueRange) {
    body(step);
    return Values();
  });
}

void KernelBuilder::loopOverBlock(const Index &block, Dim size, Dim count,
                                  function_ref<void(const Index &)> body) {
  if (provablyAtMost(count, size))
    return loop(count, body);
  if (size == 1)
    return body(block);
  Index end = (block + 1) * size;
  if (!divideExactly(count, size)) {
    Value unclipped = end.emitLane(*this);
    end = Index::variable(
        arith::MinUIOp::create(*this, unclipped, valueOf(count)), 0, count);
  }
  loopBetween(block * size, end, count, body);
}

KernelBuilder::Values KernelBuilder::accumulate(
    Dim count, ValueRange initial,
    function_ref<Values(const Index &, ValueRange)> body) {
  if (count == 0 || count == 1)
    return count == 0 ? Values(initial) : body(0, initial);
  Value first = valueOf(0), end = valueOf(count), one = valueOf(1);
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

SmallVector<KernelBuilder::Run> KernelBuilder::runsOver(Dim size,
                                                        int64_t lanes) {
  SmallVector<Run> runs;
  for (Dim done = 0; done != size;
       lanes = lanes > 8 && lanes % 4 == 0 ? lanes / 4 : 1) {
    if (Dim left = size - done; left.isFixed())
      lanes = done == 0 ? std::min(lanes, left.value()) : left.value();
    Dim count = floorDiv(size - done, lanes);
    runs.push_back({done, count, lanes});
    done = done + count * lanes;
  }
  return runs;
}

Index KernelBuilder::positionIn(const Run &run, const Index &vector, Dim size) {
  return (Index::of(*this, run.first) + vector * run.lanes +
          Index::lane(run.lanes))
      .within(*this, size, run.lanes);
}

void KernelBuilder::visitVector(const Index &number, Dim size, int64_t lanes,
                                VectorBody body) {
  Dim whole = floorDiv(size, lanes);
  auto visitTail = [&](const Index &) {
    for (const Run &run : runsOver(size, lanes))
      if (run.lanes != lanes)
        loop(run.count, [&](const Index &vector) {
          body(positionIn(run, vector, size), run.lanes);
        });
  };
  split(
      number, whole, ceilDiv(size, lanes),
      [&](const Index &vector) {
        body(positionIn({0, whole, lanes}, vector, size), lanes);
      },
      visitTail);
}

void KernelBuilder::dispatch(const Index &index,
                             function_ref<void(int64_t)> body) {
  Value value = index.emitLane(*this);
  InsertionGuard guard(*this);
  for (int64_t candidate = index.high().value();
       candidate > index.low().value(); --candidate) {
    Value matches = arith::CmpIOp::create(*this, arith::CmpIPredicate::eq,
                                          value, valueOf(candidate));
    auto branch = scf::IfOp::create(*this, matches, /*withElseRegion=*/true);
    setInsertionPointToStart(branch.thenBlock());
    body(candidate);
    setInsertionPointToStart(branch.elseBlock());
  }
  body(index.low().value());
}

void KernelBuilder::split(const Index &index, Dim boundary, Dim count,
                          function_ref<void(const Index &)> below,
                          function_ref<void(const Index &)> above) {
  if (boundary == 0 || provablyAtMost(count, boundary))
    return boundary == 0 ? above(index) : below(index);
  Value value = index.emitLane(*this);
  Value isBelow = arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, value,
                                        valueOf(boundary));
  auto branch = scf::IfOp::create(*this, isBelow, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  below(Index::variable(value, 0, boundary - 1));
  setInsertionPointToStart(branch.elseBlock());
  above(Index::variable(value, boundary, count - 1) +
        Index::of(*this, 0 - boundary));
}

Value KernelBuilder::viewFrom(Value buffer, const Index &offset) {
  Value start = offset.emitLane(*this);
  Value size = memref::DimOp::create(*this, buffer, 0);
  size = arith::SubIOp::create(*this, size, start);
  return memref::ReinterpretCastOp::create(*this, buffer, OpFoldResult(start),
                                           OpFoldResult(size),
                                           OpFoldResult(getIndexAttr(1)));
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
