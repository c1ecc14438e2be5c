find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Makes each test_*.py of the current folder a test with the given label.
function(missive_add_python_tests label)
  file(GLOB modules CONFIGURE_DEPENDS test_*.py)
  foreach(module IN LISTS modules)
    cmake_path(GET module STEM stem)
    string(REGEX REPLACE "^test_" "${label}." name ${stem})
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${module})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300 SKIP_RETURN_CODE 77
      ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support;BUILD_FOLDER=${PROJECT_BINARY_DIR}")
  endforeach()
endfunction()
