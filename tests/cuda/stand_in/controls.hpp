#pragma once

// What the stand-in exports beyond the driver's interface. Tests look these up at run time, and do
// without them on a real GPU. STAND_IN_REFUSES in the environment may name `ipc` and `kernels`.
// STAND_IN_PEER_MEMORY lets an RDMA device register what `cuMemAlloc` gives.

#include <cstddef>

extern "C" {

/// Makes the call of `function` after `skipped` more fail. Null ends that. Returns whether the
/// failure that was asked for before has happened.
bool stand_in_fail(const char* function, int skipped);

/// How often `function` has been called.
std::size_t stand_in_calls(const char* function);

/// Bytes that copies and kernels have moved between the host and a device.
std::size_t stand_in_bytes_over_the_bus();

/// Streams, events, allocations, mappings and references to primary contexts that exist.
std::size_t stand_in_objects();
}
