graft_library(GraftImport
  Builtins.cpp
  Graph.cpp
  GraphFunction.cpp
  GraphImports.cpp
  GraphScope.cpp
  NNVM.cpp
  NodeOrder.cpp
  ParamsBeside.cpp
  Strings.cpp
  Symbol.cpp
  SymbolEdits.cpp
  Unsupported.cpp

  LINK GraftGraftDialect GraftOperators GraftWeights MLIRFuncDialect)
