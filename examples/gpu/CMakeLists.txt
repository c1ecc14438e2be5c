# These use the CUDA runtime, which needs a real driver. So only scripts/gpu-check runs them.
if(NOT MISSIVE_HAS_CUDA)
  return()
endif()

find_library(MISSIVE_CUDART cudart_static HINTS ${cuda_root} PATH_SUFFIXES lib64 lib REQUIRED)
add_custom_command(OUTPUT stencil.o
  COMMAND ${MISSIVE_NVCC_COMMAND} -Xcompiler -fPIC -c -o stencil.o
    ${CMAKE_CURRENT_SOURCE_DIR}/stencil.cu
  DEPENDS stencil.cu stencil.hpp
  VERBATIM)
add_library(gpu_stencil STATIC stencil.o)
set_target_properties(gpu_stencil PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(gpu_stencil SYSTEM INTERFACE ${MISSIVE_CUDA_INCLUDE})
target_link_libraries(gpu_stencil INTERFACE ${MISSIVE_CUDART} Threads::Threads ${CMAKE_DL_LIBS} rt)

add_executable(gpu_stencil_mpi stencil_mpi.cpp)
target_link_libraries(gpu_stencil_mpi PRIVATE gpu_stencil missive_mpi)

add_executable(gpu_stencil_actors stencil_actors.cpp)
target_link_libraries(gpu_stencil_actors PRIVATE gpu_stencil Missive::actors)
# The GPU does the work, and CAF's templates compile much faster so.
target_compile_options(gpu_stencil_actors PRIVATE -O0)
