//===- Families.h - MXNet's operators, by family --------------------------===//

#ifndef GRAFT_LIB_OPERATORS_MXNET_FAMILIES_H
#define GRAFT_LIB_OPERATORS_MXNET_FAMILIES_H

#include "../Simple.h"
#include "graft/Operators/Functions.h"
#include "graft/Operators/MXNet.h"

namespace graft::mxnet {

void populateActivationOps(OperatorTable &table);
void populateArithmeticOps(OperatorTable &table);
void populateAttentionOps(OperatorTable &table);
void populateAxisOps(OperatorTable &table);
void populateBoxOps(OperatorTable &table);
void populateControlFlowOps(OperatorTable &table);
void populateConvolutionOps(OperatorTable &table);
void populateCreationOps(OperatorTable &table);
void populateImageOps(OperatorTable &table);
void populateIndexingOps(OperatorTable &table);
void populateJoiningOps(OperatorTable &table);
void populateLinearAlgebraOps(OperatorTable &table);
void populateLossOps(OperatorTable &table);
void populateMultiBoxOps(OperatorTable &table);
void populateNormalizationOps(OperatorTable &table);
void populateOptimizerOps(OperatorTable &table);
void populateOrderingOps(OperatorTable &table);
void populatePoolingOps(OperatorTable &table);
void populateProductOps(OperatorTable &table);
void populateRandomOps(OperatorTable &table);
void populateRecurrentOps(OperatorTable &table);
void populateReductionOps(OperatorTable &table);
void populateRegionOps(OperatorTable &table);
void populateResamplingOps(OperatorTable &table);
void populateReshapingOps(OperatorTable &table);
void populateSequenceOps(OperatorTable &table);
void populateSlicingOps(OperatorTable &table);
void populateSoftmaxOps(OperatorTable &table);
void populateUnaryOps(OperatorTable &table);

/// For an operator whose inputs and output all have one type.
struct KeepsType {
  static void infer(TypeFlow &flow) {
    SmallVector<Port> ports(flow.inputs());
    ports.push_back(flow.output());
    TypeFlow::sameType(ports);
  }
};

/// For an operator whose output has the type of its first input.
struct KeepsFirstType {
  static void infer(TypeFlow &flow) {
    TypeFlow::sameType({flow.inputs().front(), flow.output()});
  }
};

/// For an operator whose inputs and outputs all have one element type.
struct KeepsElement {
  static void infer(TypeFlow &flow) { flow.oneElementType(); }
};

/// For an operator that takes a list of inputs, and an attribute that counts
/// them.
struct Variadic {
  std::optional<int64_t> count;
  StringRef countName;

  void describeList(Schema &schema, StringRef name = "num_args") {
    schema.attr(countName = name, count, "The number of inputs").atLeast(1);
    schema.inputs("data");
  }

  void checkCount(ArrayRef<Tensor> data) const {
    require(!count || std::cmp_equal(*count, data.size()),
            "'{0}' is {1}, but there are {2} inputs", countName,
            count.value_or(0), data.size());
  }
};

inline void requireFloat(Tensor x, StringRef name = "data") {
  require(isFloat(x.element()), "'{0}' must hold floats, but got {1}", name,
          x.spec());
}

inline void requireRank(Tensor x, int64_t rank, StringRef name = "data") {
  require(x.rank() == rank, "'{0}' must have rank {1}, but got {2}", name, rank,
          x.spec());
}

/// A maximum or minimum whose every winner gets the whole gradient.
inline Tensor reduceToAllWinners(Reduction extreme, Tensor x,
                                 ArrayRef<int64_t> axes) {
  return withGradient(reduce(extreme, x, axes), x, [&](Tensor dy, Tensor y) {
    return where(equal(x, y), dy, 0);
  });
}

/// Only the NumPy operators give rank 0. For the others a scalar has shape [1].
inline Tensor atLeastVector(Tensor x) {
  return x.rank() == 0 ? reshape(x, {1}) : x;
}

} // namespace graft::mxnet

#endif // GRAFT_LIB_OPERATORS_MXNET_FAMILIES_H
