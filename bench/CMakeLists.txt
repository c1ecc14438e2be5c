# bench/compare builds the program for each MPI. This target only holds it to the project's warnings.
if(TARGET missive_mpi)
  file(GLOB rows_sources CONFIGURE_DEPENDS rows/*.cpp)
  add_library(bench_rows OBJECT ${rows_sources})
  target_include_directories(bench_rows PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(bench_rows PRIVATE missive_mpi)
endif()
