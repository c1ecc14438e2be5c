# Fortran's entry points are C++ over the C interface, so that prebuilt programs need no Fortran
# compiler here. Only the modules do.

find_program(MISSIVE_GFORTRAN NAMES $ENV{FC} gfortran DOC "The gfortran that compiles the modules")

set(generator ${CMAKE_CURRENT_SOURCE_DIR}/../generator/generate_fortran.py)
file(GLOB fortran_inputs CONFIGURE_DEPENDS forms.toml families/*/*.toml modules/* ../abi/*/*.toml)
file(GLOB library_sources CONFIGURE_DEPENDS library/*.cpp)
set(inputs ${generator_inputs} ${topics} ${fortran_inputs})

# add_fortran_library(<target> <folder in families/> <its libmpi> <properties that name it>...)
function(add_fortran_library target family c_library)
  set(entry_points ${CMAKE_CURRENT_BINARY_DIR}/${family}.cpp)
  add_custom_command(OUTPUT ${entry_points}
    COMMAND Python3::Interpreter -B ${generator} ${family} --entry-points ${entry_points}
    DEPENDS ${inputs} COMMENT "Generating Fortran's entry points for ${family}" VERBATIM)

  add_library(${target} SHARED ${entry_points} ${library_sources} families/${family}/family.cpp)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} families/${family} ../abi/${family})
  # A program's common blocks must take the place of ours.
  target_compile_options(${target} PRIVATE
    -fsemantic-interposition -fno-exceptions -fno-stack-protector $<$<CONFIG:Release>:-O2>)
  # The auditor knows a library of ours by its need for libmissive.
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
  target_link_libraries(${target} PRIVATE ${c_library} $<LINK_ONLY:missive>)
  set_target_properties(${target} PROPERTIES ${ARGN} CXX_VISIBILITY_PRESET hidden)
  install(TARGETS ${target} LIBRARY DESTINATION lib)
endfunction()

add_fortran_library(missive_fortran mpich missive_mpi OUTPUT_NAME mpifort SOVERSION 12)
add_fortran_library(missive_fortran_openmpi openmpi missive_mpi_openmpi
  OUTPUT_NAME mpi_mpifh SUFFIX .so.40)

set(headers ${PROJECT_BINARY_DIR}/include)
add_custom_command(OUTPUT ${headers}/mpif.h modules.f90
  COMMAND Python3::Interpreter -B ${generator} mpich --header ${headers}/mpif.h --modules modules.f90
  DEPENDS ${inputs} COMMENT "Generating mpif.h and the source of the Fortran modules" VERBATIM)
target_sources(missive_fortran PRIVATE sections/sections.cpp sections/shape.cpp ${headers}/mpif.h)
install(FILES ${headers}/mpif.h DESTINATION include)

if(NOT MISSIVE_GFORTRAN)
  message(WARNING "gfortran was not found, so there will be no modules mpi and mpi_f08. "
    "Prebuilt Fortran programs and mpif.h work without them.")
  return()
endif()

set(modules mpi mpi_f08 missive_mpi_types missive_mpi_sentinels)
list(TRANSFORM modules REPLACE ".+" "${headers}/\\0.mod")
add_custom_command(OUTPUT modules.o BYPRODUCTS ${modules}
  COMMAND ${MISSIVE_GFORTRAN} -O1 -fPIC -J${headers} -c modules.f90 -o modules.o
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/modules.f90 COMMENT "Compiling the Fortran modules" VERBATIM)
target_sources(missive_fortran PRIVATE modules.o)
install(FILES ${modules} DESTINATION include)
