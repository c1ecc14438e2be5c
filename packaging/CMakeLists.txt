# What an installation has beside its programs and libraries, and the two packages.

function(add_pkg_config name description libraries)
  configure_file(library.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
endfunction()

add_pkg_config(missive "CAF actors across ranks" "-lmissive_actors -lcaf_core -pthread")
add_pkg_config(missive-mpi "MPI with MPICH's ABI" -lmpi)

install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/missive)
install(DIRECTORY ../docs DESTINATION share/doc/missive)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  include(manuals.cmake)
  include(packages.cmake)
endif()
