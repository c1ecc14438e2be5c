# Jobs on this host that use TCP over loopback in place of shared memory.

include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(tcp)

add_executable(network_probe network_probe.cpp)
target_link_libraries(network_probe PRIVATE missive_mpi)
target_compile_options(network_probe PRIVATE -O1)

function(add_tcp_test name)
  add_test(NAME tcp.${name} COMMAND ${ARGN})
  set_tests_properties(tcp.${name} PROPERTIES LABELS tcp TIMEOUT 200 ENVIRONMENT
    "MISSIVE_TRANSPORTS=tcp;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support;BUILD_FOLDER=${PROJECT_BINARY_DIR}")
endfunction()

set(mpiexec $<TARGET_FILE:mpiexec> --timeout 100)
foreach(ranks IN ITEMS 1 2 5)
  add_tcp_test(calls.${ranks} ${mpiexec} -n ${ranks} $<TARGET_FILE:test_mpi> --abort)
endforeach()
foreach(case IN ITEMS huge_message blocking_flood nonblocking_flood last_message_first)
  add_tcp_test(${case} ${mpiexec} -n 2 $<TARGET_FILE:test_mpi_limits> ${case})
endforeach()
add_tcp_test(unfinished_sends ${mpiexec} -n 2 $<TARGET_FILE:mpi_scenarios> unfinished_sends)
add_tcp_test(actors Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/actors/test_jobs.py)
