//===- MindSpore.h - MindSpore's operators --------------------------------===//

#ifndef GRAFT_OPERATORS_MINDSPORE_H
#define GRAFT_OPERATORS_MINDSPORE_H

#include "graft/Operators/Operator.h"

namespace graft::mindspore {

/// The operators of Graft graphs. Each gives one value, which may be a tuple.
const OperatorTable &operators();

} // namespace graft::mindspore

#endif // GRAFT_OPERATORS_MINDSPORE_H
