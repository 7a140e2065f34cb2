//===- Functions.h - The mathematics that frameworks share ----------------===//
//
// Compositions of primitives. A framework's operator is a thin adapter that
// translates its attributes and conventions into a call of one of these.
//
//===----------------------------------------------------------------------===//

#ifndef GRAFT_OPERATORS_FUNCTIONS_H
#define GRAFT_OPERATORS_FUNCTIONS_H

#include "graft/Operators/Dimensions.h"
#include "graft/Operators/Functions/Elementary.h"
#include "graft/Operators/Functions/Indexing.h"
#include "graft/Operators/Functions/Matrices.h"
#include "graft/Operators/Functions/Neural.h"
#include "graft/Operators/Functions/Random.h"
#include "graft/Operators/Functions/Shapes.h"
#include "graft/Operators/Functions/Signals.h"
#include "graft/Operators/Functions/Vision.h"
#include "graft/Operators/Gradients.h"
#include "graft/Operators/Runtime.h"

#endif // GRAFT_OPERATORS_FUNCTIONS_H
