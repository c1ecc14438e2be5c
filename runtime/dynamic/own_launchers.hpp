#pragma once

namespace missive {

/// Does for a process that mpiexec didn't start what mpiexec does for a rank: starts a launcher
/// that serves the socket `requests`. The process waits for such launchers when it exits, and fails
/// if one did. If it is killed or aborts, so are their jobs. Any thread may call it.
void start_own_launcher(int requests);

} // namespace missive
