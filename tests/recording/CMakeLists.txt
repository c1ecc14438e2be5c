include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(recording)

add_executable(recorded recorded.c)
target_link_libraries(recorded PRIVATE missive_mpi Threads::Threads)
