#include "runtime/startup/cpu_quota.hpp"

#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

namespace missive {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

bool lists_cpu(std::string_view controllers) {
  return std::ranges::count(split(controllers, ','), "cpu") > 0;
}

/// Undoes mountinfo's octal escapes, such as \040 for a space.
std::string unescape(std::string_view field) {
  std::string path;
  for (std::size_t at = 0; at < field.size(); ++at) {
    path += field[at];
    if (field[at] == '\\' && at + 3 < field.size()) {
      std::from_chars(field.data() + at + 1, field.data() + at + 4, path.back(), 8);
      at += 3;
    }
  }
  return path;
}

/// This process's group in the unified hierarchy, or in the version 1 hierarchy that limits CPU.
std::string_view own_group(std::string_view memberships, bool unified) {
  for (const std::string_view line : split(memberships, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() >= 3 && (unified ? fields[1].empty() : lists_cpu(fields[1])))
      return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return {};
}

double limit_of(const std::string& folder, bool unified) {
  const std::string text = unified ? read_kernel_file(folder + "/cpu.max")
                                   : read_kernel_file(folder + "/cpu.cfs_quota_us") + ' ' +
                                         read_kernel_file(folder + "/cpu.cfs_period_us");
  const auto words = split(text, ' ');
  if (words.size() != 2)
    return unlimited;
  // No limit reads "max" in version 2, and -1 in version 1.
  const auto quota = parse_number<std::uint64_t>(words[0]);
  const auto period = parse_number<std::uint64_t>(words[1]);
  return quota && period ? static_cast<double>(*quota) / static_cast<double>(*period) : unlimited;
}

/// The tightest limit from the mount point down to `group`. A container may have only the subtree
/// `root` mounted.
double limit_along(std::string folder, std::string_view root, std::string_view group,
                   bool unified) {
  double limit = limit_of(folder, unified);
  if (!group.starts_with(root))
    return limit;
  for (const std::string_view name : split(group.substr(root.size()), '/'))
    if (!name.empty())
      limit = std::min(limit, limit_of(folder.append("/").append(name), unified));
  return limit;
}

} // namespace

double cpu_quota(std::string_view memberships, std::string_view mounts) {
  double limit = unlimited;
  for (const std::string_view line : split(mounts, '\n')) {
    // The fields are: id, parent, device, root, mount point, ..., "-", type, source, options.
    const auto fields = split(line, ' ');
    if (fields.size() < 10)
      continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool unified = type == "cgroup2";
    if (unified || (type == "cgroup" && lists_cpu(fields.back())))
      limit = std::min(limit, limit_along(unescape(fields[4]), unescape(fields[3]),
                                          own_group(memberships, unified), unified));
  }
  return limit;
}

double cpu_quota() {
  return cpu_quota(read_kernel_file("/proc/self/cgroup"), read_kernel_file("/proc/self/mountinfo"));
}

} // namespace missive
