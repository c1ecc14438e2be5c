include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(actors)

add_executable(actor_probe actor_probe.cpp)
target_link_libraries(actor_probe PRIVATE Missive::actors Missive::mpi)
target_compile_options(actor_probe PRIVATE -O0)

# These run whole jobs inside one process, always under a sanitizer. So they get their own copy of
# the library, compiled as one file to read CAF's headers once.
get_target_property(library_sources missive_actors SOURCES)
add_library(sanitized_actors OBJECT ${library_sources})
set_target_properties(sanitized_actors PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(sanitized_actors PUBLIC ${PROJECT_SOURCE_DIR}/actors/include)
target_link_libraries(sanitized_actors PUBLIC Missive::caf missive)
target_compile_options(sanitized_actors PRIVATE -O0)
if(NOT MISSIVE_SANITIZE)
  target_compile_options(sanitized_actors PUBLIC -fsanitize=address)
  target_link_options(sanitized_actors PUBLIC -fsanitize=address)
endif()

add_executable(test_actors messages_test.cpp lifetime_test.cpp flow_test.cpp)
target_link_libraries(test_actors PRIVATE sanitized_actors missive_local_job missive_test_main)
foreach(topic IN ITEMS messages names lifetime scheduling mailboxes quiescence pressure collectives)
  add_test(NAME actors.${topic} COMMAND test_actors [${topic}])
  set_tests_properties(actors.${topic} PROPERTIES LABELS actors TIMEOUT 120)
endforeach()
