//===- ControlFlow.h - Loops and branches ---------------------------------===//
//
// Each function calls the bodies that it is given once, to build them.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_CONTROLFLOW_H
#define GRAFT_OPERATORS_CONTROLFLOW_H

#include "graft/Operators/Tensor.h"

namespace graft {

struct ScanResult {
  Tensors state;
  Tensors outputs;
};

/// A loop over axis 0 of `sequences`. Gives the last state, and the outputs
/// stacked.
ScanResult
scan(ArrayRef<Tensor> state, ArrayRef<Tensor> sequences, bool reverse,
     function_ref<ScanResult(ArrayRef<Tensor> state, ArrayRef<Tensor> steps)>
         step);

/// Runs `step` at least once. It gives the next state, and then a scalar bool:
/// whether to go on.
Tensors repeatWhile(ArrayRef<Tensor> state,
                    function_ref<Tensors(ArrayRef<Tensor> state)> step);

/// Runs one of two bodies, by the one element of `condition`. `onTrue` is built
/// first.
Tensors branch(Tensor condition, function_ref<Tensors()> onTrue,
               function_ref<Tensors()> onFalse);

/// The heads of one of the node's subgraphs, given its variables.
Tensors callSubgraph(size_t index, ArrayRef<Tensor> inputs);

} // namespace graft

#endif // GRAFT_OPERATORS_CONTROLFLOW_H
