//===- Loops.cpp - The gradient of a loop of unknown length ---------------===//
//
// A tape of all states would have to grow at run time. Instead the loop counts
// its steps, and the backward pass finds the states again from a few:
//
//   unwind(state, count, gradient):
//     run the steps in 16 pieces, and keep the state before each piece
//     for each piece, from last to first:
//       gradient = it is one step ? sweep that : unwind(the piece)
//
// So memory is planned as for any recursion, and the result can be
// differentiated again. The price is one more forward run for each factor of 16
// in the count.
//
//===----------------------------------------------------------------------===//

#include "Sweep.h"

#include "Replay.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace graft;
using namespace graft::autodiff;

static constexpr int64_t pieces = 16;
/// Enough for 2^32 steps.
static constexpr int64_t levels = 8;

static bool countsSteps(prim::LoopOp op, unsigned position) {
  auto next = op.getBody()
                  ->getTerminator()
                  ->getOperand(position)
                  .getDefiningOp<prim::BinaryOp>();
  return next && next.getKind() == prim::BinaryKind::Add &&
         next.getLhs() == op.getBody()->getArgument(position) &&
         prim::specOf(next.getType()) == TensorSpec{ElementType::I64, {}} &&
         matchPattern(next.getRhs(), m_One()) &&
         matchPattern(op.getState()[position], m_Zero());
}

/// Builds a loop whose `step` is given the state and the number of steps
/// before, and gives the next state and whether to go on. The loop's last
/// result is its count.
static prim::LoopOp
buildCountedLoop(ValueRange initial,
                 llvm::function_ref<Values(ValueRange, Tensor)> step) {
  TensorScope &scope = TensorScope::current();
  Values state = joined(initial, TensorScope::unwrap(integer(0)));
  auto loop = prim::LoopOp::create(scope.builder, scope.loc,
                                   TypeRange(ValueRange(state)), state);
  OpBuilder::InsertionGuard guard(scope.builder);
  Block *body = scope.builder.createBlock(
      &loop.getBodyRegion(), {}, loop.getResultTypes(),
      SmallVector<Location>(state.size(), scope.loc));
  Tensor count = TensorScope::wrap(body->getArguments().back()) + 1;
  Values next = step(body->getArguments().drop_back(), count);
  next.insert(std::prev(next.end()), TensorScope::unwrap(count));
  prim::YieldOp::create(scope.builder, scope.loc, next);
  return loop;
}

std::pair<prim::LoopOp, Value> autodiff::countSteps(OpBuilder &builder,
                                                    prim::LoopOp op) {
  for (OpResult result : op.getResults())
    if (countsSteps(op, result.getResultNumber()))
      return {op, result};
  TensorScope scope(builder, op.getLoc());
  prim::LoopOp counted =
      buildCountedLoop(op.getState(), [&](ValueRange state, Tensor) {
        return inlineCopy(builder, *op.getBody(), state);
      });
  return {counted, counted.getResults().back()};
}

/// The loop's body as a function from the state and `captures` to the next
/// state.
static func::FuncOp outlineStep(Differentiator &differentiator, prim::LoopOp op,
                                Values &captures) {
  llvm::SetVector<Value> outside;
  getUsedValuesDefinedAbove(op->getRegions(), outside);
  // Constants go along, so that they can still be folded.
  auto isConstant = [](Value value) {
    return isa_and_present<prim::ConstantOp, prim::WeightOp>(
        value.getDefiningOp());
  };
  llvm::copy_if(outside, std::back_inserter(captures), std::not_fn(isConstant));

  func::FuncOp step = differentiator.addFunction(
      op.getLoc(), "step", ValueRange(joined(op.getState(), captures)),
      op.getResultTypes());
  auto builder = OpBuilder::atBlockEnd(&step.front());
  IRMapping mapping;
  mapping.map(captures, step.getArguments().take_back(captures.size()));
  for (Value constant : llvm::make_filter_range(outside, isConstant))
    builder.clone(*constant.getDefiningOp(), mapping);
  Values next =
      inlineCopy(builder, *op.getBody(),
                 step.getArguments().drop_back(captures.size()), mapping);
  markReplayed(step.front());
  func::ReturnOp::create(builder, op.getLoc(), ValueRange(next).drop_back());
  return step;
}

static Values call(func::FuncOp function, ValueRange arguments) {
  TensorScope &scope = TensorScope::current();
  return func::CallOp::create(scope.builder, scope.loc, function, arguments)
      .getResults();
}

/// The state after `count` steps, which may be none.
static Values advance(func::FuncOp step, ValueRange initial,
                      ValueRange captures, Tensor count) {
  return branch(count, 2, initial, [&](size_t position) -> Values {
    if (position == 0)
      return initial;
    return buildCountedLoop(initial,
                            [&](ValueRange state, Tensor done) {
                              Values next = call(step, joined(state, captures));
                              return joined(next,
                                            TensorScope::unwrap(done < count));
                            })
        .getResults()
        .drop_back();
  });
}

/// Fills `unwind`, which takes what `step` does, a count, and what it returns:
/// the gradients of the `carried` state, then the captures' gradients so far.
static void buildUnwind(func::FuncOp unwind, func::FuncOp step,
                        func::FuncOp stepBack, size_t carried) {
  auto builder = OpBuilder::atBlockEnd(&unwind.front());
  TensorScope scope(builder, unwind.getLoc());
  ValueRange arguments = unwind.getArguments(),
             forward = arguments.take_front(step.getNumArguments());
  ValueRange captures = forward.drop_front(step.getNumResults());
  Tensor count = TensorScope::wrap(arguments[forward.size()]);

  // Pieces are a power of 16 long, so that nearly every call has all 16.
  SmallVector<double> powers{1};
  while (powers.back() < 0x1p56)
    powers.push_back(powers.back() * pieces);
  Tensor lengths = table({ElementType::I64, {std::ssize(powers)}}, powers);
  Tensor length = reshape(
      reduce(Reduction::Max, where(lengths < count, lengths, 1), 0), {});
  Tensor remaining = count - iota(pieces) * length;

  Tensors sequences =
      scan(TensorScope::wrap(forward.drop_back(captures.size())),
           where(remaining > length, length, 0), /*reverse=*/false,
           [&](ArrayRef<Tensor> state, ArrayRef<Tensor> steps) {
             return ScanResult{
                 TensorScope::wrap(advance(step, TensorScope::unwrap(state),
                                           captures, steps[0])),
                 Tensors(state)};
           })
          .outputs;
  sequences.push_back(maximum(minimum(remaining, length), 0));

  auto unwindPiece = [&](ArrayRef<Tensor> state, ArrayRef<Tensor> steps) {
    Values gradients = TensorScope::unwrap(state),
           start = joined(TensorScope::unwrap(steps.drop_back()), captures);
    Values next =
        branch(steps.back(), 3, unwind.getResultTypes(), [&](size_t stepCount) {
          if (stepCount == 0)
            return gradients;
          if (stepCount > 1)
            return call(unwind, joined(start, TensorScope::unwrap(steps.back()),
                                       gradients));
          Values shares =
              call(stepBack,
                   joined(start, ValueRange(gradients).take_front(carried)));
          return joined(ValueRange(shares).take_front(carried),
                        sums(ValueRange(gradients).drop_front(carried),
                             ValueRange(shares).drop_front(carried)));
        });
    return ScanResult{TensorScope::wrap(next), {}};
  };
  ScanResult result =
      scan(TensorScope::wrap(arguments.take_back(unwind.getNumResults())),
           sequences, /*reverse=*/true, unwindPiece);
  func::ReturnOp::create(builder, unwind.getLoc(),
                         TensorScope::unwrap(result.state));
}

void Sweep::visit(prim::LoopOp op) {
  Values captures;
  func::FuncOp step = outlineStep(differentiator, op, captures);
  Positions carried = activePositions(op.getResults()), wanted = carried;
  for (unsigned position : activePositions(captures))
    wanted.push_back(op.getNumResults() + position);
  func::FuncOp stepBack = differentiator.backwardOf(step, wanted, carried);

  Values forward = joined(op.getState(), captures),
         targets = select(forward, wanted);
  auto [counted, count] = countSteps(builder, op);
  if (counted != op)
    markReplayed(*counted.getBody());
  Values finalGradients = gradientsOf(select(op.getResults(), carried));
  Values arguments =
      joined(forward, count, finalGradients,
             zerosLike(ValueRange(targets).drop_front(carried.size())));
  func::FuncOp unwind =
      differentiator.addFunction(TensorScope::current().loc, "unwind",
                                 ValueRange(arguments), ValueRange(targets));
  unwind->setAttr(prim::PrimDialect::depthAttr,
                  builder.getI64IntegerAttr(levels));
  buildUnwind(unwind, step, stepBack, carried.size());
  accumulate(targets, call(unwind, arguments));
}
