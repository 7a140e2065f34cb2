//===- ExpandGradient.cpp - Calls of gradient functions -------------------===//
//
// The part of `BodyTyper` for MindSpore's `GradOperation`. A gradient function
// is a closure over the callable and its parameters, and to call it is to call
// that inside a `prim.grad`. What is decided here is only which tensors are
// inputs and outputs, and how their gradients are packed.
//
//===----------------------------------------------------------------------===//

#include "BodyTyper.h"

#include "Values.h"
#include "graft/Operators/TensorScope.h"

using namespace mlir;
using namespace graft;

Outcome BodyTyper::visit(GradOp op) {
  if (!isCallable(op.getCallee().getType()))
    return fail(op, "the first input must be something to call, but got " +
                        spellType(op.getCallee().getType()));
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value parameters = op.getParameters() ? op.getParameters()
                                        : pack(builder, PackKind::Tuple, {});
  if (Type type = parameters.getType();
      !isSequence(type) || !llvm::all_of(partsOf(type), llvm::IsaPred<RefType>))
    return fail(op, "the second input must be a tuple of parameters, and not "
                    "of values computed from them, but got " +
                        spellType(type));
  Value function = ValueOfOp::create(
      builder,
      builder.getType<GradientType>(op.getGetAll(), op.getGetByList(),
                                    op.getSensParam(), op.getGetValue()));
  return replace(op, pack(builder, PackKind::Partial,
                          {function, op.getCallee(), parameters}));
}

Outcome BodyTyper::visit(StopGradientOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  return replace(op, mapTensors(builder, op.getInput(), /*onlyTensors=*/false,
                                [&](Value tensor) -> Value {
                                  return prim::CustomGradientOp::create(
                                      builder, asTensor(builder, tensor),
                                      ValueRange());
                                }));
}

namespace {
/// One call of a gradient function: the callable, the parameters, the arguments
/// and perhaps the sensitivity.
class GradientCall {
public:
  GradientCall(CallOp call, GradientType flags)
      : builder(call.getLoc(), call), flags(flags),
        callee(call.getArguments()[0]),
        parameters(unpack(builder, call.getArguments()[1])),
        arguments(call.getArguments().drop_front(2)) {
    if (flags.getSensParam())
      sensitivity = arguments.pop_back_val();
  }

  /// Builds a `prim.grad` without results, whose body yields the untyped call.
  Block &begin();

  /// Gives what the gradient function returns, once the body is typed. Null
  /// after an error.
  Value finish();

private:
  ValueRange differentiatedArguments() const {
    return ValueRange(arguments).take_front(
        flags.getGetAll() ? arguments.size() : !flags.getGetByList());
  }

  FailureOr<SmallVector<Value>> makeSeeds(Type output, ValueRange leaves);
  Value packGradients(ValueRange ofInputs, ValueRange ofParameters);

  ImplicitLocOpBuilder builder;
  GradientType flags;
  Value callee;
  SmallVector<Value> parameters;
  SmallVector<Value> arguments;
  Value sensitivity;
  /// The tensors and parameters in the differentiated arguments.
  SmallVector<Value> inputs;
  /// The listed parameters, each once.
  llvm::SetVector<Type> distinct;
  prim::GradOp draft;
};
} // namespace

Block &GradientCall::begin() {
  for (Value argument : differentiatedArguments())
    inputs.append(tensorsIn(builder, argument));
  distinct.insert_range(ValueRange(parameters).getTypes());
  auto keys = llvm::map_to_vector(
      distinct, [](Type type) { return cast<RefType>(type).getKey(); });
  draft = prim::GradOp::create(builder, TypeRange(), readAll(builder, inputs),
                               ValueRange(), builder.getStrArrayAttr(keys));

  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(&draft.getBodyRegion());
  SmallVector<Value> passed = arguments;
  for (Value &argument :
       MutableArrayRef(passed).take_front(differentiatedArguments().size()))
    argument = mapTensors(
        builder, argument, /*onlyTensors=*/false, [&](Value tensor) -> Value {
          return body->addArgument(tensorTypeOf(tensor.getType()),
                                   builder.getLoc());
        });
  prim::YieldOp::create(
      builder,
      CallOp::create(builder, builder.getType<AnyType>(), callee, passed)
          .getResult());
  return *body;
}

FailureOr<SmallVector<Value>> GradientCall::makeSeeds(Type output,
                                                      ValueRange leaves) {
  if (sensitivity && !fitsAsGradient(sensitivity.getType(), output))
    return builder.emitError() << "the sensitivity must have the output's type "
                               << spellType(output) << ", but got "
                               << spellType(sensitivity.getType());
  if (sensitivity) {
    SmallVector<Value> seeds = tensorsIn(builder, sensitivity);
    for (auto [seed, leaf] : llvm::zip_equal(seeds, leaves))
      seed = convert(builder, seed, leaf.getType());
    return seeds;
  }
  TensorScope scope(builder, builder.getLoc());
  return llvm::map_to_vector(leaves, [](Value leaf) {
    return TensorScope::unwrap(full(prim::specOf(leaf), 1));
  });
}

Value GradientCall::packGradients(ValueRange ofInputs,
                                  ValueRange ofParameters) {
  // To pass a parameter as an input is one more read of it.
  TensorScope scope(builder, builder.getLoc());
  DenseMap<Type, Value> totals;
  for (auto [parameter, gradient] : llvm::zip_equal(distinct, ofParameters))
    totals[parameter] = gradient;
  for (auto [input, gradient] : llvm::zip_equal(inputs, ofInputs))
    if (auto total = totals.find(input.getType()); total != totals.end())
      total->second = TensorScope::unwrap(TensorScope::wrap(total->second) +
                                          TensorScope::wrap(gradient));
  Value byList = pack(builder, PackKind::Tuple,
                      llvm::map_to_vector(parameters, [&](Value parameter) {
                        return totals[parameter.getType()];
                      }));

  size_t next = 0;
  Value byInput = mapTensors(
      builder, pack(builder, PackKind::Tuple, differentiatedArguments()),
      /*onlyTensors=*/true, [&](Value) { return ofInputs[next++]; });
  if (flags.getGetByList())
    return flags.getGetAll() ? pack(builder, PackKind::Tuple, {byInput, byList})
                             : byList;
  return flags.getGetAll() || partsOf(byInput.getType()).empty()
             ? byInput
             : unpack(builder, byInput).front();
}

Value GradientCall::finish() {
  Operation *yield = draft.getBody()->getTerminator();
  Value output = yield->getOperand(0);
  ImplicitLocOpBuilder inside(builder.getLoc(), yield);
  SmallVector<Value> leaves = readAll(inside, tensorsIn(inside, output));
  yield->insertOperands(0, leaves);
  std::optional<SmallVector<Value>> seeds = makeSeeds(output.getType(), leaves);
  if (!seeds)
    return nullptr;

  SmallVector<Type> types(draft.getInputs().getTypes());
  llvm::append_range(types, llvm::map_range(distinct, tensorTypeOf));
  llvm::append_range(types, yield->getOperandTypes());
  auto op = prim::GradOp::create(builder, types, draft.getInputs(), *seeds,
                                 draft.getParameters());
  op.getBodyRegion().takeBody(draft.getBodyRegion());
  draft.erase();

  Value gradients =
      packGradients(op.getResults().take_front(inputs.size()),
                    op.getResults().slice(inputs.size(), distinct.size()));
  return flags.getGetValue() ? pack(builder, PackKind::Tuple,
                                    {op.getResults().back(), gradients})
                             : gradients;
}

Outcome BodyTyper::callGradient(CallOp op, GradientType flags) {
  if (op.getArguments().size() < 2 + size_t(flags.getSensParam()))
    return fail(op, "a gradient function with 'sens_param' takes the "
                    "sensitivity last, but got no input");
  GradientCall call(op, flags);
  Outcome outcome = typeBlock(call.begin());
  return outcome == Outcome::Typed ? replace(op, call.finish()) : outcome;
}
