# build/test/ascend stands in for an installation of CANN.
set(toolkit ${PROJECT_BINARY_DIR}/test/ascend)

add_library(GraftStandInACL SHARED Acl.cpp)
target_include_directories(GraftStandInACL SYSTEM PUBLIC ${GRAFT_ASCEND_PACKAGES}/torch_npu/include)
set_target_properties(GraftStandInACL PROPERTIES OUTPUT_NAME ascendcl LIBRARY_OUTPUT_DIRECTORY ${toolkit})

# The runtime's own driver, with ACL's declarations in the place of graft's.
add_library(driver_with_acl_headers OBJECT ${PROJECT_SOURCE_DIR}/runtime/src/ascend/driver.c)
target_compile_definitions(driver_with_acl_headers PRIVATE GRAFT_HAS_ACL_HEADERS)
target_link_libraries(driver_with_acl_headers PRIVATE graft_rt GraftStandInACL)

# Most vector kernels take longer to optimize than to run.
set(common -std=c++20 -w -fPIC -ffp-contract=off -fpch-instantiate-templates
  -I${GRAFT_ASCEND_PACKAGES}/tilelang/3rdparty/pto-isa/include -ffile-prefix-map=${GRAFT_ASCEND_PACKAGES}/=
  -ffile-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}/=)
set(vector_flags ${common} -D__CPU_SIM)
set(cube_flags ${common} -D__CPU_SIM -O2 -march=native)
set(templates_flags ${common} -D__COSTMODEL -D__NPU_ARCH__=2201)
foreach(mode IN ITEMS vector cube templates)
  # The text, with the compiler's and the processor's macros, identifies the header in any checkout.
  add_custom_command(OUTPUT ${mode}.pch ${mode}.sum BYPRODUCTS ${mode}.ii
    COMMAND ${GRAFT_CLANG} ${${mode}_flags} -x c++ -E -dD -P ${CMAKE_CURRENT_SOURCE_DIR}/Host.inc -o ${mode}.ii
    COMMAND ${CMAKE_COMMAND} -E cat ${mode}.ii ${CMAKE_CURRENT_LIST_FILE} | sha256sum > ${mode}.sum
    COMMAND ${GRAFT_CLANG} ${${mode}_flags} -x c++-header ${CMAKE_CURRENT_SOURCE_DIR}/Host.inc -o ${mode}.pch
    DEPENDS Host.inc CMakeLists.txt)
  list(JOIN ${mode}_flags "' '" ${mode}_flags)
  set(${mode}_flags "'${${mode}_flags}'")
endforeach()
add_custom_target(GraftStandInCANN ALL DEPENDS vector.pch cube.pch templates.pch GraftStandInACL)

# Compiling kernels takes most of the time of the Ascend tests, and most changes to graft leave them as they were.
set(kept ${CMAKE_CURRENT_BINARY_DIR}/kernels)
if(GRAFT_PCH_DIR)
  set(kept ${GRAFT_PCH_DIR}/ascend)
endif()
execute_process(COMMAND find ${kept} -name *.o -mtime +14 -delete ERROR_QUIET)
foreach(tool IN ITEMS bisheng ld.lld)
  configure_file(${tool}.in ${toolkit}/bin/${tool} @ONLY)
endforeach()
