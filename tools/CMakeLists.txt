set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(PkgConfig REQUIRED)
pkg_check_modules(hwloc REQUIRED hwloc>=2)

# The auditor is loaded beside every program, in a namespace of its own, so it links nothing.
add_library(missive_audit MODULE audit/audit.cpp audit/static_tls.cpp)
target_include_directories(missive_audit PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(missive_audit PRIVATE
  -O2 -fno-exceptions -fno-stack-protector -fno-sanitize=all -fvisibility=hidden -fno-builtin)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so
  OUTPUT_VARIABLE cxx_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${cxx_runtime} cxx_runtime)
string(REGEX MATCH "[0-9]*$" cxx_runtime_release ${cxx_runtime})
target_compile_definitions(missive_audit PRIVATE MISSIVE_LIBSTDCXX_RELEASE=${cxx_runtime_release}+0)
target_link_options(missive_audit PRIVATE -nostdlib -fno-sanitize=all LINKER:-z,defs)

# Loading shared libraries would be most of a small job's start-up, so the programs take the job
# server as source, link the C++ runtime statically, and open hwloc only when they need it.
file(GLOB common_sources CONFIGURE_DEPENDS common/*.cpp ${PROJECT_SOURCE_DIR}/runtime/startup/*.cpp)
add_library(missive_tools STATIC ${common_sources})
target_link_libraries(missive_tools PUBLIC missive_base Threads::Threads ${CMAKE_DL_LIBS} ${sodium_archive})
# A list of sanitizers has commas, which would split the argument of a generator expression.
string(COMPARE NOTEQUAL "${MISSIVE_SANITIZE}" "" is_sanitized)
target_link_options(missive_tools PUBLIC LINKER:--as-needed LINKER:--gc-sections
  $<$<NOT:$<BOOL:${is_sanitized}>>:-static-libstdc++ -static-libgcc>)
missive_precompile(missive_tools)
add_dependencies(missive_tools missive_audit)

file(GLOB_RECURSE mpiexec_sources CONFIGURE_DEPENDS mpiexec/*.cpp)
list(FILTER mpiexec_sources EXCLUDE REGEX "/main.cpp$")
# mpiexec reaches the ranks through their doorbells.
add_library(mpiexec_parts STATIC ${mpiexec_sources}
  ${PROJECT_SOURCE_DIR}/transports/doorbell.cpp ${PROJECT_SOURCE_DIR}/transports/shared_heap.cpp)
target_include_directories(mpiexec_parts SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})
target_link_libraries(mpiexec_parts PUBLIC missive_tools)
missive_precompile(mpiexec_parts)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/mpiexec/recording/page.html)
set_source_files_properties(mpiexec/recording/profile.cpp PROPERTIES
  COMPILE_DEFINITIONS MISSIVE_PROFILE_PAGE="${page}" OBJECT_DEPENDS ${page})
# None of this is hot, and it compiles in half the time.
target_compile_options(mpiexec_parts PRIVATE $<$<CONFIG:Release>:-O1>)
add_executable(mpiexec mpiexec/main.cpp)
target_link_libraries(mpiexec PRIVATE mpiexec_parts)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS missive/*.cpp)
add_executable(missive_command ${command_sources})
target_link_libraries(missive_command PRIVATE missive_tools)
set_target_properties(missive_command PROPERTIES OUTPUT_NAME missive)

add_subdirectory(doctor)

function(missive_add_alias alias program)
  file(CREATE_LINK ${program} ${PROJECT_BINARY_DIR}/bin/${alias} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/bin/${alias} DESTINATION bin)
endfunction()

function(missive_add_wrapper name default_compiler variable)
  configure_file(wrappers/compile.sh ${PROJECT_BINARY_DIR}/bin/${name} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
endfunction()

missive_add_wrapper(mpicc cc CC)
missive_add_wrapper(mpicxx c++ CXX)
missive_add_wrapper(mpifort gfortran FC)
missive_add_alias(mpic++ mpicxx)
missive_add_alias(mpif77 mpifort)
missive_add_alias(mpif90 mpifort)
missive_add_alias(mpirun mpiexec)
install(TARGETS mpiexec missive_command missive_audit RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
