# `cpack -G TGZ` and `cpack -G DEB`. Each takes the installation and one component of its own.

# Debian's copy of a library's licence.
function(install_licence package component)
  if(EXISTS /usr/share/doc/${package}/copyright)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/missive/licences
      RENAME ${package} COMPONENT ${component} EXCLUDE_FROM_ALL)
  endif()
endfunction()

# These are compiled into Missive.
foreach(package IN ITEMS libboost1.81-dev libcli11-dev libfmt-dev libsodium-dev nlohmann-json3-dev)
  install_licence(${package} licences)
endforeach()

# The tarball brings CAF, for programs to be built with too, and hwloc, which programs never see.
find_library(HWLOC_LIBRARY libhwloc.so.15 REQUIRED)
file(REAL_PATH ${HWLOC_LIBRARY} hwloc_file)
file(REAL_PATH ${CAF_CORE_LIBRARY} caf_file)
cmake_path(GET caf_file FILENAME caf_name)
file(CREATE_LINK ${caf_name} ${CMAKE_CURRENT_BINARY_DIR}/libcaf_core.so SYMBOLIC)
set(in_tarball COMPONENT bundled EXCLUDE_FROM_ALL)
install(FILES ${hwloc_file} DESTINATION lib/bundled RENAME libhwloc.so.15 ${in_tarball})
install(FILES ${caf_file} ${CMAKE_CURRENT_BINARY_DIR}/libcaf_core.so DESTINATION lib ${in_tarball})
install(DIRECTORY ${CAF_INCLUDE_DIR}/caf DESTINATION include ${in_tarball}
  REGEX "/caf/(io|openssl|test)$" EXCLUDE)
install_licence(libcaf-dev bundled)
install_licence(libhwloc15 bundled)

# The .deb keeps to /opt/missive, where it meets no other MPI. Its names in /usr have a suffix, as
# those of Debian's own MPIs do.
function(install_link target link)
  cmake_path(GET link FILENAME name)
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/links)
  file(CREATE_LINK /opt/missive/${target} ${CMAKE_CURRENT_BINARY_DIR}/links/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/links/${name} DESTINATION /usr/${folder}
    COMPONENT links EXCLUDE_FROM_ALL)
endfunction()

install_link(bin/missive bin/missive)
install_link(${man1}/missive.1 ${man1}/missive.1)
foreach(program IN ITEMS mpiexec mpirun mpicc mpicxx mpifort)
  install_link(bin/${program} bin/${program}.missive)
  install_link(${man1}/${program}.1 ${man1}/${program}.missive.1)
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME missive)
set(CPACK_PACKAGE_FILE_NAME missive-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "Missive's maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPI and actor runtime that runs programs built for any MPI")
set(CPACK_PACKAGE_DESCRIPTION "Missive runs MPI programs without recompiling them, and CAF actors
across ranks, over shared memory, TCP and RDMA.")
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/formats.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libhwloc15)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "gcc, g++, gfortran, libcaf-dev, ibverbs-providers, openssh-client, binutils")
include(CPack)
