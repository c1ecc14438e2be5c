find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# Unlike the other programs it loads libmissive, so it can't take their copy of the job server.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../common/*.cpp)
add_executable(missive_doctor ${sources} ../mpiexec/hosts/host_list.cpp)
target_link_libraries(missive_doctor PRIVATE missive CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(missive_doctor PRIVATE -O0)
set_target_properties(missive_doctor PROPERTIES
  OUTPUT_NAME missive-doctor RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
add_dependencies(missive_doctor mpiexec)
install(TARGETS missive_doctor RUNTIME DESTINATION libexec)
