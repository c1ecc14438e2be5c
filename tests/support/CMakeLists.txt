find_package(Catch2 REQUIRED)

# Catch2's runner. Each test program brings its own main, or links missive_test_main.
add_library(missive_catch STATIC catch_runner.cpp)
target_include_directories(missive_catch PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(missive_catch PUBLIC Catch2::Catch2)
# Optimising test bodies triples their compile time and tests nothing more.
target_compile_options(missive_catch PUBLIC -O0)

add_library(missive_test_main STATIC test_main.cpp)
target_link_libraries(missive_test_main PUBLIC missive_catch)

add_library(missive_local_job STATIC local_job.cpp seeded_transport.cpp)
target_link_libraries(missive_local_job PUBLIC missive)
