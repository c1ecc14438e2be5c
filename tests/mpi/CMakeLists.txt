# Programs that use only mpi.h, run under mpiexec with the label "mpi".

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set(mpiexec $<TARGET_FILE:mpiexec> --timeout 100)

function(add_mpi_test name)
  add_test(NAME mpi.${name} COMMAND ${ARGN})
  set_tests_properties(mpi.${name} PROPERTIES LABELS mpi TIMEOUT 120 SKIP_RETURN_CODE 77)
endfunction()

# Initializes MPI, runs Catch2 on every rank, and has the helpers of support.hpp.
add_library(missive_mpi_test_main STATIC main.cpp)
target_link_libraries(missive_mpi_test_main PUBLIC missive_catch missive_mpi Threads::Threads)

file(GLOB calls CONFIGURE_DEPENDS calls/*.cpp)
add_executable(test_mpi ${calls})
missive_precompile(test_mpi tests/support/catch.hpp)
target_link_libraries(test_mpi PRIVATE missive_mpi_test_main)
foreach(ranks IN ITEMS 1 2 3 5)
  add_mpi_test(calls.${ranks} ${mpiexec} -n ${ranks} $<TARGET_FILE:test_mpi> --abort)
endforeach()

add_executable(test_mpi_limits limits.cpp)
target_link_libraries(test_mpi_limits PRIVATE missive_mpi_test_main)
foreach(case IN ITEMS huge_message blocking_flood nonblocking_flood many_allocations last_message_first)
  add_mpi_test(${case} ${mpiexec} -n 2 $<TARGET_FILE:test_mpi_limits> ${case})
endforeach()
# Small channels make the ranks choose the kernel's copy, which takes at most 2 GiB a call.
add_mpi_test(huge_message.kernel_copy ${mpiexec} -n 2 -x MISSIVE_CHANNEL_BYTES=16384
  $<TARGET_FILE:test_mpi_limits> huge_message)

add_executable(mpi_scenarios scenarios.c)
target_link_libraries(mpi_scenarios PRIVATE missive_mpi)

function(add_scenario name ranks status expected)
  string(JOIN "$<SEMICOLON>" command ${mpiexec} -n ${ranks} $<TARGET_FILE:mpi_scenarios> ${name})
  add_mpi_test(${name} ${CMAKE_COMMAND} -D command=${command} -D status=${status}
    -D expected=${expected} -P ${CMAKE_CURRENT_SOURCE_DIR}/run_scenario.cmake)
endfunction()

add_scenario(profiling 2 0 "intercepted 1 call")
add_scenario(stages 1 0 "before=00 new=10 old=10 after=11")
add_scenario(unfinished_sends 2 0 "received 42")
add_scenario(control_variable 2 0 "refused 1 and sent eagerly")
add_scenario(abort 3 42 "rank 1 aborted the job with code 42: the program called MPI_Abort")
# A fatal error's exit status is its class.
add_scenario(fatal_error 3 6 "MPI_Ssend on rank 1: dest is 9.*MPI_ERR_RANK")
add_scenario(before_init 1 15 "MPI_Barrier: called before MPI_Init")
add_scenario(after_finalize 1 15 "MPI_Barrier on rank 0: called after MPI_Finalize")
add_scenario(second_init 1 15 "MPI_Init on rank 0: MPI is already initialized")

# The same calls on the other two ABIs.
foreach(abi IN ITEMS standard openmpi)
  add_executable(test_mpi_${abi} main.cpp ${calls})
  missive_precompile(test_mpi_${abi} tests/support/catch.hpp)
  target_link_libraries(test_mpi_${abi} PRIVATE missive_catch missive_mpi_${abi} Threads::Threads)
  add_mpi_test(calls.${abi} ${mpiexec} -n 3 $<TARGET_FILE:test_mpi_${abi}> --abort)
endforeach()

# add_abi_checks(<a real MPI that check_abi.py knows> <our library of its ABI> <check>...)
function(add_abi_checks reference library)
  foreach(check IN LISTS ARGN)
    add_mpi_test(abi.${reference}.${check}
      ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_abi.py ${check}
      --reference ${reference} --cc ${CMAKE_C_COMPILER} --cxx ${CMAKE_CXX_COMPILER}
      --header $<TARGET_PROPERTY:${library},MPI_HEADER> --library $<TARGET_FILE:${library}>
      --callers $<TARGET_FILE:test_mpi> $<TARGET_FILE:mpi_scenarios>)
  endforeach()
endfunction()

add_abi_checks(mpich missive_mpi dialects exports header symbols)
add_abi_checks(standard missive_mpi_standard dialects exports header symbols)
add_abi_checks(openmpi missive_mpi_openmpi exports header symbols fortran_handles)
add_abi_checks(openmpi4 missive_mpi_openmpi header symbols fortran_handles)
