//===- Scans.cpp - The gradient of a loop over sequences ------------------===//
//
// The scan keeps the state that each step begins with. A second scan, in the
// other direction, computes each step again from that and sweeps it.
//
//===----------------------------------------------------------------------===//

#include "Sweep.h"

using namespace mlir;
using namespace graft;
using namespace graft::autodiff;

std::pair<prim::ScanOp, Values> autodiff::recordStates(OpBuilder &builder,
                                                       prim::ScanOp op) {
  size_t stateSize = op.getState().size();
  Dim length = prim::shapeOf(op.getSequences().front()).front();
  Values yielded(op.getBody()->getTerminator()->getOperands());
  SmallVector<Type> types(op.getResultTypes());
  Positions stacks, added;
  for (BlockArgument state :
       op.getBody()->getArguments().take_front(stateSize)) {
    stacks.push_back(
        std::find(yielded.begin() + stateSize, yielded.end(), state) -
        yielded.begin());
    if (stacks.back() < yielded.size())
      continue;
    auto [element, shape] = prim::specOf(state);
    types.push_back(
        prim::getTensorType(op.getContext(), {element, Shape{length} | shape}));
    yielded.push_back(state);
    added.push_back(state.getArgNumber());
  }
  if (added.empty())
    return {op, select(op.getResults(), stacks)};

  auto recorded =
      prim::ScanOp::create(builder, op.getLoc(), types, op.getState(),
                           op.getSequences(), op.getReverse());
  IRMapping mapping;
  op.getBodyRegion().cloneInto(&recorded.getBodyRegion(), mapping);
  Block &body = *recorded.getBody();
  body.getTerminator()->insertOperands(op.getNumResults(),
                                       select(body.getArguments(), added));
  return {recorded, select(recorded.getResults(), stacks)};
}

void Sweep::visit(prim::ScanOp op) {
  size_t stateSize = op.getState().size();
  ValueRange arguments = op.getBody()->getArguments();
  Positions carried = activePositions(arguments.take_front(stateSize)),
            stepped = activePositions(arguments.drop_front(stateSize)), seeded;
  for (OpResult output : op.getResults().drop_front(stateSize))
    if (gradients.contains(output))
      seeded.push_back(output.getResultNumber());
  Positions withGradients = carried;
  llvm::append_range(withGradients, seeded);
  Values captures = activeCaptures(op);

  // The backward state is the gradient of the forward state, then the captures'
  // gradients so far.
  Values finalGradients = gradientsOf(select(op.getResults(), carried));
  Values initial = joined(finalGradients, zerosLike(captures));
  Values sequences = joined(recordStates(builder, op).second, op.getSequences(),
                            seedsFor(select(op.getResults(), seeded)));

  auto stepBack = [&](ArrayRef<Tensor> stateTensors,
                      ArrayRef<Tensor> stepTensors) {
    Values stateValues = TensorScope::unwrap(stateTensors),
           stepValues = TensorScope::unwrap(stepTensors);
    ValueRange state = stateValues, steps = stepValues,
               own = steps.take_front(arguments.size());
    Values yielded =
        inlineCopy(TensorScope::current().builder, *op.getBody(), own);
    Values result = run(differentiator,
                        joined(select(own, carried), captures,
                               select(own.drop_front(stateSize), stepped)),
                        yielded,
                        spread(joined(state.take_front(carried.size()),
                                      steps.take_back(seeded.size())),
                               withGradients, yielded.size()));
    ValueRange shares = result;
    Values totals = sums(state.drop_front(carried.size()),
                         shares.slice(carried.size(), captures.size()));
    return ScanResult{
        TensorScope::wrap(joined(shares.take_front(carried.size()), totals)),
        TensorScope::wrap(shares.take_back(stepped.size()))};
  };
  ScanResult backward =
      scan(TensorScope::wrap(initial), TensorScope::wrap(sequences),
           !op.getReverse(), stepBack);
  accumulate(joined(select(op.getState(), carried), captures),
             TensorScope::unwrap(backward.state));
  accumulate(select(op.getSequences(), stepped),
             TensorScope::unwrap(backward.outputs));
}
