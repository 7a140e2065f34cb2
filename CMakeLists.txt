cmake_minimum_required(VERSION 3.25)
project(graft VERSION 0.1.0 DESCRIPTION "An ahead-of-time compiler for tensor graphs" LANGUAGES C)

option(GRAFT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GRAFT_INSTALL "Make rules that install graft" ${PROJECT_IS_TOP_LEVEL})
set(GRAFT_COMPILER "" CACHE FILEPATH "A graft that is built already; then only the runtime is built")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wno-unused-parameter)
# GCC would ask for an initializer for each empty base class, and doubts the inactive members of a std::variant.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-missing-field-initializers;-Wno-maybe-uninitialized>")

add_subdirectory(runtime)
include(runtime/cmake/GraftAddModel.cmake)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/tools/dev/cmake)
if(GRAFT_INSTALL)
  include(InstallRuntime)
endif()
if(GRAFT_COMPILER OR CMAKE_CROSSCOMPILING)
  return()
endif()

enable_language(CXX)
# For a project that includes graft, and has no build type.
add_compile_options("$<$<CONFIG:>:-O1;-DNDEBUG>")

# The build folder serves as an installation: apps compile with `-I build/include`.
get_target_property(headers graft_rt PUBLIC_HEADER)
foreach(header IN LISTS headers)
  cmake_path(GET header FILENAME name)
  configure_file(${header} include/graft/${name} COPYONLY)
endforeach()

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "graft needs LLVM and MLIR 22, but found ${LLVM_VERSION}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(AddGraft)
graft_instrument_if_fuzzed(graft_rt)

include_directories(include dialects)
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
  ${PROJECT_BINARY_DIR}/dialects ${PROJECT_BINARY_DIR}/generated)

add_subdirectory(dialects)
add_subdirectory(include/graft ${PROJECT_BINARY_DIR}/generated/graft)
add_subdirectory(lib)
add_subdirectory(tools)
if(GRAFT_INSTALL)
  include(InstallCompiler)
endif()

if(GRAFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
