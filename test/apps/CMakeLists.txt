# C programs that link compiled models.

set(examples ${PROJECT_SOURCE_DIR}/docs/examples)
add_custom_target(GraftApps ALL)

# compile_model(<name> <graph> <flag>...) gives <name>.o and <name>.h.
function(compile_model name graph)
  add_custom_command(OUTPUT ${name}.o ${name}.h
    COMMAND graft compile ${graph} ${ARGN} -o ${name}.o
    DEPENDS graft ${graph})
endfunction()

compile_model(digits ${examples}/digits/digits-symbol.json --params ${examples}/digits/digits.npz --shape pixels=1,8,8)
compile_model(blur ${CMAKE_CURRENT_SOURCE_DIR}/blur-symbol.json --params ${CMAKE_CURRENT_SOURCE_DIR}/blur.json
  --shape image=1,4,96,96)
compile_model(classifier ${examples}/training/classifier.json)
compile_model(shapes ${CMAKE_CURRENT_SOURCE_DIR}/shapes.json)
compile_model(bounded ${CMAKE_CURRENT_SOURCE_DIR}/shapes.json
  --dim batch=1..3 --dim height=3..40 --dim width=50 --dim n=0..9)
compile_model(counter ${CMAKE_CURRENT_SOURCE_DIR}/counter.json)
compile_model(talking ${CMAKE_CURRENT_SOURCE_DIR}/talking.json)

foreach(name IN ITEMS callbacks checkpoints dimensions instances options state)
  add_executable(${name} ${name}.c reference.c)
  target_link_libraries(${name} PRIVATE models)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME app-${name} COMMAND ${name} ${examples}/digits/samples.txt)
endforeach()
foreach(name IN ITEMS callbacks checkpoints dimensions options)
  target_sources(${name} PRIVATE allocations.c)
  target_link_options(${name} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc)
endforeach()

add_library(models STATIC blur.o bounded.o classifier.o counter.o digits.o shapes.o talking.o)
set_target_properties(models PROPERTIES LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(models SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(models PUBLIC graft_rt)

# Only so that the linters know how to read the examples; their own scripts build them. ResNet's header comes from a
# graph with its signature, which spares a download.
compile_model(resnet ${CMAKE_CURRENT_SOURCE_DIR}/resnet-signature.mlir)
add_library(example_sources OBJECT EXCLUDE_FROM_ALL ${examples}/digits/main.c ${examples}/resnet/main.c
  ${examples}/training/main.c)
target_link_libraries(example_sources PRIVATE models)
add_custom_target(example_headers DEPENDS resnet.h)
add_dependencies(GraftApps example_headers models)

add_test(NAME example-resnet
  COMMAND ${examples}/resnet/run ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/tools/bench/cat.png)
set_tests_properties(example-resnet PROPERTIES PASS_REGULAR_EXPRESSION "class 285 Egyptian cat" LABELS network)
