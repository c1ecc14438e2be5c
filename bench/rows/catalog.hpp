#pragma once

#include "bench/rows/row.hpp"

#include <span>
#include <string_view>

namespace missive::bench {

/// A line of a topic's table of rows.
struct row_kind {
  std::string_view name;
  row_pointer (*make)(const parameters&);
  std::size_t default_size;
  /// The job size that it needs, or `any_ranks`.
  int ranks;
  std::string_view help;
  int thread_level = MPI_THREAD_SINGLE;
};

inline constexpr int any_ranks = 0;

template <class Row, auto... Arguments>
row_pointer make_row(const parameters& given) {
  return std::make_unique<Row>(given, Arguments...);
}

std::span<const row_kind> point_to_point_rows();
std::span<const row_kind> mode_rows();
std::span<const row_kind> datatype_rows();
std::span<const row_kind> collective_rows();
std::span<const row_kind> collective_form_rows();
std::span<const row_kind> threaded_rows();
std::span<const row_kind> file_rows();
std::span<const row_kind> one_sided_rows();
std::span<const row_kind> language_rows();
std::span<const row_kind> bare_rows();
std::span<const row_kind> bare_group_rows();
/// What a program that links more than MPI adds. Its names come first.
inline constinit std::span<const row_kind> program_rows;

/// A row as the command line asks for it: `NAME[:SIZE][:unaligned][:fresh][:allocmem][:FORM]`.
struct row_request {
  std::string text;
  const row_kind* kind;
  parameters given;
};

/// Throws `std::invalid_argument` if `text` names no row.
row_request parse_row(const std::string& text);

void print_catalog();

} // namespace missive::bench
