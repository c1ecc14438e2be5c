#include "tools/mpiexec/placement.hpp"

#include "base/error.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "tools/mpiexec/topology.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

namespace missive {
namespace {

/// One option's value: words between colons, in either case.
class policy_text {
public:
  policy_text(std::string_view option, std::string_view text) : option_(option), text_(text) {
    std::ranges::transform(text, std::back_inserter(lowered_), [](unsigned char letter) {
      return letter == ',' ? ':' : static_cast<char>(std::tolower(letter));
    });
    words_ = split(lowered_, ':');
  }

  [[nodiscard]] bool done() const noexcept { return next_ == words_.size(); }

  std::string_view take() {
    if (done())
      reject();
    return words_[next_++];
  }

  [[nodiscard]] level level_of(std::string_view word) const {
    const std::map<std::string_view, level> names{
        {"hwthread", level::thread}, {"core", level::core},       {"l1cache", level::l1},
        {"l2cache", level::l2},      {"l3cache", level::l3},      {"numa", level::numa},
        {"socket", level::package},  {"package", level::package}, {"none", level::machine},
        {"node", level::machine},    {"slot", level::machine},    {"", level::machine}};
    const auto found = names.find(word);
    if (found == names.end())
      reject();
    return found->second;
  }

  [[nodiscard]] int count_of(std::string_view word) const {
    const int count = parse_number<int>(word).value_or(0);
    if (count < 1)
      reject();
    return count;
  }

  /// Reads the remaining words, of which only a width (`PE=2`, or Hydra's `2`) changes anything.
  void take_modifiers(placement& wanted) {
    while (!done()) {
      const std::string_view word = take();
      if (word != "oversubscribe" && word != "overload-allowed" && word != "if-supported" &&
          word != "span")
        wanted.width = count_of(word.starts_with("pe=") ? word.substr(3) : word);
      if (word.starts_with("pe=") && !wanted.bind_to)
        wanted.bind_to = std::min(level::core, wanted.map_by);
    }
  }

private:
  [[noreturn]] void reject() const {
    fail(errc::invalid_argument, "{} does not understand \"{}\"; see mpiexec --help", option_,
         text_);
  }

  std::string_view option_;
  std::string_view text_;
  std::string lowered_;
  std::vector<std::string_view> words_;
  std::size_t next_ = 0;
};

} // namespace

void parse_map_by(std::string_view text, placement& wanted) {
  policy_text policy("--map-by", text);
  std::string_view word = policy.take();
  if (word == "ppr") {
    wanted.ranks_per_part = policy.count_of(policy.take());
    word = policy.take();
  }
  wanted.map_by = policy.level_of(word);
  wanted.by_host = word == "node" && !wanted.ranks_per_part;
  policy.take_modifiers(wanted);
}

void parse_bind_to(std::string_view text, placement& wanted) {
  policy_text policy("--bind-to", text);
  wanted.bind_to = policy.level_of(policy.take());
  policy.take_modifiers(wanted);
}

int implied_ranks(const placement& wanted, const cpu_mask& allowed) {
  if (!wanted.ranks_per_part)
    return 0;
  if (wanted.map_by == level::machine)
    return *wanted.ranks_per_part;
  return *wanted.ranks_per_part * static_cast<int>(topology().parts(wanted.map_by, allowed).size());
}

std::vector<cpu_mask> place_ranks(const placement& wanted, int ranks, const cpu_mask& allowed) {
  const level unit = wanted.bind_to.value_or(wanted.width > 1 ? std::min(level::core, wanted.map_by)
                                                              : wanted.map_by);
  if (unit == level::machine)
    return {};
  const topology machine;
  const std::vector<cpu_mask> units = machine.parts(unit, allowed);
  // A rank that is several units wide doesn't fit in a part as small as one.
  const bool outgrows_part = wanted.width > 1 && wanted.map_by <= unit;
  const auto parts = machine.parts(outgrows_part ? level::machine : wanted.map_by, allowed);

  std::vector<std::size_t> next_unit(parts.size());
  std::vector<cpu_mask> bindings(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const std::size_t part = rank / wanted.ranks_per_part.value_or(1) % parts.size();
    std::vector<cpu_mask> near = units;
    std::erase_if(near, [&](const cpu_mask& cpus) { return (cpus & parts[part]).none(); });
    if (std::cmp_greater(wanted.width, near.size()))
      fail(errc::invalid_argument,
           "cannot bind rank {} to {} parts of the machine: only {} of that kind are within reach",
           rank, wanted.width, near.size());
    for (int taken = 0; taken < wanted.width; ++taken)
      bindings[rank] |= near[next_unit[part]++ % near.size()];
  }
  return bindings;
}

} // namespace missive
