#pragma once

// What mpi.h declares leaves the library. This comes first among the precompiled headers, since
// only the first inclusion of mpi.h counts.

#pragma GCC visibility push(default)
#include <mpi.h>
#pragma GCC visibility pop
