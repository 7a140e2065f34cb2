graft_library(GraftOperators
  Elementwise.cpp
  Movement.cpp
  Node.cpp
  Operator.cpp
  Reductions.cpp
  Schema.cpp
  TensorScope.cpp
  TypeFlow.cpp
  Functions/Activations.cpp
  Functions/Layers.cpp
  Functions/Normalization.cpp
  Functions/Recurrent.cpp
  MXNet/Activations.cpp
  MXNet/Arithmetic.cpp
  MXNet/Linear.cpp
  MXNet/Normalization.cpp
  MXNet/Recurrent.cpp
  MXNet/Shapes.cpp
  MXNet/Table.cpp
  MXNet/Windows.cpp

  LINK GraftPrimDialect GraftSupport)
