include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(diagnostics)

foreach(program IN ITEMS buggy_programs slow_programs)
  add_executable(${program} ${program}.c)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${program} PRIVATE missive_mpi Threads::Threads)
  target_compile_options(${program} PRIVATE -g -O0)
endforeach()
