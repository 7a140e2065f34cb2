graft_library(GraftTransforms
  ConstantAnalysis.cpp
  FoldScalesIntoProducts.cpp
  FormKernels.cpp
  Fusion.cpp
  HoistInvariants.cpp
  KernelSet.cpp
  Launches.cpp
  Mirror.cpp
  PropagateLayouts.cpp
  RecomputeKernels.cpp
  RecomputeMarked.cpp
  ScheduleKernels.cpp
  SplitConcats.cpp

  LINK GraftOperators GraftPrimDialect MLIRFuncDialect MLIRPass MLIRTransformUtils)
