#pragma once

// Fortran's strings are padded with blanks, and their lengths follow a call's other arguments.

#include "mpi_shim/fortran/library/arguments.hpp"

namespace missive::fortran {

/// Compilers pass a length as 32 or as 64 bits, and the lower half serves for both.
using text_length = unsigned;

enum class leading_blanks : bool { dropped, kept };

class text_input : public scratch<char> {
public:
  text_input(const char* text, text_length length, leading_blanks treatment);
};

/// Leaves the program's variable alone if the call does.
class text_output : public scratch<char> {
public:
  /// The call writes at most `capacity` characters and a terminator.
  text_output(char* target, text_length length, std::ptrdiff_t capacity);
  ~text_output();

private:
  char* target_;
  text_length length_;
};

/// The room for a string going in, and its length coming out. Only C counts the terminator.
class text_room {
public:
  explicit text_room(MPI_Fint* target) noexcept;
  ~text_room();
  int* get() noexcept { return &room_; }

private:
  MPI_Fint* target_;
  int room_;
};

/// An array of strings, or of lists of them, in the form of C's `argv`. It is null unless the call
/// `is_read`, and for `MPI_ARGV_NULL` and `MPI_ARGVS_NULL`.
class text_lists {
public:
  text_lists(const char* array, text_length length, bool is_read);
  text_lists(const text_lists&) = delete;
  text_lists& operator=(const text_lists&) = delete;
  ~text_lists();

  char** first(int count);
  char** until_blank();
  /// Of a matrix with a row for each list.
  char*** rows_until_blank(int rows);

private:
  struct storage;

  char** collect(std::size_t start, std::size_t step, int count);

  const char* array_;
  text_length length_;
  storage* storage_;
};

} // namespace missive::fortran
