graft_library(GraftCPU
  Approximations.cpp
  Arithmetic.cpp
  Band.cpp
  Chain.cpp
  ChainKernels.cpp
  DirectConvolution.cpp
  ElementEmitter.cpp
  ElementLoops.cpp
  EmitKernels.cpp
  FoldWeights.cpp
  HalveWeights.cpp
  Index.cpp
  KernelBuilder.cpp
  LinearMap.cpp
  LoopNest.cpp
  PackedProduct.cpp
  Packing.cpp
  ProductGeometry.cpp
  RowTiles.cpp
  Scatter.cpp
  Schedules.cpp
  SelectKernels.cpp
  TileTransforms.cpp
  Tiling.cpp
  Transposition.cpp
  TypicalSize.cpp
  Windows.cpp
  Winograd.cpp
  Work.cpp

  LINK GraftCPUDialect GraftHost GraftOperators GraftTransforms
       MLIRArithTransforms MLIRMathToLibm MLIRMathTransforms MLIRVectorDialect)
