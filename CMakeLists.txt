cmake_minimum_required(VERSION 3.25)
project(Missive VERSION 0.1.0 LANGUAGES C CXX)

option(MISSIVE_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
set(MISSIVE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as thread or address,undefined")

include(cmake/build_options.cmake)
include(cmake/libmissive.cmake)

add_subdirectory(mpi_shim)
add_subdirectory(actors)
add_subdirectory(tools)

include(cmake/package.cmake)
add_subdirectory(packaging)

if(MISSIVE_BUILD_TESTS)
  enable_testing()
  set(CMAKE_BUILD_WITH_INSTALL_RPATH OFF)
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
