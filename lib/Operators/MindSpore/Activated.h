//===- Activated.h - MindSpore Lite's `activation_type` -------------------===//

#ifndef GRAFT_LIB_OPERATORS_MINDSPORE_ACTIVATED_H
#define GRAFT_LIB_OPERATORS_MINDSPORE_ACTIVATED_H

#include "Families.h"

namespace graft::mindspore {

struct Activated {
  enum class Kind : uint8_t {
    None,
    Relu,
    Relu1,
    Relu6,
    Sigmoid,
    Tanh,
    Abs,
    Sign,
    Softsign,
    Softplus,
    Selu,
    HardTanh,
    Elu,
    LeakyRelu,
    Threshold,
    HardSigmoid,
    HardSwish,
    Swish,
    Gelu
  };

  Kind kind = Kind::None;
  double alpha = 0.2;
  double least = -1;
  double greatest = 1;
  bool isApproximate = false;

  void describeActivation(Schema &schema);
  Tensor activate(Tensor x) const;
};

} // namespace graft::mindspore

#endif // GRAFT_LIB_OPERATORS_MINDSPORE_ACTIVATED_H
