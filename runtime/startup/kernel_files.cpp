#include "runtime/startup/kernel_files.hpp"

#include "base/text.hpp"
#include "base/unique_fd.hpp"
#include "runtime/startup/environment.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <array>
#include <climits>
#include <ranges>

namespace missive {

std::string read_kernel_file(const std::string& path) {
  const unique_fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; file && (count = ::read(file.get(), block.data(), block.size())) > 0;)
    text.append(block.data(), static_cast<std::size_t>(count));
  if (text.ends_with('\n'))
    text.pop_back();
  return text;
}

std::string program_path() {
  std::array<char, PATH_MAX> path{};
  return ::readlink("/proc/self/exe", path.data(), path.size() - 1) > 0 ? path.data() : "";
}

std::string own_host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

std::string own_network_id() {
  struct stat network{};
  ::stat("/proc/self/ns/net", &network);
  return format("{}/{}", read_kernel_file("/proc/sys/kernel/random/boot_id"), network.st_ino);
}

pid_t parent_of(pid_t process) {
  // The file reads "pid (name) state parent ...", and the name may hold anything.
  const std::string status = read_kernel_file(format("/proc/{}/stat", process));
  const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
  return fields.size() > 2 ? parse_number<pid_t>(fields[2]).value_or(0) : 0;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (const auto piece : std::views::split(text, separator))
    pieces.emplace_back(piece.begin(), piece.end());
  return pieces;
}

} // namespace missive
