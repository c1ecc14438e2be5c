#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace missive {

/// The text of a file in /proc or /sys, less its last newline; empty if it can't be read.
[[nodiscard]] std::string read_kernel_file(const std::string& path);

/// The file that this process runs, with symbolic links resolved; empty without /proc.
[[nodiscard]] std::string program_path();

[[nodiscard]] std::string own_host_name();

/// The same in processes that share a kernel and a network namespace.
[[nodiscard]] std::string own_network_id();

/// 0 if /proc doesn't show it.
[[nodiscard]] pid_t parent_of(pid_t process);

/// The pieces of `text` between separators, empty ones included.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

} // namespace missive
