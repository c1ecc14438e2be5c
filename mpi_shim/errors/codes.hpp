#pragma once

// An error code is a predefined class, a class or code that the program added, or a predefined
// class with the serial number of a message.

#include "mpi_shim/core/arguments.hpp"

#include <optional>
#include <string>

namespace missive::mpi {

[[nodiscard]] int last_predefined_class() noexcept;
/// Such as "MPI_ERR_RANK".
[[nodiscard]] std::string class_name(int error_class);

/// A code of the class `code` whose string is `message`, until many newer errors have displaced it.
/// Returns any other `code` as it is, and `MPI_ERR_IN_STATUS` too, which programs compare with.
[[nodiscard]] int attach_message(int code, std::string message);

/// None if `code` is no error code.
[[nodiscard]] std::optional<int> find_class(int code);
[[nodiscard]] std::string describe_code(int code);

/// The value of the attribute `MPI_LASTUSEDCODE`.
[[nodiscard]] int& last_used_code();

[[nodiscard]] int error_class(int code);
[[nodiscard]] int error_string(int code, text_buffer text);
[[nodiscard]] int add_error_class();
[[nodiscard]] int add_error_code(int added_to);
void add_error_string(int code, std::string_view text);
void remove_error_class(int removed);
void remove_error_code(int code);
void remove_error_string(int code);

} // namespace missive::mpi
