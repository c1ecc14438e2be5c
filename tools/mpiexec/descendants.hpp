#pragma once

namespace missive {

/// Sends `signal` to every process below this one. A subreaper keeps orphans below it, so that is
/// all that its children ever started, whatever groups or sessions they made.
/// Returns false if /proc can't show them, because it belongs to another PID namespace.
bool signal_descendants(int signal);

} // namespace missive
