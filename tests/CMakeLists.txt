add_subdirectory(support)
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM folders REPLACE "/.*" "")
# Later folders use these two's targets.
list(REMOVE_ITEM folders support mpi)
foreach(folder IN ITEMS mpi LISTS folders)
  add_subdirectory(${folder})
endforeach()
