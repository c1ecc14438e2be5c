# One thin library for each ABI, all from the same table (api/) and the same bodies.

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

file(GLOB generator_inputs CONFIGURE_DEPENDS api/*.toml generator/*.py)
file(GLOB topics CONFIGURE_DEPENDS api/functions/*.toml)
file(GLOB bodies CONFIGURE_DEPENDS */*.cpp)

# add_mpi_library(<target> ABI <folder in abi/> NAME <name> SOVERSION <n> INCLUDE <folder of mpi.h>)
function(add_mpi_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ABI;NAME;SOVERSION;INCLUDE" "")
  set(abi ${CMAKE_CURRENT_SOURCE_DIR}/abi/${arg_ABI})
  set(include_folder ${PROJECT_BINARY_DIR}/${arg_INCLUDE})
  set(source_folder ${CMAKE_CURRENT_BINARY_DIR}/${arg_ABI})
  list(TRANSFORM topics REPLACE ".*/(.*)\\.toml" "${source_folder}/\\1.cpp"
    OUTPUT_VARIABLE entry_points)

  add_custom_command(OUTPUT ${include_folder}/mpi.h ${entry_points}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
      --api ${CMAKE_CURRENT_SOURCE_DIR}/api --abi ${abi}
      --header ${include_folder}/mpi.h --sources ${source_folder}
    DEPENDS ${generator_inputs} ${topics} ${abi}/constants.toml ${abi}/types.h
    COMMENT "Generating mpi.h and the entry points of the ${arg_ABI} ABI"
    VERBATIM)

  add_library(${target} SHARED ${bodies} ${entry_points} ${abi}/symbols.cpp ${include_folder}/mpi.h)
  target_include_directories(${target} PUBLIC ${include_folder} PRIVATE ${abi})
  target_link_libraries(${target} PRIVATE missive)
  missive_precompile(${target})
  # The shim has no loops that -O3 speeds up.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  target_link_options(${target} PRIVATE LINKER:--version-script=${abi}/exports.map)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${arg_NAME} SOVERSION ${arg_SOVERSION}
    CXX_VISIBILITY_PRESET hidden LINK_DEPENDS ${abi}/exports.map)
  install(TARGETS ${target} LIBRARY DESTINATION lib)
  install(FILES ${include_folder}/mpi.h DESTINATION ${arg_INCLUDE})
endfunction()

add_mpi_library(missive_mpi ABI mpich NAME mpi SOVERSION 12 INCLUDE include)
