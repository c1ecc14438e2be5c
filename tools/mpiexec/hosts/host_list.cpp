#include "tools/mpiexec/hosts/host_list.hpp"

#include "base/error.hpp"
#include "base/unique_fd.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"

#include <arpa/inet.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

namespace missive {
namespace {

constexpr auto npos = std::string_view::npos;

/// These bound what a slip such as `node[1-1000000000]` can cost.
constexpr std::size_t most_entries = 1'000'000;
constexpr std::size_t longest_name = 255;
constexpr std::size_t longest_file = 64 << 20;

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == npos;
}

bool is_ipv6(std::string_view text) {
  in6_addr address{};
  return ::inet_pton(AF_INET6, std::string(text.substr(0, text.find('%'))).c_str(), &address) == 1;
}

/// The user's text, with what a terminal would hide made visible.
std::string quoted(std::string_view text) {
  std::string shown;
  for (const unsigned char byte : text.substr(0, 80))
    shown += std::isprint(byte) != 0 ? std::string(1, static_cast<char>(byte))
                                     : format("\\x{:02x}", byte);
  return format("\"{}\"", shown);
}

/// Splits at `separator`, except between square brackets.
std::vector<std::string_view> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  bool inside = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    inside = text[at] == '[' || (inside && text[at] != ']');
    if (text[at] == separator && !inside) {
      pieces.push_back(text.substr(start, at - start));
      start = at + 1;
    }
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

/// Collects hosts, and says where the text came from if it is wrong.
class list_reader {
public:
  std::string source;

  /// Takes `HOST[:N],... [N] [KEY=VALUE...]`.
  void read_line(std::string_view line) {
    const std::vector<std::string> words = words_of(line);
    if (words.empty())
      return;
    const std::size_t first = hosts_.size();
    read_list(words[0]);
    std::optional<int> most;
    for (const std::string& word : std::span(words).subspan(1)) {
      const std::size_t equals = word.find('=');
      std::string key = equals == npos ? "" : word.substr(0, equals);
      std::ranges::transform(key, key.begin(), [](unsigned char letter) {
        return letter == '-' ? '_' : static_cast<char>(std::tolower(letter));
      });
      const std::string value = word.substr(equals + 1);
      if (is_number(word) || key == "slots" || key == "cpu" || key == "count")
        set_slots(first, value);
      else if (key == "max_slots")
        most = count_of(value);
      else if (key == "user" || key == "username")
        for (host_slots& host : std::span(hosts_).subspan(first))
          host.name = checked(format("{}@{}", value, host.name));
      else if (key != "ifhn")
        reject(format(
            "cannot make sense of {}: write one host a line, as HOST, HOST:N or HOST slots=N",
            quoted(word)));
    }
    for (host_slots& host : std::span(hosts_).subspan(first))
      if (host.slots == unstated)
        host.slots = most.value_or(1);
  }

  /// Takes `HOST[:N],...`.
  void read_list(std::string_view text) {
    for (const std::string_view entry : split_outside_brackets(text, ',')) {
      const std::size_t first = hosts_.size();
      if (entry.empty())
        continue;
      if (is_ipv6(entry.substr(entry.find('@') + 1))) {
        add(std::string(entry));
        continue;
      }
      const auto parts = split_outside_brackets(entry, ':');
      // MPICH's `HOST:N:ifhn=NAME` names an interface, which we find out ourselves.
      if (parts.size() > 2 && (parts.size() > 3 || !parts[2].starts_with("ifhn=")))
        reject(format("{} is neither HOST:N nor an IPv6 address", quoted(entry)));
      expand({}, parts[0]);
      if (parts.size() > 1)
        set_slots(first, parts[1]);
    }
  }

  host_list take() {
    std::erase_if(hosts_, [](const host_slots& host) { return host.slots == 0; });
    if (hosts_.empty())
      reject("there is no host with a slot");
    return std::move(hosts_);
  }

  [[noreturn]] void reject(std::string_view why) const {
    fail(errc::invalid_argument, "{}: {}", source, why);
  }

private:
  static constexpr int unstated = -1;

  /// Blanks beside `=`, `:` and `,` don't end a word.
  static std::vector<std::string> words_of(std::string_view line) {
    const auto joins = [](char letter) { return letter == '=' || letter == ':' || letter == ','; };
    std::vector<std::string> words;
    bool after_blank = true;
    for (const char letter : line.substr(0, line.find('#'))) {
      const bool blank = std::isspace(static_cast<unsigned char>(letter)) != 0;
      if (!blank && after_blank &&
          (words.empty() || !(joins(letter) || joins(words.back().back()))))
        words.emplace_back();
      if (!blank)
        words.back() += letter;
      after_blank = blank;
    }
    return words;
  }

  [[nodiscard]] int count_of(std::string_view text) const {
    const int count = parse_number<int>(text).value_or(-1);
    if (count < 0)
      reject(format("{} is not a number of slots", quoted(text)));
    return count;
  }

  void set_slots(std::size_t first, std::string_view text) {
    const int count = count_of(text);
    for (host_slots& host : std::span(hosts_).subspan(first))
      if (const int before = std::exchange(host.slots, count);
          before != unstated && before != count)
        reject(format("{} is given both {} and {} slots", host.name, before, count));
  }

  [[nodiscard]] std::string checked(std::string name) const {
    const auto is_plain = [](std::string_view part, bool colons) {
      return !part.empty() && part[0] != '-' &&
             std::ranges::all_of(part, [&](unsigned char letter) {
               return std::isalnum(letter) != 0 || letter == '-' || letter == '_' ||
                      letter == '.' || (colons && (letter == ':' || letter == '%'));
             });
    };
    const std::size_t at = name.find('@');
    const std::string_view host = std::string_view(name).substr(at + 1);
    // The resolver would take a stray number for an address.
    if (name.size() > longest_name || is_number(host) || !is_plain(host, is_ipv6(host)) ||
        (at != npos && !is_plain(std::string_view(name).substr(0, at), false)))
      reject(format("{} is not a host's name or address", quoted(name)));
    return name;
  }

  void add(std::string name) {
    if (hosts_.size() == most_entries)
      reject(format("there are more than {} hosts", most_entries));
    hosts_.push_back({checked(std::move(name)), unstated});
  }

  /// Adds `done` followed by each name that the ranges in `rest` stand for.
  void expand(const std::string& done, std::string_view rest) {
    const std::size_t open = rest.find('[');
    const std::size_t close = rest.find(']', open);
    if (close == npos || done.size() > longest_name)
      return add(done + std::string(rest));
    const std::string start = done + std::string(rest.substr(0, open));
    const std::string_view inside = rest.substr(open + 1, close - open - 1);
    if (is_ipv6(inside))
      return add(start + std::string(inside) + std::string(rest.substr(close + 1)));
    for (const std::string_view range : split(inside, ',')) {
      const std::string_view low = range.substr(0, range.find('-'));
      const auto from = parse_number<unsigned>(low);
      const auto to = parse_number<unsigned>(range.substr(range.find('-') + 1));
      if (!from || !to || *from > *to)
        reject(format("{} is not a range such as 1-4", quoted(range)));
      for (std::uint64_t number = *from; number <= *to; ++number)
        expand(format("{}{:0{}}", start, number, low.size()), rest.substr(close + 1));
    }
    if (inside.empty())
      reject("\"[]\" is not a range such as [1-4]");
  }

  host_list hosts_;
};

} // namespace

host_list parse_host_list(std::string_view text, std::string_view source) {
  list_reader reader;
  reader.source = source;
  reader.read_line(text);
  return reader.take();
}

host_list parse_hostfile(std::string_view text, std::string_view file_name) {
  list_reader reader;
  reader.source = file_name;
  if (text.find('\0') != npos)
    reader.reject("this is not plain text: save it as ASCII or UTF-8, not as UTF-16");
  if (constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
      text.starts_with(byte_order_mark))
    text.remove_prefix(byte_order_mark.size());
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    reader.source = format("{}, line {}", file_name, number);
    reader.read_line(text.substr(0, end));
    text.remove_prefix(end);
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, text.size()));
  }
  reader.source = file_name;
  return reader.take();
}

host_list read_hostfile(const std::string& path) {
  const unique_fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> block{};
  ssize_t count = -1;
  while (file && (count = ::read(file.get(), block.data(), block.size())) > 0) {
    text.append(block.data(), static_cast<std::size_t>(count));
    if (text.size() > longest_file)
      fail(errc::invalid_argument, "{} is too long for a hostfile", path);
  }
  if (count < 0)
    fail_with_errno(format("read the hostfile {}", path));
  return parse_hostfile(text, path);
}

std::vector<int> parse_slurm_counts(std::string_view text) {
  std::vector<int> counts;
  for (const std::string_view part : split(text, ',')) {
    const std::size_t open = part.ends_with(')') ? part.find("(x") : npos;
    const int count = parse_number<int>(part.substr(0, open)).value_or(-1);
    const auto times =
        open == npos ? 1U : parse_number<unsigned>(part.substr(open + 2, part.size() - open - 3));
    if (count < 0 || !times || counts.size() + *times > most_entries)
      return {};
    counts.insert(counts.end(), *times, count);
  }
  return counts;
}

} // namespace missive
