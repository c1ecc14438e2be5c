# What find_package(Missive) defines: Missive::actors, Missive::mpi and Missive::mpiexec.
# Every path follows from this file's own, so the installation can be moved.

get_filename_component(missive_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(missive_prefix "${missive_prefix}/../../.." ABSOLUTE)

include("${CMAKE_CURRENT_LIST_DIR}/find_caf.cmake")
if(NOT TARGET Missive::caf)
  set(Missive_FOUND FALSE)
  set(Missive_NOT_FOUND_MESSAGE "${missive_caf_is_missing}")
  return()
endif()
if(TARGET Missive::actors)
  return()
endif()

add_library(Missive::actors SHARED IMPORTED)
set_target_properties(Missive::actors PROPERTIES
  IMPORTED_LOCATION "${missive_prefix}/lib/libmissive_actors.so"
  INTERFACE_INCLUDE_DIRECTORIES "${missive_prefix}/include"
  INTERFACE_COMPILE_FEATURES cxx_std_20
  INTERFACE_LINK_LIBRARIES Missive::caf)

add_library(Missive::mpi SHARED IMPORTED)
set_target_properties(Missive::mpi PROPERTIES
  IMPORTED_LOCATION "${missive_prefix}/lib/libmpi.so"
  INTERFACE_INCLUDE_DIRECTORIES "${missive_prefix}/include")

add_executable(Missive::mpiexec IMPORTED)
set_target_properties(Missive::mpiexec PROPERTIES IMPORTED_LOCATION "${missive_prefix}/bin/mpiexec")
