//===- AddGradientOutputs.cpp - NNVM's Gradient pass ----------------------===//
//
// The importer only notes which variables `--grad` names, because the heads'
// gradients need the heads' types. Once those are inferred, the body of the
// entry moves into a `prim.grad`:
//
//   func @main(%x) -> (heads)    =>    func @main(%x, %sens...) -> (heads,
//   gradients)
//
// Requires: operators are expanded. A function where some remain is left for
// `reject-unresolved` to explain.
//
//===----------------------------------------------------------------------===//

#include "graft/Autodiff/Passes.h"

#include "Graft/Ops.h"
#include "Sweep.h"

namespace graft {
#define GEN_PASS_DEF_ADDGRADIENTOUTPUTS
#include "graft/Autodiff/Passes.h.inc"
} // namespace graft

using namespace mlir;
using namespace graft;
using autodiff::joined;
using autodiff::Values;

namespace {
class Wrapper {
public:
  explicit Wrapper(func::FuncOp entry)
      : entry(entry), body(entry.front()),
        builder(ImplicitLocOpBuilder::atBlockTerminator(entry.getLoc(), &body)),
        heads(body.getTerminator()->getOperands()) {
    entry.getAllArgAttrs(argumentAttrs);
    entry.getAllResultAttrs(resultAttrs);
  }

  /// Each variable is an argument's position, or the type of a parameter.
  void run(ArrayAttr variables, bool takesSeeds);

private:
  DictionaryAttr named(const Twine &name) {
    return builder.getDictionaryAttr(builder.getNamedAttr(
        GraftDialect::nameAttr, builder.getStringAttr(name)));
  }

  Values makeSeeds(bool areArguments);
  prim::GradOp wrap(ValueRange inputs, ValueRange seeds,
                    ArrayRef<RefType> parameters, Block &forward);

  func::FuncOp entry;
  Block &body;
  ImplicitLocOpBuilder builder;
  Values heads;
  SmallVector<DictionaryAttr> argumentAttrs, resultAttrs;
};
} // namespace

Values Wrapper::makeSeeds(bool areArguments) {
  TensorScope scope(builder, entry.getLoc());
  Values seeds;
  for (auto [position, head] : llvm::enumerate(heads)) {
    seeds.push_back(areArguments
                        ? body.addArgument(head.getType(), entry.getLoc())
                        : TensorScope::unwrap(full(prim::specOf(head), 1)));
    if (areArguments)
      argumentAttrs.push_back(
          named(GraftDialect::seedsName + "." + Twine(position)));
  }
  return seeds;
}

prim::GradOp Wrapper::wrap(ValueRange inputs, ValueRange seeds,
                           ArrayRef<RefType> parameters, Block &forward) {
  SmallVector<Type> types(inputs.getTypes());
  SmallVector<StringRef> keys;
  for (RefType parameter : parameters) {
    types.push_back(parameter.getTensor());
    keys.push_back(parameter.getKey());
  }
  llvm::append_range(types, ValueRange(heads).getTypes());
  auto op = prim::GradOp::create(builder, types, inputs, seeds,
                                 builder.getStrArrayAttr(keys));

  OpBuilder::InsertionGuard guard(builder);
  Block *inside = builder.createBlock(&op.getBodyRegion());
  inside->getOperations().splice(inside->end(), forward.getOperations());
  prim::YieldOp::create(builder, heads);
  for (Value input : inputs)
    input.replaceUsesWithIf(
        inside->addArgument(input.getType(), input.getLoc()),
        [&](OpOperand &use) { return use.getOwner() != op; });
  return op;
}

void Wrapper::run(ArrayAttr variables, bool takesSeeds) {
  Values inputs;
  SmallVector<RefType> parameters;
  for (Attribute variable : variables) {
    if (auto position = dyn_cast<IntegerAttr>(variable))
      inputs.push_back(body.getArgument(position.getInt()));
    else
      parameters.push_back(cast<RefType>(cast<TypeAttr>(variable).getValue()));
  }

  Operation *exit = body.getTerminator();
  Block forward;
  forward.getOperations().splice(forward.end(), body.getOperations(),
                                 body.begin(), exit->getIterator());
  SmallVector<Type> declaredInputs(body.getArgumentTypes());
  prim::GradOp op = wrap(inputs, makeSeeds(takesSeeds), parameters, forward);

  Values gradients;
  size_t nextInput = 0, nextParameter = 0;
  for (Attribute variable : variables) {
    auto position = dyn_cast<IntegerAttr>(variable);
    StringRef name = position ? argumentAttrs[position.getInt()]
                                    .getAs<StringAttr>(GraftDialect::nameAttr)
                                    .getValue()
                              : parameters[nextParameter].getKey();
    resultAttrs.push_back(named(name + "_grad"));
    gradients.push_back(
        op.getResult(position ? nextInput++ : inputs.size() + nextParameter++));
  }
  ValueRange outputs = op.getResults().take_back(heads.size());
  exit->setOperands(joined(outputs, gradients));

  auto tupleOf = [&](TypeRange parts) -> Type {
    return builder.getTupleType(parts);
  };
  if (takesSeeds)
    declaredInputs.push_back(tupleOf(outputs));
  entry->setAttr(
      GraftDialect::signatureAttr,
      TypeAttr::get(builder.getFunctionType(
          declaredInputs,
          tupleOf({tupleOf(outputs), tupleOf(ValueRange(gradients))}))));
  entry.setFunctionType(builder.getFunctionType(body.getArgumentTypes(),
                                                exit->getOperandTypes()));
  entry.setAllArgAttrs(argumentAttrs);
  entry.setAllResultAttrs(resultAttrs);
}

namespace {
struct AddGradientOutputs
    : graft::impl::AddGradientOutputsBase<AddGradientOutputs> {
  void runOnOperation() override {
    func::FuncOp entry = getOperation();
    auto variables =
        entry->getAttrOfType<ArrayAttr>(GraftDialect::gradientsAttr);
    if (!variables || !entry.getOps<OperatorOp>().empty() ||
        !llvm::all_of(entry.getArgumentTypes(), prim::isTensor) ||
        !llvm::all_of(entry.getResultTypes(), prim::isTensor))
      return;
    entry->removeAttr(GraftDialect::gradientsAttr);
    Wrapper(entry).run(variables,
                       entry->removeAttr(GraftDialect::seedsAttr) != nullptr);
  }
};
} // namespace
