//===- Bufferize.cpp - Give each tensor of an entry a buffer --------------===//
//
//   func @main(%x) -> tensor<8xf32>      func @main(%call: !host.call)
//     %y = call @kernel0(%x)        =>     %x = host.argument %call[0]
//     return %y                            %y = host.argument %call[1]
//                                          host.launch %call @kernel0(%x) into
//                                          %y
//
// A result is written straight to where it must end up, unless something else
// has claimed it; only then is it copied.
//
// Requires: kernels are formed.
// Ensures:  public functions hold only `host`, `scf` and index arithmetic.
//
//===----------------------------------------------------------------------===//

#include "graft/Target/Host/Passes.h"

#include "Graft/Ops.h"
#include "Host/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace graft::host {
#define GEN_PASS_DEF_BUFFERIZE
#include "graft/Target/Host/Passes.h.inc"
} // namespace graft::host

using namespace mlir;
using namespace graft;
using namespace graft::host;

static int64_t bytesOf(Value tensor) { return prim::specOf(tensor).bytes(); }

/// The tensor whose memory `tensor` shares.
static Value storageOf(Value tensor) {
  while (auto reshape = tensor.getDefiningOp<prim::ReshapeOp>())
    tensor = reshape.getInput();
  return tensor;
}

namespace {
class Bufferizer {
public:
  Bufferizer(Location loc, Block *program)
      : builder(ImplicitLocOpBuilder::atBlockEnd(loc, program)),
        call(program->getArgument(0)) {}

  LogicalResult lowerEntry(Block &body);

private:
  /// The buffer of `tensor`, which is allocated when first asked for.
  Value bufferOf(Value tensor);
  void copy(Value source, Value target, int64_t bytes);

  /// Lowers `block` and leaves `values` in `targets`.
  LogicalResult lowerBlock(Block &block, ValueRange values, ValueRange targets);
  LogicalResult lower(Operation *op);
  LogicalResult lowerScan(prim::ScanOp op);
  void advanceState(prim::ScanOp op, ValueRange state);

  ImplicitLocOpBuilder builder;
  Value call;
  DenseMap<Value, Value> buffers;
};
} // namespace

Value Bufferizer::bufferOf(Value tensor) {
  Value &buffer = buffers[storageOf(tensor)];
  if (!buffer)
    buffer = AllocOp::create(builder, call, bytesOf(tensor), nullptr);
  return buffer;
}

void Bufferizer::copy(Value source, Value target, int64_t bytes) {
  if (source != target && bytes != 0)
    CopyOp::create(builder, source, target, bytes);
}

LogicalResult Bufferizer::lowerBlock(Block &block, ValueRange values,
                                     ValueRange targets) {
  for (auto [value, target] : llvm::zip_equal(values, targets)) {
    Value storage = storageOf(value);
    if (storage.getParentBlock() == &block &&
        isa_and_present<func::CallOp, prim::ScanOp>(storage.getDefiningOp()))
      buffers.try_emplace(storage, target);
  }
  for (Operation &op : block.without_terminator())
    if (failed(lower(&op)))
      return failure();
  for (auto [value, target] : llvm::zip_equal(values, targets))
    copy(bufferOf(value), target, bytesOf(value));
  return success();
}

LogicalResult Bufferizer::lower(Operation *op) {
  builder.setLoc(op->getLoc());
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([](prim::ReshapeOp) { return success(); })
      .Case([&](prim::WeightOp weight) {
        buffers[weight] =
            WeightOp::create(builder, weight.getKey(), bytesOf(weight));
        return success();
      })
      .Case([&](func::CallOp kernel) {
        auto inputs = llvm::map_to_vector(
            kernel.getOperands(), [&](Value input) { return bufferOf(input); });
        Value output = bufferOf(kernel.getResult(0));
        if (bytesOf(kernel.getResult(0)) != 0)
          LaunchOp::create(builder, call, kernel.getCallee(), inputs, output);
        return success();
      })
      .Case([&](prim::ScanOp scan) { return lowerScan(scan); })
      .Default([](Operation *other) {
        return other->emitOpError("must be in a kernel before bufferization");
      });
}

/// Copies the state that a step yielded to where the next step reads it.
void Bufferizer::advanceState(prim::ScanOp op, ValueRange state) {
  ValueRange next =
      op.getBody()->getTerminator()->getOperands().take_front(state.size());
  SmallVector<Value> sources;
  for (auto [value, target] : llvm::zip_equal(next, state)) {
    Value source = bufferOf(value);
    // Parts of the state may trade places, so one that moves is saved before
    // any is overwritten.
    if (source != target && llvm::is_contained(state, source)) {
      Value saved = AllocOp::create(builder, call, bytesOf(value), nullptr);
      copy(std::exchange(source, saved), saved, bytesOf(value));
    }
    sources.push_back(source);
  }
  for (auto [value, source, target] : llvm::zip_equal(next, sources, state))
    copy(source, target, bytesOf(value));
}

LogicalResult Bufferizer::lowerScan(prim::ScanOp op) {
  Block &body = *op.getBody();
  size_t stateSize = op.getState().size();
  auto results = llvm::map_to_vector(
      op.getResults(), [&](Value result) { return bufferOf(result); });
  // The state lives in the buffers of its last value.
  ArrayRef<Value> state = ArrayRef(results).take_front(stateSize);
  for (auto [initial, argument, buffer] :
       llvm::zip(op.getState(), body.getArguments(), state)) {
    copy(bufferOf(initial), buffer, bytesOf(initial));
    buffers[argument] = buffer;
  }

  auto index = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(builder, value);
  };
  int64_t length = prim::shapeOf(op.getSequences().front()).front().value();
  Value first = index(0), end = index(length), one = index(1);
  auto loop = scf::ForOp::create(builder, first, end, one);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Value step = loop.getInductionVar();
  if (op.getReverse())
    step = arith::SubIOp::create(builder, index(length - 1), step);

  for (auto [sequence, argument] : llvm::zip_equal(
           op.getSequences(), body.getArguments().drop_front(stateSize)))
    buffers[argument] =
        StepOp::create(builder, bufferOf(sequence), step, bytesOf(argument));
  ValueRange outputs =
      body.getTerminator()->getOperands().drop_front(stateSize);
  SmallVector<Value> targets;
  for (auto [output, stacked] :
       llvm::zip_equal(outputs, ArrayRef(results).drop_front(stateSize)))
    targets.push_back(StepOp::create(builder, stacked, step, bytesOf(output)));
  if (failed(lowerBlock(body, outputs, targets)))
    return failure();
  advanceState(op, state);
  return success();
}

LogicalResult Bufferizer::lowerEntry(Block &body) {
  uint64_t position = 0;
  for (BlockArgument input : body.getArguments())
    buffers[input] = ArgumentOp::create(builder, call, position++);
  ValueRange results = body.getTerminator()->getOperands();
  auto outputs = llvm::map_to_vector(results, [&](Value) -> Value {
    return ArgumentOp::create(builder, call, position++);
  });
  if (failed(lowerBlock(body, results, outputs)))
    return failure();
  Value ok = arith::ConstantIntOp::create(builder, 0, 32);
  func::ReturnOp::create(builder, ok);
  return success();
}

static ArrayAttr argumentNames(func::FuncOp entry) {
  Builder builder(entry);
  SmallVector<Attribute> names;
  auto add = [&](StringAttr name, const Twine &otherwise) {
    names.push_back(name ? name : builder.getStringAttr(otherwise));
  };
  for (unsigned index : llvm::seq(entry.getNumArguments()))
    add(entry.getArgAttrOfType<StringAttr>(index, GraftDialect::nameAttr),
        "input" + Twine(index));
  for (unsigned index : llvm::seq(entry.getNumResults()))
    add(entry.getResultAttrOfType<StringAttr>(index, GraftDialect::nameAttr),
        "output" + Twine(index));
  return builder.getArrayAttr(names);
}

namespace {
struct Bufferize : host::impl::BufferizeBase<Bufferize> {
  void runOnOperation() override {
    for (func::FuncOp entry :
         llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>())) {
      if (!entry.isPublic())
        continue;
      OpBuilder builder(entry);
      auto program = func::FuncOp::create(
          builder, entry.getLoc(), entry.getName(),
          builder.getFunctionType(builder.getType<CallType>(),
                                  builder.getI32Type()));
      program->setAttr(HostDialect::signatureAttr, entry.getFunctionTypeAttr());
      program->setAttr(HostDialect::namesAttr, argumentNames(entry));
      if (failed(Bufferizer(entry.getLoc(), program.addEntryBlock())
                     .lowerEntry(entry.front())))
        return signalPassFailure();
      entry.erase();
    }
  }
};
} // namespace
