# add_actor_example(<name> [<argument>...]) builds <name>.cpp, and runs it on 1, 2 and 5 ranks.
function(add_actor_example name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE Missive::actors)
  # CAF's templates take twice as long to compile with more.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  foreach(ranks IN ITEMS 1 2 5)
    add_test(NAME actors.${name}.${ranks} COMMAND mpiexec -n ${ranks} $<TARGET_FILE:${name}> ${ARGN})
    set_tests_properties(actors.${name}.${ranks} PROPERTIES LABELS actors TIMEOUT 60)
  endforeach()
endfunction()

file(GLOB manual ${PROJECT_SOURCE_DIR}/docs/*.md)

add_actor_example(ping_pong)
add_actor_example(task_farm)
add_actor_example(word_count ${manual})
add_actor_example(steered_solver)
target_link_libraries(steered_solver PRIVATE Missive::mpi)
