#pragma once

// The conversions that api/kinds.toml names for numbers, pointers and text.

#include "mpi_shim/core/failure.hpp"

#include <mpi.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace missive::mpi {

/// A value with the name of its parameter, for error messages.
template <class T>
struct argument {
  argument(T given, const char* called) noexcept : value(given), name(called) {}
  template <std::convertible_to<T> Narrower>
  argument(argument<Narrower> other) noexcept : value(other.value), name(other.name) {}

  T value;
  const char* name;
};

using integer_argument = argument<std::int64_t>;
using address_argument = argument<const void*>;

[[noreturn, gnu::cold]] void reject_null(const char* name);
[[noreturn, gnu::cold]] void reject_negative(integer_argument number, int error_class);
[[noreturn, gnu::cold]] void reject_negative_element(integer_argument number, std::size_t index);

template <class T>
[[nodiscard]] T& required(argument<T*> pointer) {
  if (pointer.value == nullptr) [[unlikely]]
    reject_null(pointer.name);
  return *pointer.value;
}

template <class T>
[[nodiscard]] std::optional<T> only_if(bool usual, T value) noexcept {
  return usual ? std::optional<T>(value) : std::nullopt;
}

[[nodiscard]] inline void*& to_pointer(argument<void*> pointer) {
  return required(argument{static_cast<void**>(pointer.value), pointer.name});
}

[[nodiscard]] inline std::int64_t to_length(integer_argument length,
                                            int error_class = MPI_ERR_COUNT) {
  if (length.value < 0) [[unlikely]]
    reject_negative(length, error_class);
  return length.value;
}

template <class T>
[[nodiscard]] std::span<T> to_span(argument<T*> array, std::int64_t length) {
  if (array.value == nullptr && length != 0) [[unlikely]]
    reject_null(array.name);
  return {array.value, static_cast<std::size_t>(length)};
}

/// The same, for an array with no negative element.
template <class T>
std::span<T> to_length_span(argument<T*> array, std::int64_t length) {
  const std::span<T> lengths = to_span(array, length);
  for (std::size_t index = 0; index < lengths.size(); ++index)
    if (lengths[index] < 0) [[unlikely]]
      reject_negative_element({lengths[index], array.name}, index);
  return lengths;
}

using integer_vector = std::vector<std::int64_t>;

template <class T>
[[nodiscard, gnu::noinline]] integer_vector to_integers(argument<T*> array, std::int64_t length) {
  const std::span<T> values = to_span(array, length);
  return integer_vector(values.begin(), values.end());
}

template <class T>
[[nodiscard]] integer_vector to_lengths(argument<T*> array, std::int64_t length) {
  to_length_span(array, length);
  return to_integers(array, length);
}

/// A caller's integer of any width. A value that doesn't fit becomes `MPI_UNDEFINED`.
class integer_ref {
public:
  template <class Integer>
  explicit integer_ref(argument<Integer*> target)
      : target_(&required(target)), wide_(sizeof(Integer) > sizeof(int)) {}

  [[nodiscard]] std::int64_t get() const noexcept;
  integer_ref& operator=(std::int64_t value) noexcept;

private:
  void* target_;
  bool wide_;
};

[[nodiscard]] inline std::string_view to_text(argument<const char*> text) {
  return &required(text);
}

/// A caller's room for a string and its terminator.
struct text_buffer {
  /// Cuts `text` to fit, and returns the length that it wrote.
  int write(std::string_view text) const noexcept;

  char* data;
  std::int64_t capacity;
};

} // namespace missive::mpi
