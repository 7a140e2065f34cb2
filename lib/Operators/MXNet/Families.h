//===- Families.h - MXNet's operators, by family --------------------------===//

#ifndef GRAFT_LIB_OPERATORS_MXNET_FAMILIES_H
#define GRAFT_LIB_OPERATORS_MXNET_FAMILIES_H

#include "graft/Operators/Functions.h"
#include "graft/Operators/MXNet.h"

namespace graft::mxnet {

void populateActivationOps(OperatorTable &table);
void populateArithmeticOps(OperatorTable &table);
void populateLinearOps(OperatorTable &table);
void populateLossOps(OperatorTable &table);
void populateNormalizationOps(OperatorTable &table);
void populateRecurrentOps(OperatorTable &table);
void populateShapeOps(OperatorTable &table);
void populateWindowOps(OperatorTable &table);

/// For an operator whose inputs and output all have one type.
struct KeepsType {
  static void infer(TypeFlow &flow) {
    SmallVector<Port> ports(flow.inputs());
    ports.push_back(flow.output());
    TypeFlow::sameType(ports);
  }
};

inline void requireFloat(Tensor data) {
  require(isFloat(data.element()), "'data' must hold floats, but got {0}",
          data.spec());
}

} // namespace graft::mxnet

#endif // GRAFT_LIB_OPERATORS_MXNET_FAMILIES_H
