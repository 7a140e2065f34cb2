graft_library(GraftImport
  NNVM.cpp
  Symbol.cpp

  LINK GraftGraftDialect GraftOperators GraftWeights MLIRFuncDialect)
