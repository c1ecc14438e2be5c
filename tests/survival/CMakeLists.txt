include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(survival)

foreach(program IN ITEMS doomed exhausting recovering soak)
  add_executable(${program} ${program}.c)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${program} PRIVATE missive_mpi Threads::Threads)
endforeach()
