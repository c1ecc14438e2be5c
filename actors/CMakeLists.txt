include(${PROJECT_SOURCE_DIR}/cmake/find_caf.cmake)
if(NOT TARGET Missive::caf)
  message(FATAL_ERROR "${missive_caf_is_missing}")
endif()
set_target_properties(Missive::caf PROPERTIES IMPORTED_GLOBAL TRUE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(missive_actors SHARED ${sources})
target_include_directories(missive_actors PUBLIC include)
target_compile_features(missive_actors PUBLIC cxx_std_20)
target_compile_options(missive_actors PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(missive_actors PUBLIC Missive::caf PRIVATE missive)
target_link_options(missive_actors PRIVATE LINKER:-Bsymbolic-functions)
missive_precompile(missive_actors caf/all.hpp)
# A message passes through many small functions in different files.
set_target_properties(missive_actors PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR} INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

install(TARGETS missive_actors LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
