include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(launcher)

add_executable(job_probe job_probe.cpp)
target_link_libraries(job_probe PRIVATE missive)

add_executable(without_kernel_copies without_kernel_copies.cpp)

add_executable(mpi_probe mpi_probe.c)
target_link_libraries(mpi_probe PRIVATE missive_mpi)

add_executable(test_parsers parsers_test.cpp parser_fuzzing.cpp
  ${PROJECT_SOURCE_DIR}/runtime/startup/pmi/pmi_client.cpp)
target_link_libraries(test_parsers PRIVATE mpiexec_parts missive_test_main)
add_test(NAME launcher.parsers COMMAND test_parsers)
set_tests_properties(launcher.parsers PROPERTIES LABELS launcher TIMEOUT 300)

# The same promises hold with agents between mpiexec and the ranks.
foreach(topic IN ITEMS failures streams)
  set(name launcher.${topic}.through_agents)
  set(stand_ins ${CMAKE_CURRENT_SOURCE_DIR}/stand_ins)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${topic}.py)
  get_test_property(launcher.${topic} ENVIRONMENT environment)
  set_tests_properties(${name} PROPERTIES LABELS launcher TIMEOUT 300
    ENVIRONMENT "${environment};PBS_NODEFILE=${stand_ins}/hostfile"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${stand_ins})
endforeach()
