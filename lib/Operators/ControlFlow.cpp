//===- ControlFlow.cpp - Loops and branches -------------------------------===//

#include "graft/Operators/ControlFlow.h"

#include "Build.h"

using namespace graft;
using namespace graft::facade;

static SmallVector<mlir::Type> typesOf(ArrayRef<Tensor> tensors) {
  return llvm::map_to_vector(
      tensors, [](Tensor tensor) { return typeFor(tensor.spec()); });
}

/// Fills `region` with what `body` builds, and gives the types that it yields.
/// An op's result types follow from those, so the op itself comes later.
static SmallVector<mlir::Type>
buildBody(mlir::Region &region, mlir::TypeRange arguments,
          function_ref<Tensors(ArrayRef<Tensor>)> body) {
  TensorScope &scope = TensorScope::current();
  mlir::OpBuilder inside = scope.builder;
  // The block needs its place in the program, so that ops can be verified in it
  // and what it captures can be found.
  mlir::OwningOpRef<prim::LoopOp> holder = prim::LoopOp::create(
      inside, scope.loc, mlir::TypeRange(), mlir::ValueRange());
  mlir::Block *block = inside.createBlock(
      &holder->getBodyRegion(), {}, arguments,
      SmallVector<mlir::Location>(arguments.size(), scope.loc));
  TensorScope bodyScope(inside, scope.loc);
  bodyScope.subgraph = scope.subgraph;
  Tensors yielded = body(TensorScope::wrap(block->getArguments()));
  prim::YieldOp::create(inside, scope.loc, TensorScope::unwrap(yielded));
  region.takeBody(holder->getBodyRegion());
  return typesOf(yielded);
}

/// Makes the first of `tensors` have the types of `models`. `rule` says why.
static Tensors conformAll(Tensors tensors, ArrayRef<Tensor> models,
                          StringRef rule) {
  for (auto [tensor, model] : llvm::zip(tensors, models)) {
    tensor = conform(tensor, model.shape());
    require(tensor.spec() == model.spec(), "{0} {1}, but gives {2}", rule,
            model.spec(), tensor.spec());
  }
  return tensors;
}

static constexpr StringRef stateRule = "a step must keep the state's type";

ScanResult
graft::scan(ArrayRef<Tensor> state, ArrayRef<Tensor> sequences, bool reverse,
            function_ref<ScanResult(ArrayRef<Tensor>, ArrayRef<Tensor>)> step) {
  Dim length = sequences.front().dim(0);
  SmallVector<mlir::Type> types = typesOf(state);
  auto alike = llvm::map_to_vector<4>(
      sequences, [&](Tensor sequence) { return conform(sequence, 0, length); });
  for (Tensor sequence : alike) {
    require(sequence.dim(0) == length,
            "sequences must have one length, but got {0} and {1}", length,
            sequence.dim(0));
    types.push_back(typeFor({sequence.element(), sequence.shape().from(1)}));
  }

  mlir::Region body;
  types = buildBody(body, types, [&](ArrayRef<Tensor> arguments) {
    ScanResult next = step(arguments.take_front(state.size()),
                           arguments.drop_front(state.size()));
    next.state.append(next.outputs);
    return conformAll(next.state, state, stateRule);
  });
  for (mlir::Type &output : llvm::drop_begin(types, state.size())) {
    auto [element, shape] = prim::specOf(output);
    output = typeFor({element, Shape{length} | shape});
  }

  TensorScope &scope = TensorScope::current();
  auto loop = prim::ScanOp::create(scope.builder, scope.loc, types,
                                   TensorScope::unwrap(state),
                                   TensorScope::unwrap(alike), reverse);
  loop.getBodyRegion().takeBody(body);
  return {TensorScope::wrap(loop.getResults().take_front(state.size())),
          TensorScope::wrap(loop.getResults().drop_front(state.size()))};
}

Tensors graft::repeatWhile(ArrayRef<Tensor> state,
                           function_ref<Tensors(ArrayRef<Tensor>)> step) {
  mlir::Region body;
  buildBody(body, typesOf(state), [&](ArrayRef<Tensor> arguments) {
    return conformAll(step(arguments), state, stateRule);
  });
  TensorScope &scope = TensorScope::current();
  auto loop = prim::LoopOp::create(scope.builder, scope.loc, typesOf(state),
                                   TensorScope::unwrap(state));
  loop.getBodyRegion().takeBody(body);
  return TensorScope::wrap(loop.getResults());
}

Tensors graft::branch(Tensor condition, function_ref<Tensors()> onTrue,
                      function_ref<Tensors()> onFalse) {
  require(assumeEqual(condition.shape().numElements(), 1),
          "a condition must have one element, but has type {0}",
          condition.spec());
  Tensor index = cast(!reshape(condition, {}), ElementType::I64);
  mlir::Region first, second;
  Tensors models;
  SmallVector<mlir::Type> types =
      buildBody(first, {}, [&](ArrayRef<Tensor>) { return models = onTrue(); });
  buildBody(second, {}, [&](ArrayRef<Tensor>) {
    Tensors results = onFalse();
    require(results.size() == models.size(),
            "the branches must have equally many results, but have {0} and {1}",
            models.size(), results.size());
    return conformAll(results, models,
                      "the second branch must give the first one's type");
  });

  TensorScope &scope = TensorScope::current();
  auto op = prim::CaseOp::create(scope.builder, scope.loc, types,
                                 TensorScope::unwrap(index), 2);
  op.getRegion(0).takeBody(first);
  op.getRegion(1).takeBody(second);
  return TensorScope::wrap(op.getResults());
}

Tensors graft::callSubgraph(size_t index, ArrayRef<Tensor> inputs) {
  std::optional<Tensors> heads = TensorScope::current().subgraph(index, inputs);
  require(heads.has_value(), "subgraph {0} cannot be expanded", index);
  return *heads;
}
