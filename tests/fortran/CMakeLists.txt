include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(fortran)
