# The guest takes seconds to start, so one start serves every test_*.py of this folder.
add_test(NAME verbs.guest
  COMMAND ${PROJECT_SOURCE_DIR}/tests/testbeds/rdma-guest
    env PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support BUILD_FOLDER=${PROJECT_BINARY_DIR}
    TEST_TIME_LIMIT=240 /usr/bin/python3 -B -m unittest --verbose
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
# The emulated guest misses its deadlines if it has to share the cores.
set_tests_properties(verbs.guest PROPERTIES
  LABELS verbs TIMEOUT 660 SKIP_RETURN_CODE 77 RUN_SERIAL ON)

add_executable(verbs_probe verbs_probe.c)
target_link_libraries(verbs_probe PRIVATE missive_mpi)
