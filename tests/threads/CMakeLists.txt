add_executable(thread_tests harness.cpp progress.cpp stress.cpp)
target_include_directories(thread_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(thread_tests PRIVATE missive_mpi Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(thread_tests PRIVATE -O1)

include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
missive_add_python_tests(threads)

# The same on the build with ThreadSanitizer, which scripts/test makes inside this one.
missive_add_python_tests(tsan)
set_property(TEST tsan.threads APPEND PROPERTY ENVIRONMENT TESTED_BUILD=${PROJECT_BINARY_DIR}/tsan)
