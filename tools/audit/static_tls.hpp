#pragma once

// With an auditor, glibc sizes static thread-local storage before it loads the program's libraries,
// so one that needs much of it (ThreadSanitizer's takes 770 KiB) fails to load. A blanket reserve
// would come out of every thread's stack, and a launcher can't see through wrappers and debuggers.
// So the auditor adds up what is needed, and if it must, starts the program again with that much
// reserved. None of the program's code has run by then.

#include <link.h>

namespace missive::audit {

/// Counts a library that is loaded at start-up. Doesn't return if it outgrows the reserve.
void reserve_static_tls(const link_map& library, char** arguments, char** environment);

} // namespace missive::audit
