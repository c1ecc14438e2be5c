# The suite again, on the build with AddressSanitizer and UBSan that scripts/test makes inside this
# one. It runs the tests that the patterns below name.

if(MISSIVE_SANITIZE)
  add_custom_target(sanitized_tests)
  add_dependencies(sanitized_tests mpiexec missive_command
    test_collectives test_datatypes test_messaging test_startup test_transports test_parsers
    test_mpi thread_tests test_actors task_farm resilient_sum recovering doomed
    job_probe mpi_probe dynamic_probe session_probe recorded)
  if(MISSIVE_HAS_CUDA)
    add_dependencies(sanitized_tests test_cuda)
  endif()
  return()
endif()

function(add_sanitized_tests name pattern)
  add_test(NAME asan.${name} COMMAND ${CMAKE_CTEST_COMMAND} --test-dir ${PROJECT_BINARY_DIR}/asan
    --output-on-failure --no-tests=error --tests-regex "^(${pattern})")
  # Tests ask for more memory than there is. GCC 12's leak checker misreads some threads' storage.
  set_tests_properties(asan.${name} PROPERTIES LABELS asan TIMEOUT 900 ENVIRONMENT
    "ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0;UBSAN_OPTIONS=print_stacktrace=1;KILL_RUNS=20")
endfunction()

add_sanitized_tests(unit "unit|launcher.parsers")
add_sanitized_tests(mpi "mpi.calls.[1-5]|tcp.calls|threads|dynamic|sessions")
add_sanitized_tests(actors
  "actors.(messages|names|lifetime|scheduling|mailboxes|quiescence|pressure|collectives|task_farm)")
add_sanitized_tests(launcher "launcher.(layouts|options)|recording|survival.(kills|recovery)")
if(MISSIVE_HAS_CUDA)
  add_sanitized_tests(cuda "cuda.(messages|collectives_3|windows|staged|failures|over_tcp)")
endif()
