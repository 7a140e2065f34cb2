//===- Families.h - MindSpore's operators, by family ----------------------===//

#ifndef GRAFT_LIB_OPERATORS_MINDSPORE_FAMILIES_H
#define GRAFT_LIB_OPERATORS_MINDSPORE_FAMILIES_H

#include "../Simple.h"
#include "graft/Operators/Functions.h"
#include "graft/Operators/MindSpore.h"

namespace graft::mindspore {

void populateArrayOps(OperatorTable &table);
void populateElementwiseOps(OperatorTable &table);
void populateNeuralOps(OperatorTable &table);
void populateScalarOps(OperatorTable &table);
void populateStateOps(OperatorTable &table);

/// A tensor or a Number, cast to `element`.
Tensor asTensor(const Datum &value, ElementType element);

/// Two tensors or Numbers, in the element type that MindSpore's promotion gives
/// them.
std::pair<Tensor, Tensor> promote(const Datum &lhs, const Datum &rhs);

} // namespace graft::mindspore

#endif // GRAFT_LIB_OPERATORS_MINDSPORE_FAMILIES_H
