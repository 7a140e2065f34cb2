graft_library(GraftSpecialize
  BodyTyper.cpp
  Calls.cpp
  CollectConditions.cpp
  ExpandGradient.cpp
  ExpandHyperMap.cpp
  ExpandOperators.cpp
  Expansion.cpp
  InlineFunctions.cpp
  OrderMutations.cpp
  OverrideGradient.cpp
  RejectUnresolved.cpp
  RemoveTuplesAndClosures.cpp
  ResolveOverloads.cpp
  SpecializeFunctions.cpp
  TailCallsToLoops.cpp
  Values.cpp

  LINK GraftGraftDialect GraftImport GraftOperators MLIRFuncDialect MLIRPass)
