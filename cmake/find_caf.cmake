# Defines Missive::caf if CAF 0.17's core library is there; it has no CMake package of its own.
# The installed package includes this too, and the tarball has a CAF of its own in missive_prefix.
# CMAKE_PREFIX_PATH helps it to find CAF elsewhere.

find_package(Threads REQUIRED)
find_path(CAF_INCLUDE_DIR caf/type_nr.hpp HINTS "${missive_prefix}/include")
find_library(CAF_CORE_LIBRARY caf_core HINTS "${missive_prefix}/lib")

if(CAF_INCLUDE_DIR AND CAF_CORE_LIBRARY AND NOT TARGET Missive::caf)
  add_library(Missive::caf UNKNOWN IMPORTED)
  set_target_properties(Missive::caf PROPERTIES
    IMPORTED_LOCATION "${CAF_CORE_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${CAF_INCLUDE_DIR}"
    INTERFACE_LINK_LIBRARIES Threads::Threads)
endif()
set(missive_caf_is_missing "Missive's actors need CAF 0.17. On Debian, install libcaf-dev.")
