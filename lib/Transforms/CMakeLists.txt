graft_library(GraftTransforms
  ConstantAnalysis.cpp
  FoldScalesIntoProducts.cpp
  FormKernels.cpp
  Fusion.cpp
  PropagateLayouts.cpp

  LINK GraftOperators GraftPrimDialect MLIRFuncDialect MLIRPass)
