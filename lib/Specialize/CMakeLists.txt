graft_library(GraftSpecialize
  ExpandOperators.cpp
  RejectUnresolved.cpp

  LINK GraftGraftDialect GraftOperators MLIRFuncDialect MLIRPass)
