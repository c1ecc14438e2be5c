# GPU support in libmissive. It needs the Toolkit's headers and nvcc, and links none of its libraries.

option(MISSIVE_CUDA "Support GPU buffers, if the CUDA Toolkit is installed" ON)

set(MISSIVE_HAS_CUDA OFF)
if(MISSIVE_CUDA)
  find_program(MISSIVE_NVCC nvcc HINTS ${CUDAToolkit_ROOT} ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda PATH_SUFFIXES bin)
  if(MISSIVE_NVCC)
    file(REAL_PATH ${MISSIVE_NVCC}/../.. cuda_root)
    find_path(MISSIVE_CUDA_INCLUDE cuda.h HINTS ${cuda_root}/include)
    execute_process(COMMAND ${MISSIVE_NVCC} --version OUTPUT_VARIABLE nvcc_version)
    if(MISSIVE_CUDA_INCLUDE AND nvcc_version MATCHES "release ([0-9]+)"
       AND CMAKE_MATCH_1 GREATER_EQUAL 12)
      set(MISSIVE_HAS_CUDA ON)
    endif()
  endif()
endif()

if(NOT MISSIVE_HAS_CUDA)
  message(NOTICE "CUDA is left out, so buffers must be in host memory. To include it, install the "
    "CUDA Toolkit (12.0 or later), and configure with -DMISSIVE_CUDA=ON -DCUDAToolkit_ROOT=FOLDER.")
  target_sources(missive PRIVATE ${PROJECT_SOURCE_DIR}/transports/cuda/left_out.cpp)
  return()
endif()

file(GLOB driver_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/transports/cuda/driver/*.cpp)
target_sources(missive PRIVATE ${driver_sources})
target_include_directories(missive SYSTEM PRIVATE ${MISSIVE_CUDA_INCLUDE})

# Only so that it keeps compiling, and the linter knows how.
add_library(missive_cuda_left_out OBJECT ${PROJECT_SOURCE_DIR}/transports/cuda/left_out.cpp)
target_include_directories(missive_cuda_left_out PRIVATE ${PROJECT_SOURCE_DIR})

add_library(missive_marker MODULE ${PROJECT_SOURCE_DIR}/transports/cuda/marker.c)
add_dependencies(missive missive_marker)
install(TARGETS missive_marker LIBRARY DESTINATION lib)

# Code for the commonest GPUs, and PTX that the driver compiles for the others. Without fused
# multiplies and adds, a GPU's results have the same bits as the host's.
set(MISSIVE_NVCC_COMMAND ${MISSIVE_NVCC} -std=c++20 -I${PROJECT_SOURCE_DIR} --fmad=false
  "-gencode=arch=compute_75,code=[compute_75,sm_80,sm_90]")
set(kernels ${PROJECT_BINARY_DIR}/kernels.fatbin)
add_custom_command(OUTPUT ${kernels}
  COMMAND ${MISSIVE_NVCC_COMMAND} --fatbin --expt-relaxed-constexpr -Werror all-warnings
    -MD -MF ${kernels}.d -o ${kernels} ${PROJECT_SOURCE_DIR}/runtime/device/kernels.cu
  DEPENDS ${PROJECT_SOURCE_DIR}/runtime/device/kernels.cu
  DEPFILE ${kernels}.d
  COMMENT "Compiling the GPU kernels"
  VERBATIM)
set_source_files_properties(${PROJECT_SOURCE_DIR}/runtime/device/kernel_image.cpp PROPERTIES
  COMPILE_DEFINITIONS MISSIVE_KERNELS="${kernels}" OBJECT_DEPENDS ${kernels})
