# One thin library for each ABI, all from the same table (api/) and the same bodies.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

file(GLOB generator_inputs CONFIGURE_DEPENDS api/*.toml generator/*.py)
file(GLOB topics CONFIGURE_DEPENDS api/functions/*.toml)
file(GLOB bodies CONFIGURE_DEPENDS */*.cpp)

# With DT_RPATH in place of DT_RUNPATH, the loader also looks for libstdc++ where the program keeps
# its libraries, as conda's do. The system's may be too old for what the program loads later.
add_link_options(LINKER:--disable-new-dtags)

# add_mpi_library(<target> ABI <folder in abi/> INCLUDE <folder of mpi.h> PROPERTIES <its name>...)
function(add_mpi_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ABI;INCLUDE" "PROPERTIES")
  set(abi ${CMAKE_CURRENT_SOURCE_DIR}/abi/${arg_ABI})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/abi/exports.map)
  set(include_folder ${PROJECT_BINARY_DIR}/${arg_INCLUDE})
  set(source_folder ${CMAKE_CURRENT_BINARY_DIR}/${arg_ABI})
  file(GLOB abi_inputs CONFIGURE_DEPENDS ${abi}/*.toml ${abi}/types.h)
  file(GLOB abi_sources CONFIGURE_DEPENDS ${abi}/*.cpp)
  list(TRANSFORM topics REPLACE ".*/(.*)\\.toml" "${source_folder}/\\1.cpp"
    OUTPUT_VARIABLE entry_points)
  set(generated ${include_folder}/mpi.h ${entry_points} ${source_folder}/exports.cpp)
  if(EXISTS ${abi}/objects.toml)
    list(APPEND generated ${include_folder}/objects.hpp)
  endif()

  add_custom_command(OUTPUT ${generated}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
      --api ${CMAKE_CURRENT_SOURCE_DIR}/api --abi ${abi}
      --header ${include_folder}/mpi.h --sources ${source_folder}
    DEPENDS ${generator_inputs} ${topics} ${abi_inputs}
    COMMENT "Generating mpi.h and the entry points of the ${arg_ABI} ABI"
    VERBATIM)

  add_library(${target} SHARED ${bodies} ${abi_sources} ${generated})
  target_include_directories(${target} PUBLIC ${include_folder} PRIVATE ${abi})
  target_link_libraries(${target} PRIVATE missive)
  # Nearly every file includes these, and parsing them would be half of the shim's compile time.
  missive_precompile(${target} mpi_shim/core/exported_mpi.hpp mpi_shim/collectives/operations.hpp
    mpi_shim/communicators/comm_object.hpp mpi_shim/info/info.hpp
    mpi_shim/requests/request_table.hpp runtime/instance.hpp)
  # The shim has no loops that -O3 speeds up.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES ${arg_PROPERTIES}
    CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${exports} MPI_HEADER ${include_folder}/mpi.h)
  install(TARGETS ${target} LIBRARY DESTINATION lib)
  if(arg_INCLUDE MATCHES "^include")
    configure_file(survival/mpi-ext.h ${include_folder}/mpi-ext.h COPYONLY)
    install(FILES ${include_folder}/mpi.h survival/mpi-ext.h DESTINATION ${arg_INCLUDE})
  endif()
endfunction()

add_mpi_library(missive_mpi ABI mpich INCLUDE include PROPERTIES OUTPUT_NAME mpi SOVERSION 12)
add_mpi_library(missive_mpi_standard ABI standard INCLUDE include/mpi_abi
  PROPERTIES OUTPUT_NAME mpi_abi SOVERSION 1)
# Only programs that are already built use it, so it has no installed header and no libmpi.so.
add_mpi_library(missive_mpi_openmpi ABI openmpi INCLUDE mpi_shim/openmpi/include
  PROPERTIES OUTPUT_NAME mpi SUFFIX .so.40)

add_subdirectory(fortran)
