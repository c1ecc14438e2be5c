#include "runtime/startup/cores.hpp"
#include "runtime/startup/cpu_quota.hpp"
#include "tests/support/catch.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace missive {
namespace {

bool crowded(const std::vector<cpu_mask>& ranks, double quota = INFINITY) {
  return is_crowded(ranks, quota);
}

/// A folder that stands in for a mounted cgroup hierarchy, with a space in its name.
class hierarchy {
public:
  hierarchy() { REQUIRE(::mkdtemp(folder_.data()) != nullptr); }
  ~hierarchy() { std::filesystem::remove_all(folder_); }

  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path file = folder_ + name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text << '\n';
  }

  [[nodiscard]] std::string mount(const std::string& root, const std::string& kind) const {
    std::string escaped = folder_;
    escaped.replace(escaped.rfind(' '), 1, "\\040");
    return "27 1 8:1 / / rw - ext4 /dev/root rw\n36 27 0:32 " + root + " " + escaped +
           " rw shared:4 - " + kind;
  }

private:
  std::string folder_ = std::filesystem::temp_directory_path() / "missive cgroup-XXXXXX";
};

TEST_CASE("ranks are crowded when some set of CPUs holds too many") {
  CHECK_FALSE(crowded({0b11, 0b11}));
  CHECK_FALSE(crowded({0b01, 0b10}));
  CHECK(crowded({0b11, 0b11, 0b11}));
  CHECK(crowded({0b0001, 0b0001, 0b1110}));
  CHECK(crowded({0b011, 0b110, 0b101, 0b011}));
}

TEST_CASE("a quota crowds ranks that have cores enough") {
  CHECK(crowded({0b1111, 0b1111}, 1.5));
  CHECK_FALSE(crowded({0b1111, 0b1111}, 2));
  CHECK_FALSE(crowded({0b1111}, 0.5));
}

TEST_CASE("the tightest of the enclosing version 2 groups sets the quota") {
  const hierarchy groups;
  const std::string mounts = groups.mount("/", "cgroup2 cgroup2 rw");
  groups.write("/a/cpu.max", "150000 100000");
  groups.write("/a/b:c/cpu.max", "max 100000");
  groups.write("/a/b:c/d/cpu.max", "50000 100000");
  CHECK(cpu_quota("0::/a/b:c", mounts) == 1.5);
  CHECK(cpu_quota("0::/a/b:c/d", mounts) == 0.5);
  CHECK(std::isinf(cpu_quota("0::/", mounts)));
}

TEST_CASE("a container sees its version 1 group at the mount point") {
  const hierarchy groups;
  const std::string mounts = groups.mount("/docker/1", "cgroup cgroup rw,cpu,cpuacct");
  for (const auto& [group, quota] : {std::pair{"", "300000"}, {"/a", "-1"}, {"/a/b", "200000"}}) {
    groups.write(std::string(group) + "/cpu.cfs_quota_us", quota);
    groups.write(std::string(group) + "/cpu.cfs_period_us", "100000");
  }
  CHECK(cpu_quota("3:cpuset:/docker/1/a/b\n1:cpu,cpuacct:/docker/1/a", mounts) == 3);
  CHECK(cpu_quota("1:cpu,cpuacct:/docker/1/a/b", mounts) == 2);
  CHECK(std::isinf(cpu_quota("", "")));
}

} // namespace
} // namespace missive
