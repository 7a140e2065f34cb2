graft_library(GraftTransforms
  ConstantAnalysis.cpp
  FoldScalesIntoProducts.cpp
  FormKernels.cpp
  Fusion.cpp
  HoistInvariants.cpp
  Launches.cpp
  Mirror.cpp
  PropagateLayouts.cpp
  RecomputeKernels.cpp
  RecomputeMarked.cpp
  ScheduleKernels.cpp

  LINK GraftOperators GraftPrimDialect MLIRFuncDialect MLIRPass MLIRTransformUtils)
