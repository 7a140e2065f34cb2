//===- State.cpp - MindSpore's assignments --------------------------------===//

#include "Families.h"

using namespace graft;
using namespace graft::mindspore;

/// A value for `variable`. A single element may have rank 0 or 1, whichever the
/// parameter has.
static Tensor valueFor(const Variable &variable, const Datum &value) {
  Tensor tensor = asTensor(value, variable.value.element());
  Shape shape = variable.value.shape();
  if (value.getIf<Number>())
    return broadcastTo(tensor, shape);
  if (shape.numElements() == 1 && tensor.shape().numElements() == 1)
    return reshape(tensor, shape);
  tensor = conform(tensor, shape);
  require(tensor.shape() == shape,
          "the parameter has type {0}, but the value has type {1}",
          variable.value.spec(), value.to<Tensor>().spec());
  return tensor;
}

static Tensor assign(Variable variable, const Datum &value) {
  return variable.assign(valueFor(variable, value));
}
static Tensor assignAdd(Variable variable, const Datum &value) {
  return variable.assign(variable.value + valueFor(variable, value));
}
static Tensor assignSub(Variable variable, const Datum &value) {
  return variable.assign(variable.value - valueFor(variable, value));
}

void mindspore::populateStateOps(OperatorTable &table) {
  table.add<Simple<assign, "variable, value",
                   "Gives a parameter a new value, and returns that.">>(
      "Assign");
  table.add<Simple<assignAdd, "variable, value",
                   "Adds to a parameter, and returns its new value.">>(
      "AssignAdd");
  table.add<Simple<assignSub, "variable, value",
                   "Subtracts from a parameter, and returns its new value.">>(
      "AssignSub");
}
