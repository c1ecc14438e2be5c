#pragma once

// MPI is running, as core/process.hpp has it, from `MPI_Init` to `MPI_Finalize` and also while any
// session is open.

#include <optional>
#include <string_view>

namespace missive::mpi {

void init(int* argc, char*** argv);
[[nodiscard]] int init_thread(int* argc, char*** argv, int level);
void finalize();

/// The first two know nothing of sessions.
[[nodiscard]] bool initialized();
[[nodiscard]] bool finalized();
[[nodiscard]] int query_thread();
[[nodiscard]] bool is_thread_main();

/// Returns the thread level of the new session.
[[nodiscard]] int begin_session(std::optional<int> level);
void end_session();

/// Throws unless `level` is one.
const char* thread_level_name(int level);
[[nodiscard]] std::optional<int> thread_level_named(std::string_view name);

} // namespace missive::mpi
