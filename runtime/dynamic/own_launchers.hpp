#pragma once

namespace missive {

/// Does for a process that mpiexec didn't start what mpiexec does for a rank: starts a launcher
/// that serves the socket `requests`. If the process finalizes and exits with 0, it waits for such
/// launchers, and fails if one did. Otherwise their jobs are killed. Any thread may call it.
void start_own_launcher(int requests);

} // namespace missive
