# bench/compare builds the program for each MPI. This target holds it to the project's warnings.
file(GLOB rows_sources CONFIGURE_DEPENDS rows/*.cpp)
add_library(bench_rows OBJECT ${rows_sources})
target_include_directories(bench_rows PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench_rows PRIVATE missive_mpi)

# The same program with rows of actors. Stock CAF runs in it too.
find_library(CAF_IO_LIBRARY caf_io REQUIRED)
add_executable(actor_rows actors/actor_rows.cpp)
target_include_directories(actor_rows PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(actor_rows PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(actor_rows PRIVATE bench_rows Missive::actors Missive::mpi ${CAF_IO_LIBRARY})

add_subdirectory(fortran)
