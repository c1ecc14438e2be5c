#pragma once

// What the auditor and the programs that ask for it must agree on.

#include <cstddef>

namespace missive::audit {

inline constexpr const char* file_name = "libmissive_audit.so";

/// The start of the entry in GLIBC_TUNABLES that reserves thread-local storage for libraries.
inline constexpr const char* tls_tunable = "glibc.rtld.optional_static_tls=";

/// Covers allocators such as jemalloc, and still fits a thread with the smallest possible stack.
inline constexpr std::size_t usual_tls_reserve = 4096;

} // namespace missive::audit
