graft_library(GraftImport
  Builtins.cpp
  Graph.cpp
  GraphFunction.cpp
  GraphImports.cpp
  GraphScope.cpp
  NNVM.cpp
  Symbol.cpp

  LINK GraftGraftDialect GraftOperators GraftWeights MLIRFuncDialect)
