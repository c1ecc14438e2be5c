if(NOT MISSIVE_GFORTRAN)
  return()
endif()

add_executable(fortran_rows main.c)
target_link_libraries(fortran_rows PRIVATE missive_fortran missive_mpi)
foreach(interface IN ITEMS HEADER MODULE F08)
  string(TOLOWER in_${interface} name)
  add_custom_command(OUTPUT ${name}.o
    COMMAND ${MISSIVE_GFORTRAN} -O2 -fPIC -fno-plt -w -fallow-argument-mismatch -D${interface}
      -DLOOPS=${name} -I${PROJECT_BINARY_DIR}/include -c ${CMAKE_CURRENT_SOURCE_DIR}/loops.F90 -o ${name}.o
    DEPENDS loops.F90 missive_fortran VERBATIM)
  target_sources(fortran_rows PRIVATE ${name}.o)
endforeach()
