#pragma once

namespace missive {

/// Is mpiexec's agent on this host, over standard input and output, and returns the exit status.
[[nodiscard]] int act_as_agent();

} // namespace missive
