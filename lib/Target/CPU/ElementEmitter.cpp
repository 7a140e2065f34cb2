//===- ElementEmitter.cpp - Elementwise primitives and views --------------===//

#include "ElementEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace graft;
using namespace graft::cpu;
using namespace graft::prim;

ElementEmitter::ElementEmitter(KernelBuilder &builder, func::FuncOp source,
                               ValueRange memrefs, Options options)
    : builder(builder), options(options),
      result(source.front().getTerminator()->getOperand(0)),
      resultBuffer(memrefs.back()) {
  for (auto [tensor, buffer] : llvm::zip(source.getArguments(), memrefs))
    buffers[tensor] = buffer;
}

Value ElementEmitter::scoped(int64_t count, function_ref<Value()> body) {
  llvm::SaveAndRestore inner(lanes, count);
  size_t mark = known.size();
  Value value = body();
  known.resize(mark);
  return value;
}

void ElementEmitter::emitStore(Value tensor, const Index &offset, int64_t count,
                               const Index &target) {
  Value elements = scoped(count, [&] { return at(tensor, offset); });
  builder.store(arithmetic(tensor).toStorage(elements), resultBuffer, target);
}

void ElementEmitter::emitEpilogue(Value anchor, Value elements,
                                  const Index &offset) {
  int64_t count = cast<VectorType>(elements.getType()).getNumElements();
  known.push_back({anchor, offset, count, elements});
  emitStore(result, offset, count, offset);
  known.pop_back();
}

Value ElementEmitter::at(Value tensor, const Index &offset) {
  for (const Known &entry : llvm::reverse(known))
    if (entry.tensor == tensor && entry.lanes == lanes &&
        entry.offset == offset)
      return entry.elements;
  Value buffer = bufferOf(tensor);
  Value elements =
      buffer
          ? arithmetic(tensor).fromStorage(builder.load(buffer, offset, lanes))
          : compute(tensor.getDefiningOp(), offset);
  known.push_back({tensor, offset, lanes, elements});
  return elements;
}

Value ElementEmitter::at(Value tensor, ArrayRef<Index> indices) {
  return at(tensor, Index::flatten(indices, sizesOf(tensor)));
}

ElementEmitter::Indices ElementEmitter::indicesIn(Value tensor,
                                                  const Index &offset) {
  return offset.unflatten(builder, sizesOf(tensor), lanes);
}

Value ElementEmitter::compute(Operation *op, const Index &offset) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ReshapeOp reshape) { return at(reshape.getInput(), offset); })
      .Case<ConstantOp, IotaOp, BroadcastOp, TransposeOp, SliceOp, PadOp,
            GatherOp, ReduceOp, ReduceWindowOp, MatMulOp, ConvOp>(
          [&](auto known) { return compute(known, offset); })
      .Default([&](Operation *) { return computeElementwise(op, offset); });
}

Value ElementEmitter::computeElementwise(Operation *op, const Index &offset) {
  auto x = llvm::map_to_vector<3>(
      op->getOperands(), [&](Value operand) { return at(operand, offset); });
  Arithmetic math = arithmetic(op->getOperand(0));
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](UnaryOp unary) { return math.unary(unary.getKind(), x[0]); })
      .Case([&](BinaryOp binary) {
        return math.binary(binary.getKind(), x[0], x[1]);
      })
      .Case([&](CompareOp compare) {
        return math.compare(compare.getRelation(), x[0], x[1]);
      })
      .Case([&](CastOp cast) {
        return math.castTo(specOf(cast.getType()).element, x[0]);
      })
      .Case([&](SelectOp) {
        return arith::SelectOp::create(builder, x[0], x[1], x[2]);
      })
      .DefaultUnreachable("a primitive has no lowering");
}

Value ElementEmitter::compute(ConstantOp op, const Index &offset) {
  auto values = op.getValue().getValues<Attribute>();
  if (op.getValue().isSplat() || offset.low() == offset.high())
    return arithmetic(op).constant(
        values[op.getValue().isSplat() ? 0 : offset.low()], lanes);

  // A table is a vector, which LLVM puts in its constant pool.
  Arithmetic math = arithmetic(op);
  auto entries = llvm::map_to_vector(values, [&](Attribute value) -> Value {
    return vector::ExtractOp::create(builder, math.constant(value, 1), 0);
  });
  Type type = entries.front().getType();
  Value table = builder.createOrFold<vector::FromElementsOp>(
      VectorType::get(op.getValue().size(), type), entries);
  auto picked =
      llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) -> Value {
        return vector::ExtractOp::create(
            builder, table, OpFoldResult(offset.emitLane(builder, lane)));
      });
  return vector::FromElementsOp::create(builder, VectorType::get(lanes, type),
                                        picked);
}

Value ElementEmitter::compute(IotaOp, const Index &offset) {
  Value indices = builder.createOrFold<vector::BroadcastOp>(
      VectorType::get(lanes, builder.getIndexType()),
      offset.emit(builder, lanes));
  return arith::IndexCastOp::create(
      builder, VectorType::get(lanes, builder.getI64Type()), indices);
}

Value ElementEmitter::compute(BroadcastOp op, const Index &offset) {
  if (op.getAxes().empty())
    return at(op.getInput(), Index(0));
  Indices indices = indicesIn(op, offset);
  return at(op.getInput(),
            llvm::map_to_vector<4>(
                op.getAxes(), [&](int64_t axis) { return indices[axis]; }));
}

Value ElementEmitter::compute(TransposeOp op, const Index &offset) {
  Indices indices = indicesIn(op, offset);
  return at(op.getInput(), llvm::map_to_vector<4>(
                               inverse(op.getPermutation()),
                               [&](int64_t axis) { return indices[axis]; }));
}

Value ElementEmitter::compute(SliceOp op, const Index &offset) {
  Indices indices = indicesIn(op, offset);
  for (auto [index, start, stride] :
       llvm::zip_equal(indices, op.getStarts(), op.getStrides()))
    index = index * stride + start.value();
  return at(op.getInput(), indices);
}

Value ElementEmitter::compute(PadOp op, const Index &offset) {
  Indices indices = indicesIn(op, offset);
  for (auto [index, low] : llvm::zip_equal(indices, op.getLow()))
    index = index + -low.value();
  return guarded(
      op.getInput(), indices, at(op.getValue(), Index(0)),
      [&](ArrayRef<Index> inside) { return at(op.getInput(), inside); });
}

Value ElementEmitter::compute(GatherOp op, const Index &offset) {
  Indices indices = indicesIn(op, offset);
  auto *first = indices.begin() + op.getAxis(),
       *last = first + sizesOf(op.getIndices()).size();
  Index position =
      Index::flatten(ArrayRef(first, last), sizesOf(op.getIndices()));

  // Where all lanes share one index, they can still be neighbours in the input.
  int64_t count = position.isUniform() ? 1 : lanes;
  Value chosen = scoped(count, [&] { return at(op.getIndices(), position); });
  chosen = arith::IndexCastOp::create(
      builder, VectorType::get(count, builder.getIndexType()), chosen);
  if (count == 1)
    chosen = vector::ExtractOp::create(builder, chosen, 0);
  indices.insert(indices.erase(first, last),
                 clamp(chosen, sizesOf(op.getInput())[op.getAxis()]));
  return at(op.getInput(), indices);
}

Index ElementEmitter::clamp(Value index, int64_t size) {
  index = arith::MaxSIOp::create(builder, index,
                                 integerConstant(builder, index.getType(), 0));
  index = arith::MinSIOp::create(
      builder, index, integerConstant(builder, index.getType(), size - 1));
  return Index::variable(index, 0, size - 1);
}

Value ElementEmitter::guarded(Value tensor, Indices indices, Value outside,
                              function_ref<Value(ArrayRef<Index>)> inside) {
  for (auto [index, size] : llvm::zip_equal(indices, sizesOf(tensor)))
    if (size == 0 || index.high() < 0 || index.low() >= size)
      return outside;

  // What all lanes agree on is a branch. Otherwise each lane reads the nearest
  // element, and a mask discards it.
  Value taken, mask;
  for (auto [index, size] : llvm::zip_equal(indices, sizesOf(tensor))) {
    if (index.isWithin(size))
      continue;
    Value value = index.emit(builder, lanes);
    Value isInside =
        arith::CmpIOp::create(builder, arith::CmpIPredicate::ult, value,
                              integerConstant(builder, value.getType(), size));
    Value &condition = index.isUniform() ? taken : mask;
    condition = condition ? arith::AndIOp::create(builder, condition, isInside)
                          : isInside;
    index = index.isUniform() ? Index::variable(value, 0, size - 1)
                              : clamp(value, size);
  }
  auto masked = [&]() -> Value {
    Value elements = inside(indices);
    return mask ? arith::SelectOp::create(builder, mask, elements, outside)
                : elements;
  };
  if (!taken)
    return masked();

  auto branch = scf::IfOp::create(builder, outside.getType(), taken,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, scoped(lanes, masked));
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, outside);
  return branch.getResult(0);
}
