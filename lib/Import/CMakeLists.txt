graft_library(GraftImport
  Builtins.cpp
  Graph.cpp
  GraphFunction.cpp
  GraphScope.cpp
  NNVM.cpp
  Symbol.cpp

  LINK GraftGraftDialect GraftOperators GraftWeights MLIRFuncDialect)
