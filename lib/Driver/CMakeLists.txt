graft_library(GraftDriver
  Compilation.cpp
  Loading.cpp
  Phases.cpp

  LINK GraftAutodiff GraftCPU GraftHost GraftImport GraftSpecialize GraftTransforms MLIRParser MLIRTransforms)
