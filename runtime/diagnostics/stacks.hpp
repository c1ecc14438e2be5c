#pragma once

#include "base/function_ref.hpp"

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

// What isn't said to return a string allocates nothing, so a signal handler may call it.

namespace missive::diagnostics {

/// The instructions that a thread is in, the innermost first.
struct call_stack {
  [[nodiscard]] static call_stack of_this_thread() noexcept;

  [[nodiscard]] std::span<const std::uintptr_t> frames() const noexcept {
    return {addresses.data(), depth};
  }

  std::array<std::uintptr_t, 64> addresses{};
  std::size_t depth = 0;
  /// The frame that a signal interrupted, or 0.
  std::size_t interrupted = 0;
};

/// An address within a program or a library.
struct module_offset {
  [[nodiscard]] static module_offset of(std::uintptr_t address) noexcept;

  /// The file's name, without its folder.
  std::string_view file = "?";
  std::uintptr_t offset = 0;
};

struct source_place {
  /// Mangled. Either pointer is null if that is unknown.
  const char* function;
  const char* file;
  int line;
};

/// Visits the functions that were inlined at `address`, and last the one that holds it. The first
/// call reads the debug information of the whole process.
void for_each_place(std::uintptr_t address, function_ref<void(const source_place&)> visit) noexcept;

[[nodiscard]] std::string demangle(const char* name);

/// The call into Missive that a stack was taken in.
class library_call {
public:
  explicit library_call(const call_stack& stack) noexcept;

  [[nodiscard]] bool is_mpi() const noexcept { return is_mpi_; }

  // These two are cheap, and tell calls apart.
  [[nodiscard]] std::string caller() const;
  [[nodiscard]] std::string callee() const;

  // These two read the debug information.
  [[nodiscard]] std::string name() const;
  /// The caller's file and line, or else its function.
  [[nodiscard]] std::string source() const;

private:
  /// Missive's own frames.
  std::span<const std::uintptr_t> inside_;
  std::uintptr_t caller_ = 0;
  bool is_mpi_ = false;
};

} // namespace missive::diagnostics
