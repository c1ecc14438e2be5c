#pragma once

// How ranks under another launcher find out who shares a host. They ask the kernel and not the
// launcher, whose idea of a host may be missing, or span containers that share no sockets.

#include "runtime/startup/job.hpp"
#include "runtime/startup/pmi/process_manager.hpp"

namespace missive {

struct census {
  /// Only a host's first rank has the secret.
  job_layout layout;
  /// Whether this host is; known only to its first rank.
  bool crowded = false;
};

/// All ranks call it together. Throws if they run different versions of Missive.
[[nodiscard]] census take_census(process_manager& launcher);

} // namespace missive
