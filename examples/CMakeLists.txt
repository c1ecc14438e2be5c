add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE missive_mpi)

foreach(ranks IN ITEMS 1 4 7)
  add_test(NAME programs.heat.${ranks} COMMAND mpiexec -n ${ranks} $<TARGET_FILE:heat>)
  set_tests_properties(programs.heat.${ranks} PROPERTIES LABELS programs TIMEOUT 60)
endforeach()

add_executable(integrate integrate.cpp)
target_link_libraries(integrate PRIVATE missive_mpi Threads::Threads)
add_test(NAME programs.integrate COMMAND mpiexec -n 3 $<TARGET_FILE:integrate>)
set_tests_properties(programs.integrate PROPERTIES LABELS programs TIMEOUT 60)

# tests/survival runs it.
add_executable(resilient_sum resilient_sum.c)
target_link_libraries(resilient_sum PRIVATE missive_mpi)

add_subdirectory(actors)
add_subdirectory(gpu)
