# C programs that link compiled models.

set(examples ${PROJECT_SOURCE_DIR}/docs/examples)

# compile_model(<name> <graph> <flag>...) gives <name>.o and <name>.h.
function(compile_model name graph)
  add_custom_command(OUTPUT ${name}.o ${name}.h
    COMMAND graft compile ${graph} ${ARGN} -o ${name}.o
    DEPENDS graft ${graph})
endfunction()

# compile_models(<library> <folder> <flag>...) gives the apps' models.
function(compile_models library folder)
  set(here ${CMAKE_CURRENT_SOURCE_DIR})
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  compile_model(${folder}/digits ${examples}/digits/digits-symbol.json --params ${examples}/digits/digits.npz
    --shape pixels=1,8,8 ${ARGN})
  compile_model(${folder}/blur ${here}/blur-symbol.json --params ${here}/blur.json --shape image=1,4,96,96 ${ARGN})
  compile_model(${folder}/classifier ${examples}/training/classifier.json ${ARGN})
  compile_model(${folder}/bounded ${here}/shapes.json
    --dim batch=1..3 --dim height=3..40 --dim width=50 --dim n=0..9 ${ARGN})
  compile_model(${folder}/dense ${here}/dense-symbol.json --shape data=batch,3 --operator --grad data,weight,bias ${ARGN})
  compile_model(${folder}/masked ${here}/masked-symbol.json --custom ${here}/dropout.json --params ${here}/masked.json
    --shape data=2,3 --train --operator --grad data ${ARGN})
  foreach(name IN ITEMS counter shapes talking)
    compile_model(${folder}/${name} ${here}/${name}.json ${ARGN})
  endforeach()

  set(objects blur.o bounded.o classifier.o counter.o dense.o digits.o masked.o shapes.o talking.o)
  list(TRANSFORM objects PREPEND ${CMAKE_CURRENT_BINARY_DIR}/${folder}/)
  add_library(${library} STATIC ${objects})
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${library} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/${folder})
endfunction()

# add_apps(<prefix> <models> <runtime> <app>... [LAUNCHER <word>...]) gives the program <prefix><app> and its test.
function(add_apps prefix models runtime)
  cmake_parse_arguments(ARG "" "" LAUNCHER ${ARGN})
  add_library(${prefix}support STATIC allocations.c reference.c training.c)
  set_target_properties(${prefix}support PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${prefix}support PUBLIC ${models} ${runtime})
  foreach(app IN LISTS ARG_UNPARSED_ARGUMENTS)
    string(REPLACE gpu-gpu gpu name ${prefix}${app})
    add_executable(${name} ${app}.c)
    target_link_libraries(${name} PRIVATE ${prefix}support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    if(NOT runtime STREQUAL graft_rt)
      # clang-tidy would read the source once more.
      set_target_properties(${name} ${prefix}support PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    endif()
    if(app MATCHES "callbacks|checkpoints|dimensions|generic|options|shortages")
      target_link_options(${name} PRIVATE
        LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)
    endif()
    if(app STREQUAL shortages)
      target_link_options(${name} PRIVATE
        LINKER:--wrap=fopen,--wrap=fdopen,--wrap=opendir,--wrap=pthread_create,--wrap=pthread_join)
    elseif(app STREQUAL gpu)
      target_link_libraries(${name} PRIVATE GraftStandInCUDA)
    endif()
    if(models STREQUAL gpu_models)
      target_compile_definitions(${name} PRIVATE WORKSPACE_ON_HOST=false)
    endif()

    set(folder ${CMAKE_CURRENT_BINARY_DIR}/runs/${name})
    file(MAKE_DIRECTORY ${folder})
    add_test(NAME app-${name} COMMAND ${ARG_LAUNCHER} $<TARGET_FILE:${name}> ${examples}/digits/samples.txt
      WORKING_DIRECTORY ${folder})
  endforeach()
endfunction()

set(on_any_device callbacks checkpoints dimensions generic instances operator shortages state)

compile_models(models on-cpu)
add_apps("" models graft_rt ${on_any_device} options saving)
if(TARGET graft_rt_asan)
  add_apps(asan- models graft_rt_asan ${on_any_device} options saving)
endif()
if(TARGET graft_rt_tsan)
  add_apps(tsan- models graft_rt_tsan checkpoints instances shortages)
endif()

if(GRAFT_CUDA_HOME)
  compile_models(gpu_models on-gpu --target cuda --libdevice ${GRAFT_CUDA_HOME}/nvvm/libdevice/libdevice.10.bc)
  add_apps(gpu- gpu_models graft_rt gpu ${on_any_device} LAUNCHER ${simulate_cuda})
  if(TARGET graft_rt_asan)
    add_apps(asan-gpu- gpu_models graft_rt_asan gpu shortages LAUNCHER ${simulate_cuda})
  endif()
endif()

# Only so that the linters know how to read the examples; their own scripts build them. ResNet's header comes from a
# graph with its signature, which spares a download.
compile_model(resnet ${CMAKE_CURRENT_SOURCE_DIR}/resnet-signature.mlir)
add_library(example_sources OBJECT EXCLUDE_FROM_ALL ${examples}/digits/main.c ${examples}/resnet/main.c
  ${examples}/training/main.c ${examples}/training/parallel.c)
target_link_libraries(example_sources PRIVATE models graft_rt MPI::MPI_C)
target_include_directories(example_sources SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(example_headers ALL DEPENDS resnet.h)

# PASS_REGULAR_EXPRESSION would ignore the exit status.
set(resnet bash -c [[out=$("$@") && echo "$out" && grep -q "class 285 Egyptian cat" <<< "$out"]] --
  ${examples}/resnet/run ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/tools/bench/cat.png)
set(downloads LABELS network RESOURCE_LOCK resnet)
add_test(NAME example-resnet COMMAND ${resnet})
set_tests_properties(example-resnet PROPERTIES ${downloads})
if(GRAFT_CUDA_HOME)
  add_test(NAME example-resnet-cuda COMMAND ${simulate_cuda} ${resnet} --target cuda --no-host-fallback)
  set_tests_properties(example-resnet-cuda PROPERTIES ${downloads})
endif()
if(ascend)
  add_test(NAME example-resnet-ascend COMMAND ${simulate_ascend} ${resnet} --target ascend --no-host-fallback)
  set_tests_properties(example-resnet-ascend PROPERTIES ${downloads})
endif()
