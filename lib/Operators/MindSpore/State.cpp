//===- State.cpp - MindSpore's assignments and optimizers -----------------===//

#include "Families.h"
#include "graft/Operators/Gradients.h"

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

namespace {
struct ApplyMomentum {
  bool nesterov = false;
  double gradientScale = 1;

  void describe(Schema &schema) {
    schema.summary("One step of gradient descent with momentum, which assigns "
                   "`accumulation` and `variable`.");
    schema.attr("use_nesterov", nesterov, "Whether the step looks ahead");
    schema.attr("gradient_scale", gradientScale,
                "Multiplies the gradient first");
    schema.ignore({"use_locking"});
    for (StringRef name :
         {"variable", "accumulation", "learning_rate", "gradient", "momentum"})
      schema.input(name);
  }

  Tensor build(Variable variable, Variable accumulation, const Datum &rate,
               const Datum &gradient, const Datum &momentum) const {
    ElementType element = variable.value.element();
    Tensor slope = valueFor(variable, gradient) * gradientScale,
           decay = asTensor(momentum, element);
    Tensor velocity = accumulation.assign(accumulation.value * decay + slope);
    Tensor step = nesterov ? velocity * decay + slope : velocity;
    Tensor next = variable.value - step * asTensor(rate, element);
    return withoutGradient(variable.assign(next),
                           {next, variable.value, accumulation.value, slope});
  }
};
} // namespace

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
  table.add<ApplyMomentum>("ApplyMomentum");
}
