# Jobs that begin and end sessions in different orders, under different launchers.

include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(sessions)

add_executable(session_probe session_probe.c)
target_link_libraries(session_probe PRIVATE missive_mpi)
