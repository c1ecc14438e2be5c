# Jobs that spawn others, or connect to them.

include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(dynamic)

add_executable(dynamic_probe dynamic_probe.cpp)
target_link_libraries(dynamic_probe PRIVATE missive_mpi)
target_compile_options(dynamic_probe PRIVATE -O0)
