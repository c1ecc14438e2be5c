#pragma once

namespace missive::diagnostics {

/// Has the signals that mean a crash print a backtrace before they end the process. Leaves alone
/// any that the program or a sanitizer has taken.
void print_backtrace_on_crash(int rank) noexcept;

} // namespace missive::diagnostics
