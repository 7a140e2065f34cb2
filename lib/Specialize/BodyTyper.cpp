//===- BodyTyper.cpp - Give every value of a function its type ------------===//

#include "BodyTyper.h"

#include "Graft/Diagnostics.h"
#include "Rewrites.h"
#include "graft/Import/Builtins.h"
#include "graft/Operators/TensorScope.h"

using namespace mlir;
using namespace graft;

Outcome graft::replace(Operation *op, Value value) {
  if (!value)
    return Outcome::Failed;
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
  return Outcome::Typed;
}

Outcome graft::fail(Operation *op, const Twine &message) {
  emitError(op->getLoc(), message);
  return Outcome::Failed;
}

std::pair<size_t, size_t> TypeLimits::measure(Type type) {
  if (auto found = known.find(type); found != known.end())
    return found->second;
  size_t size = 1, depth = 0;
  for (Type part : partsOf(type)) {
    auto [partSize, partDepth] = measure(part);
    size += partSize;
    depth = std::max(depth, partDepth + 1);
  }
  return known[type] = {size, depth};
}

Outcome BodyTyper::typeBlock(Block &block) {
  // A visit only adds ops just before its own, so all up to `done` are typed.
  Operation *done = nullptr;
  while (Operation *op = done ? done->getNextNode() : &block.front()) {
    bool isFinished = !isa<OperatorOp>(op) && isTyped(op->getResults()) &&
                      !(isa<UnpackOp>(op) && op->getNumResults() == 0);
    if (isFinished)
      done = op;
    else if (Outcome outcome = visit(op); outcome != Outcome::Typed)
      return outcome;
  }
  return Outcome::Typed;
}

Outcome BodyTyper::visit(Operation *op) {
  return TypeSwitch<Operation *, Outcome>(op)
      .Case<PackOp, UnpackOp, GetItemOp, OperatorOp, CallOp, SwitchOp,
            SwitchLayerOp, GradOp, StopGradientOp, OverrideGradientOp>(
          [&](auto known) { return visit(known); })
      .Case([](ForgetOp forget) { return replace(forget, forget.getInput()); })
      .Case([](HyperMapOp map) {
        return succeeded(expandHyperMap(map)) ? Outcome::Typed
                                              : Outcome::Failed;
      })

      .Default([](Operation *other) {
        return fail(other, "cannot infer the type of " +
                               other->getName().getStringRef());
      });
}

Outcome BodyTyper::visit(PackOp op) {
  if (op.getKind() == PackKind::Partial &&
      !isCallable(op.getParts().front().getType()))
    return fail(op, "the first input must be something to call, but got " +
                        spellType(op.getParts().front().getType()));
  Type type =
      getPackedType(op.getContext(), op.getKind(), op.getOperandTypes());
  if (!limits.allow(type))
    return fail(op,
                formatv("a value may have at most {0} parts, nested {1} deep",
                        TypeLimits::maxSize, TypeLimits::maxDepth));
  op.getResult().setType(type);
  return Outcome::Typed;
}

Outcome BodyTyper::visit(UnpackOp op) {
  Type type = op.getInput().getType();
  if (!isSequence(type) || partsOf(type).size() != op.getNumResults())
    return fail(
        op,
        formatv("{0} names need a tuple or a list of that length, but got {1}",
                op.getNumResults(), spellType(type)));
  if (op.getNumResults() != 0) {
    ImplicitLocOpBuilder builder(op.getLoc(), op);
    op.replaceAllUsesWith(unpack(builder, op.getInput()));
  }
  op.erase();
  return Outcome::Typed;
}

static std::optional<int64_t> constantIndex(Value value) {
  auto index = constantOf<IntegerAttr>(value.getType());
  return index && index.getType().isInteger(64) ? std::optional(index.getInt())
                                                : std::nullopt;
}

static Outcome pickPart(Operation *op, Value sequence, int64_t index) {
  if (!isSequence(sequence.getType()))
    return fail(op, "needs a tuple or a list, but got " +
                        spellType(sequence.getType()));
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  ValueRange parts = unpack(builder, sequence);
  auto size = static_cast<int64_t>(parts.size());
  if (index < -size || index >= size)
    return fail(
        op, formatv("the index must be in [{0}, {1}) for this {2}, but got {3}",
                    -size, size, stringifyEnum(*packKindOf(sequence.getType())),
                    index));
  return replace(op, parts[index < 0 ? index + size : index]);
}

Outcome BodyTyper::visit(GetItemOp op) {
  if (std::optional<int64_t> index = constantIndex(op.getIndex()))
    return pickPart(op, op.getSequence(), *index);
  Type type = op.getIndex().getType();
  return fail(op, "the index must be a constant Int, but got " +
                      spellType(type) +
                      (isa<NumberType>(type) || constantOf<prim::DimAttr>(type)
                           ? " that is known only at run time"
                           : ""));
}

Outcome BodyTyper::visit(OperatorOp op) {
  FailureOr<Node> node = configureNode(op);
  if (failed(node))
    return Outcome::Failed;
  FailureOr<SmallVector<Value>> results =
      expandOperator(op, *node, measuredSizes, precision);
  if (failed(results))
    return Outcome::Failed;
  op.replaceAllUsesWith(*results);
  op.erase();
  return Outcome::Typed;
}

Outcome BodyTyper::visit(CallOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Type callee = op.getCallee().getType();
  if (auto builtin = dyn_cast<BuiltinType>(callee))
    return replace(
        op, applyBuiltin(builder,
                         withOperator(op.getLoc(), builtin.getOperatorName()),
                         builtin.getOperatorName(), op.getArguments(), {}));

  if (auto gradient = dyn_cast<GradientType>(callee))
    return callGradient(op, gradient);

  if (isa<ClosureType>(callee)) {
    SmallVector<Value> operands(unpack(builder, op.getCallee()));
    llvm::append_range(operands, op.getArguments());
    op->setOperands(operands);
    return Outcome::Typed;
  }

  if (isa<ChoiceType>(callee)) {
    ValueRange parts = unpack(builder, op.getCallee());
    return branch(op, parts.front(), parts.size() - 1,
                  [&](ImplicitLocOpBuilder &inside, size_t position) {
                    return CallOp::create(inside, op.getType(),
                                          parts[position + 1],
                                          op.getArguments());
                  });
  }

  auto name = constantOf<FlatSymbolRefAttr>(callee);
  Operation *symbol = name ? symbols.lookup(name.getAttr()) : nullptr;
  if (auto set = dyn_cast_if_present<OverloadSetOp>(symbol))
    return succeeded(resolveOverload(op, set)) ? Outcome::Typed
                                               : Outcome::Failed;
  if (auto function = dyn_cast_if_present<func::FuncOp>(symbol);
      function && !function.isExternal())
    return callFunction(op, function);
  return fail(op, "cannot call a value of type " + spellType(callee));
}

/// The element of a Number, or of a tensor that has just one.
static std::optional<ElementType> singleElement(Type type) {
  if (Type element = numberElement(type))
    type = RankedTensorType::get({}, element);
  Type tensor = tensorTypeOf(type);
  return tensor && prim::specOf(tensor).shape.numElements() == 1
             ? std::optional(prim::specOf(tensor).element)
             : std::nullopt;
}

static Tensor asIndex(ImplicitLocOpBuilder &builder, Value value) {
  return graft::cast(reshape(TensorScope::wrap(asTensor(builder, value)), {}),
                     ElementType::I64);
}

Outcome BodyTyper::visit(SwitchOp op) {
  Type condition = op.getCondition().getType();
  if (singleElement(condition) != ElementType::Bool)
    return fail(op, "the condition must be a Bool or a bool tensor of one "
                    "element, but got " +
                        spellType(condition));
  if (auto known = constantOf<BoolAttr>(condition))
    return replace(op, known.getValue() ? op.getOnTrue() : op.getOnFalse());
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  TensorScope scope(builder, op.getLoc());
  return choose(op, TensorScope::unwrap(asIndex(builder, op.getCondition())),
                {op.getOnFalse(), op.getOnTrue()});
}

Outcome BodyTyper::visit(SwitchLayerOp op) {
  if (std::optional<int64_t> index = constantIndex(op.getIndex()))
    return pickPart(op, op.getAlternatives(), *index);
  std::optional<ElementType> element = singleElement(op.getIndex().getType());
  if (!element || !isInteger(*element))
    return fail(op, "the index must be an Int or an integer tensor of one "
                    "element, but got " +
                        spellType(op.getIndex().getType()));
  if (Type type = op.getAlternatives().getType();
      !isSequence(type) || partsOf(type).empty())
    return fail(op, "needs a tuple or a list to pick from, but got " +
                        spellType(type));

  ImplicitLocOpBuilder builder(op.getLoc(), op);
  TensorScope scope(builder, op.getLoc());
  ValueRange alternatives = unpack(builder, op.getAlternatives());
  Tensor index = asIndex(builder, op.getIndex());
  Tensor fromEnd = maximum(index + static_cast<double>(alternatives.size()), 0);
  return choose(op, TensorScope::unwrap(where(index < 0, fromEnd, index)),
                alternatives);
}

Outcome BodyTyper::choose(Operation *op, Value index, ValueRange alternatives) {
  // Choices are merged, not nested, or one that a loop carries would grow with
  // each step.
  if (!llvm::all_of(alternatives.getTypes(), isCallable) ||
      llvm::any_of(alternatives.getTypes(), llvm::IsaPred<ChoiceType>))
    return branch(op, index, alternatives.size(),
                  [&](ImplicitLocOpBuilder &, size_t position) {
                    return alternatives[position];
                  });
  // Nothing branches until the choice is called.
  SmallVector<Value> parts{index};
  llvm::append_range(parts, alternatives);
  OpBuilder builder(op);
  return replace(
      op, AssembleOp::create(builder, op->getLoc(),
                             builder.getType<ChoiceType>(
                                 SmallVector<Type>(alternatives.getTypes())),
                             parts));
}

Outcome BodyTyper::branch(
    Operation *op, Value index, size_t count,
    llvm::function_ref<Value(ImplicitLocOpBuilder &, size_t)> fill) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto branches =
      prim::CaseOp::create(builder, op->getResultTypes(), index, count);
  SmallVector<Operation *> yields;
  Type common;
  for (auto [position, region] : llvm::enumerate(branches.getBranches())) {
    builder.createBlock(&region);
    Operation *yield = prim::YieldOp::create(builder, fill(builder, position));
    Outcome outcome = typeBlock(region.front());
    if (outcome == Outcome::Failed)
      return outcome;
    isIncomplete |= outcome == Outcome::Pending;
    if (outcome == Outcome::Pending)
      continue;
    Type type = yield->getOperand(0).getType(),
         joined = join(common ? common : type, type);
    if (!joined)
      return fail(
          op,
          "a choice at run time must give one type, but its branches give " +
              spellType(common) + " and " + spellType(type));
    common = joined;
    yields.push_back(yield);
  }
  if (!common)
    return Outcome::Pending;

  for (Operation *yield : yields) {
    builder.setInsertionPoint(yield);
    yield->setOperand(0, convert(builder, yield->getOperand(0), common));
  }
  branches.getResult(0).setType(common);
  return replace(op, branches.getResult(0));
}
