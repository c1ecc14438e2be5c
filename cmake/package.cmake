# The targets that programs use: through add_subdirectory, or through the installed package.

add_library(Missive::actors ALIAS missive_actors)
add_library(Missive::mpi ALIAS missive_mpi)
add_executable(Missive::mpiexec ALIAS mpiexec)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/MissiveConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
install(FILES cmake/MissiveConfig.cmake cmake/find_caf.cmake
  ${PROJECT_BINARY_DIR}/MissiveConfigVersion.cmake DESTINATION lib/cmake/Missive)
