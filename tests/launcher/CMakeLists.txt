include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(launcher)

add_executable(job_probe job_probe.cpp)
target_link_libraries(job_probe PRIVATE missive)

add_executable(without_kernel_copies without_kernel_copies.cpp)

if(TARGET missive_mpi)
  add_executable(mpi_probe mpi_probe.c)
  target_link_libraries(mpi_probe PRIVATE missive_mpi)
endif()
