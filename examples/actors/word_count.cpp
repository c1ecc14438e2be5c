// Counts the words of text files. Each rank reads some of the lines, and sends each word to the
// rank that its hash picks. Rank 0 checks the result against a count of its own.
// Usage: mpiexec -n 4 word_count FILE...

#include <missive/actors.hpp>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <map>
#include <span>
#include <sstream>

namespace {

using namespace missive::actors;
using counts = std::map<std::string, long>;

/// Calls `visit` with each word of every `step`th line, from line `first` on.
template <class Visitor>
void for_each_word(std::span<char*> paths, int first, int step, Visitor visit) {
  for (const char* path : paths) {
    std::ifstream file(path);
    std::string line;
    for (long number = 0; std::getline(file, line); ++number) {
      if (number % step != first)
        continue;
      std::istringstream words(line);
      for (std::string word; words >> word;)
        visit(word);
    }
    if (!file.eof())
      throw std::runtime_error(std::string("cannot read ") + path);
  }
}

/// Returns all counts on rank 0.
counts count_together(job& ranks, std::span<char*> paths) {
  counts own;
  counts all;
  mailbox<std::string> words(ranks, [&](const std::string& word) { ++own[word]; });
  mailbox<std::pair<std::string, long>> totals(ranks, [&](auto total) { all.insert(total); });

  for_each_word(paths, ranks.rank(), ranks.size(), [&](const std::string& word) {
    words.send(static_cast<int>(std::hash<std::string>{}(word) % ranks.size()), word);
  });
  ranks.wait_for_quiescence();
  for (const auto& total : own)
    totals.send(0, total);
  ranks.wait_for_quiescence();
  return all;
}

} // namespace

int main(int argc, char** argv) try {
  const std::span paths(argv + 1, argv + argc);
  if (paths.empty())
    throw std::runtime_error("name at least one text file");
  job ranks;
  const counts all = count_together(ranks, paths);
  if (ranks.rank() != 0)
    return 0;

  counts expected;
  for_each_word(paths, 0, 1, [&](const std::string& word) { ++expected[word]; });
  std::cout << all.size() << " different words";
  if (const auto top = std::ranges::max_element(all, {}, &counts::value_type::second);
      top != all.end())
    std::cout << ", most often \"" << top->first << "\" (" << top->second << " times)";
  std::cout << ": " << (all == expected ? "correct" : "WRONG") << '\n';
  return all == expected ? 0 : 1;
} catch (const std::exception& failure) {
  std::cerr << "word_count: " << failure.what() << '\n';
  return 1;
}
