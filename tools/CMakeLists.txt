find_package(CLI11 2.1 REQUIRED)

graft_program(graft
  graft/Bench.cpp
  graft/Commands.cpp
  graft/Failures.cpp
  graft/GraphCommands.cpp
  graft/GraphFlags.cpp
  graft/Inspection.cpp
  graft/ModelFlags.cpp
  graft/Reference.cpp
  graft/Terminal.cpp
  graft/graft.cpp

  LINK GraftGraphs CLI11::CLI11)
add_executable(Graft::graft ALIAS graft)
set_source_files_properties(graft/graft.cpp PROPERTIES COMPILE_DEFINITIONS GRAFT_VERSION="${PROJECT_VERSION}")
# Only an LLVM that lies outside the loader's folders needs a run path. Debian's has a link there, by which dpkg would
# not find its package.
get_target_property(llvm_library LLVM LOCATION)
file(REAL_PATH ${llvm_library} llvm_library)
cmake_path(GET llvm_library PARENT_PATH llvm_folder)
if(NOT llvm_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  set_target_properties(graft PROPERTIES INSTALL_RPATH ${llvm_folder})
endif()

graft_program(graft-opt graft-opt/graft-opt.cpp LINK GraftDriver MLIROptLib)

# For tools/dev/lint, which installs Clang's headers.
if(EXISTS ${LLVM_INCLUDE_DIR}/clang/AST/ASTConsumer.h)
  add_library(GraftTidyScope MODULE EXCLUDE_FROM_ALL dev/TidyScope.cpp)
  target_compile_options(GraftTidyScope PRIVATE -fno-rtti)
endif()
