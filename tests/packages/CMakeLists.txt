if(PROJECT_IS_TOP_LEVEL AND NOT MISSIVE_SANITIZE)
  include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
  missive_add_python_tests(packages)
endif()
