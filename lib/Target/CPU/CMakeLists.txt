graft_library(GraftCPU
  Arithmetic.cpp
  ElementEmitter.cpp
  ElementLoops.cpp
  EmitKernels.cpp
  FoldWeights.cpp
  Index.cpp
  KernelBuilder.cpp
  LoopNest.cpp
  PackedProduct.cpp
  ProductGeometry.cpp
  Scatter.cpp
  SelectKernels.cpp
  Tiling.cpp

  LINK GraftCPUDialect GraftHost GraftOperators GraftTransforms
       MLIRArithTransforms MLIRMathToLibm MLIRMathTransforms MLIRVectorDialect)
