#include "bench/rows/catalog.hpp"

#include <array>
#include <charconv>
#include <cstdio>
#include <sstream>
#include <stdexcept>

namespace missive::bench {
namespace {

constexpr std::size_t largest_size = 2'000'000'000;

auto topics() {
  return std::array{program_rows,      point_to_point_rows(),  mode_rows(),     datatype_rows(),
                    collective_rows(), collective_form_rows(), threaded_rows(), one_sided_rows(),
                    file_rows(),       language_rows(),        bare_rows(),     bare_group_rows()};
}

const row_kind& find_kind(const std::string& name) {
  for (const auto topic : topics())
    for (const auto& kind : topic)
      if (kind.name == name)
        return kind;
  throw std::invalid_argument("there is no row '" + name + "'; --help lists them");
}

std::size_t parse_size(const std::string& word) {
  std::size_t size = 0;
  const char* const end = word.data() + word.size();
  if (std::from_chars(word.data(), end, size).ptr != end || size == 0 || size > largest_size)
    throw std::invalid_argument("'" + word + "' is neither a word that --help lists nor a size " +
                                "from 1 to " + std::to_string(largest_size));
  return size;
}

} // namespace

row_request parse_row(const std::string& text) {
  std::istringstream words(text);
  std::string word;
  std::getline(words, word, ':');
  const row_kind& kind = find_kind(word);
  parameters given{.size = kind.default_size};
  while (std::getline(words, word, ':')) {
    if (word == "unaligned")
      given.unaligned = true;
    else if (word == "fresh")
      given.fresh = true;
    else if (word == "allocmem")
      given.memory = memory_kind::mpi;
    else if (word == "nonblocking")
      given.form = call_form::nonblocking;
    else if (word == "persistent")
      given.form = call_form::persistent;
    else
      given.size = parse_size(word);
  }
  return {.text = text, .kind = &kind, .given = given};
}

void print_catalog() {
  for (const auto topic : topics())
    for (const auto& kind : topic)
      std::printf("  %-20s %-8zu %s\n", std::string(kind.name).c_str(), kind.default_size,
                  std::string(kind.help).c_str());
}

} // namespace missive::bench
