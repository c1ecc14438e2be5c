#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace missive {

/// A host, and how many ranks it takes in one turn.
struct host_slots {
  /// A name or an address, perhaps after `user@`. It can't be mistaken for an option.
  std::string name;
  int slots = 1;

  bool operator==(const host_slots&) const = default;
};

/// A host may come more than once.
using host_list = std::vector<host_slots>;

/// Reads `a,b:2,node[01-04]:8`. If it throws, the message starts with `source`.
[[nodiscard]] host_list parse_host_list(std::string_view text, std::string_view source);

/// Reads a hostfile in the form of MPICH, Open MPI or PBS. If it throws, the message names the
/// line.
[[nodiscard]] host_list parse_hostfile(std::string_view text, std::string_view file_name);
[[nodiscard]] host_list read_hostfile(const std::string& path);

/// Reads Slurm's `2(x3),1`. Empty if `text` is something else.
[[nodiscard]] std::vector<int> parse_slurm_counts(std::string_view text);

} // namespace missive
