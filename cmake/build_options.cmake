# Compiler and linker options for every target of the project.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${PROJECT_IS_TOP_LEVEL})

# The build folder has the shape of an installation, so everything finds its prefix the same way.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
# Otherwise CMake pads the path with empty entries, which make the loader search the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib $ORIGIN/../lib/bundled)

add_compile_options(-Wall -Wextra -Wshadow -fno-plt -fno-semantic-interposition)
# Clang blames us for what libstdc++ 12's stable_sort calls.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
# Merging neighbouring fields into vector loads stalls them behind stores to shared memory.
add_compile_options(-fno-tree-slp-vectorize)
if(MISSIVE_SANITIZE)
  add_compile_options(-fsanitize=${MISSIVE_SANITIZE} -fno-sanitize-recover=all -g1
    $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  # CAF's headers fail these two.
  add_compile_options(-fno-sanitize=null,vptr)
  add_link_options(-fsanitize=${MISSIVE_SANITIZE})
else()
  add_link_options(LINKER:-z,defs)
endif()

# Parsing these headers is more than half of most files' compile time.
function(missive_precompile target)
  set(headers algorithm array atomic bit chrono coroutine cstring map memory mutex optional span
    string thread vector fmt/core.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
  # Lets ccache see the precompiled header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endfunction()
