graft_library(GraftDriver
  Compilation.cpp
  Loading.cpp
  Phases.cpp

  LINK GraftCPU GraftHost GraftImport GraftSpecialize GraftTransforms MLIRParser MLIRTransforms)
