#pragma once

// What all calls of the tool interface, MPI_T, have in common.

#include "mpi_shim/core/arguments.hpp"

#include <exception>
#include <map>
#include <mutex>

namespace missive::mpi {

/// The tool interface returns its errors, and has classes of its own for them.
[[nodiscard]] int tool_error(const std::exception& caught) noexcept;

[[nodiscard]] int t_init_thread(int level);
void t_finalize();

/// Holds the lock of the tool interface, and throws unless that is initialized.
class tool_call {
public:
  tool_call();

private:
  std::lock_guard<std::mutex> guard_;
};

/// Objects by handle. A handle is a number that is never reused, so it can't go stale unseen.
template <class Handle, class T>
class tool_handles {
public:
  [[nodiscard]] Handle add(T value) {
    const auto handle = reinterpret_cast<Handle>(++last_);
    objects.emplace(handle, std::move(value));
    return handle;
  }

  [[nodiscard]] T& at(Handle handle, int error_class = MPI_T_ERR_INVALID_HANDLE) {
    const auto found = objects.find(handle);
    if (found == objects.end())
      reject(error_class, "the handle was freed, or never allocated");
    return found->second;
  }

  T take(Handle handle, int error_class = MPI_T_ERR_INVALID_HANDLE) {
    T taken = std::move(at(handle, error_class));
    objects.erase(handle);
    return taken;
  }

  std::map<Handle, T> objects;

private:
  // Above the predefined handles of every ABI.
  static inline std::uintptr_t last_ = 1 << 12;
};

template <class Table>
[[nodiscard]] const auto& entry_at(const Table& table, int index) {
  if (static_cast<std::size_t>(index) >= table.size())
    reject(MPI_T_ERR_INVALID_INDEX, "there is no entry {}", index);
  return table[index];
}

template <class Table>
[[nodiscard]] int index_of(const Table& table, std::string_view name) {
  for (std::size_t index = 0; index < table.size(); ++index)
    if (name == table[index].name)
      return static_cast<int>(index);
  reject(MPI_T_ERR_INVALID_NAME, "nothing is called {}", name);
}

// A caller may pass null for any part of a description that it doesn't want.

template <class T>
void store(T* target, std::type_identity_t<T> value) {
  if (target != nullptr)
    *target = value;
}

/// Without room, this gives only the length that the text needs.
void store_text(char* room, int* length, std::string_view text);
/// No hint applies to anything here, so this gives an empty info object.
void store_hints(MPI_Info* info);

} // namespace missive::mpi
