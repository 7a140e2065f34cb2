//===- Table.cpp - All of MindSpore's operators ---------------------------===//

#include "Families.h"

using namespace graft;

const OperatorTable &mindspore::operators() {
  static const OperatorTable table = [] {
    OperatorTable result("mindspore");
    populateArrayOps(result);
    populateElementwiseOps(result);
    populateNeuralOps(result);
    populateScalarOps(result);
    populateStateOps(result);
    return result;
  }();
  return table;
}
