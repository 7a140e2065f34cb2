//===- Table.cpp - All of MXNet's operators -------------------------------===//

#include "Families.h"

using namespace graft;

const OperatorTable &mxnet::operators() {
  static const OperatorTable table = [] {
    OperatorTable result("mxnet");
    mxnet::populateActivationOps(result);
    mxnet::populateArithmeticOps(result);
    mxnet::populateLinearOps(result);
    mxnet::populateLossOps(result);
    mxnet::populateNormalizationOps(result);
    mxnet::populateRecurrentOps(result);
    mxnet::populateShapeOps(result);
    mxnet::populateWindowOps(result);
    return result;
  }();
  return table;
}
