#include "mpi_shim/fortran/library/text.hpp"

#include <algorithm>
#include <climits>
#include <list>
#include <string>
#include <string_view>
#include <vector>

namespace missive::fortran {
namespace {

/// No text in UTF-8 is this one byte.
constexpr std::string_view unwritten = "\xff";
constexpr int unknown_count = -1;

std::string_view trimmed(std::string_view text, leading_blanks treatment) {
  if (treatment == leading_blanks::dropped)
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

void write_terminated(std::string_view text, char* target) {
  target[text.copy(target, text.size())] = '\0';
}

} // namespace

text_input::text_input(const char* text, text_length length, leading_blanks treatment)
    : scratch(std::ptrdiff_t{length} + 1) {
  write_terminated(trimmed({text, length}, treatment), get());
}

text_output::text_output(char* target, text_length length, std::ptrdiff_t capacity)
    : scratch(std::max<std::ptrdiff_t>(capacity, unwritten.size()) + 1), target_(target),
      length_(length) {
  write_terminated(unwritten, get());
}

text_output::~text_output() {
  if (const std::string_view text = get(); text != unwritten)
    std::fill(target_ + text.copy(target_, length_), target_ + length_, ' ');
}

text_room::text_room(MPI_Fint* target) noexcept
    : target_(target), room_(*target > 0 && *target < INT_MAX ? *target + 1 : *target) {}

text_room::~text_room() {
  if (room_ > 0 && room_ < INT_MAX)
    *target_ = room_ - 1;
}

struct text_lists::storage {
  std::list<std::string> strings;
  std::list<std::vector<char*>> lists;
  std::vector<char**> rows;
};

text_lists::text_lists(const char* array, text_length length, bool is_read)
    : array_(array), length_(length),
      storage_(is_read && !family::is_without_arguments(array) ? new storage : nullptr) {}

text_lists::~text_lists() {
  delete storage_;
}

char** text_lists::first(int count) {
  return collect(0, 1, std::max(count, 0));
}

char** text_lists::until_blank() {
  return collect(0, 1, unknown_count);
}

char*** text_lists::rows_until_blank(int rows) {
  if (storage_ == nullptr)
    return nullptr;
  for (int row = 0; row < rows; ++row)
    storage_->rows.push_back(collect(row, rows, unknown_count));
  return storage_->rows.data();
}

char** text_lists::collect(std::size_t start, std::size_t step, int count) {
  if (storage_ == nullptr)
    return nullptr;
  std::vector<char*>& list = storage_->lists.emplace_back();
  for (int index = 0; index != count; ++index) {
    const char* const element = array_ + ((start + (index * step)) * length_);
    const std::string_view text = trimmed({element, length_}, leading_blanks::dropped);
    if (text.empty() && count == unknown_count)
      break;
    list.push_back(storage_->strings.emplace_back(text).data());
  }
  list.push_back(nullptr);
  return list.data();
}

} // namespace missive::fortran
