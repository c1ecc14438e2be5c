# libmissive: base/, transports/ and runtime/.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(pmix REQUIRED pmix)
# Static, so that a job needs it on no host.
find_library(sodium_archive libsodium.a REQUIRED)
# libbacktrace comes with GCC. Its header lies among others that no other compiler may see.
execute_process(COMMAND gcc -print-file-name= OUTPUT_VARIABLE gcc_folder
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(backtrace_archive libbacktrace.a HINTS ${gcc_folder} REQUIRED)
find_file(backtrace_header backtrace.h HINTS ${gcc_folder}/include REQUIRED)
configure_file(${backtrace_header} ${PROJECT_BINARY_DIR}/libbacktrace/backtrace.h COPYONLY)
set_source_files_properties(${PROJECT_SOURCE_DIR}/runtime/diagnostics/stacks.cpp PROPERTIES
  COMPILE_OPTIONS -isystem${PROJECT_BINARY_DIR}/libbacktrace)

# The programs in tools/ take base/ without the rest.
file(GLOB base_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/base/*.cpp)
add_library(missive_base OBJECT ${base_sources})
target_include_directories(missive_base PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(missive_base SYSTEM PUBLIC
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(missive_base PUBLIC MISSIVE_VERSION="${PROJECT_VERSION}")

file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/transports/*.cpp ${PROJECT_SOURCE_DIR}/runtime/*.cpp)
set_source_files_properties(${PROJECT_SOURCE_DIR}/runtime/startup/pmi/pmix_client.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem$<JOIN:${pmix_INCLUDE_DIRS},;-isystem>")
list(FILTER runtime_sources EXCLUDE REGEX "/transports/cuda/(driver/|left_out)")
add_library(missive SHARED ${runtime_sources})
missive_precompile(missive)
include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)
target_link_libraries(missive PUBLIC missive_base Threads::Threads)
target_link_libraries(missive PRIVATE ${sodium_archive} ${backtrace_archive})
target_link_options(missive PRIVATE
  LINKER:-Bsymbolic-functions LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/libmissive.map)
set_target_properties(missive PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/libmissive.map)
install(TARGETS missive LIBRARY DESTINATION lib)
