# The tests of GPU buffers, with the label "cuda". Here they run on a stand-in for the driver. The
# programs ask only for libcuda.so.1, so scripts/gpu-check runs the same ones on a real GPU.

if(NOT MISSIVE_HAS_CUDA)
  add_test(NAME cuda.left_out COMMAND sh -c "echo CUDA is left out of this build; exit 77")
  set_tests_properties(cuda.left_out PROPERTIES LABELS cuda SKIP_RETURN_CODE 77)
  return()
endif()

file(GLOB stand_in_sources CONFIGURE_DEPENDS stand_in/*.cpp)
add_library(cuda_stand_in SHARED ${stand_in_sources} ${PROJECT_SOURCE_DIR}/runtime/datatypes/scalar.cpp)
target_include_directories(cuda_stand_in PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(cuda_stand_in SYSTEM PUBLIC ${MISSIVE_CUDA_INCLUDE})
target_compile_options(cuda_stand_in PRIVATE -O1)
target_link_libraries(cuda_stand_in PRIVATE Threads::Threads)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)

add_executable(test_cuda support.cpp point_to_point.cpp collectives.cpp contexts.cpp failures.cpp
  files.cpp streams.cpp windows.cpp)
target_link_libraries(test_cuda PRIVATE missive_mpi_test_main cuda_stand_in)

add_executable(test_cuda_late_loading late_loading.c)
target_include_directories(test_cuda_late_loading SYSTEM PRIVATE ${MISSIVE_CUDA_INCLUDE})
target_link_libraries(test_cuda_late_loading PRIVATE missive_mpi)

add_executable(test_cuda_actors actors.cpp)
target_link_libraries(test_cuda_actors PRIVATE Missive::actors missive_test_main cuda_stand_in)

# It links to the stand-in only for the name libcuda.so.1.
add_executable(gpu_rows ${PROJECT_SOURCE_DIR}/bench/gpu/rows.cpp)
target_link_libraries(gpu_rows PRIVATE missive_mpi cuda_stand_in)
target_compile_options(gpu_rows PRIVATE -O1)

# Each line of runs.txt is a test.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runs.txt)
file(STRINGS runs.txt runs REGEX "^[a-z]")
foreach(run IN LISTS runs)
  separate_arguments(words UNIX_COMMAND "${run}")
  list(POP_FRONT words name ranks setting program)
  add_test(NAME cuda.${name}
    COMMAND mpiexec --timeout 200 -n ${ranks} $<TARGET_FILE:${program}> ${words})
  string(REPLACE "," ";" settings "${setting}")
  list(REMOVE_ITEM settings "-")
  set_tests_properties(cuda.${name} PROPERTIES LABELS cuda TIMEOUT 220
    ENVIRONMENT "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:cuda_stand_in>;${settings}")
endforeach()

add_test(NAME cuda.not_linked COMMAND sh -c "! ldd \"$@\" | grep -E 'lib(cu|nv)[a-z]*\\.so'" ldd
  $<TARGET_FILE:missive> $<TARGET_FILE:missive_mpi> $<TARGET_FILE:mpiexec>)
set_tests_properties(cuda.not_linked PROPERTIES LABELS cuda)
