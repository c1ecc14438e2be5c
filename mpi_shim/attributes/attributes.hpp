#pragma once

#include "mpi_shim/core/callback.hpp"
#include "mpi_shim/core/handle_table.hpp"

#include <string>
#include <vector>

namespace missive::mpi {

/// Takes the keyval, the extra state, the value, where to put the copy, and whether there is one.
using copy_callback = callback<int, int, void*, void*, void*, int*>;
/// Takes the keyval, the value and the extra state.
using delete_callback = callback<int, int, void*, void*>;

struct keyval_object : object {
  using handle_type = int;
  static constexpr handle_kind kind = handle_kind::keyval;
  static constexpr handle_description description{"a keyval", "MPI_KEYVAL_INVALID", MPI_ERR_KEYVAL};
  static int null() noexcept { return MPI_KEYVAL_INVALID; }

  /// The kind of object that it is for.
  handle_kind owner = {};
  copy_callback on_copy;
  delete_callback on_delete;
  void* extra_state = nullptr;
};

struct attribute {
  ref<keyval_object> key;
  void* value;
};

/// An object that a program can name and attach attributes to.
struct annotated : object {
  /// Guards what changes in the object. Never held during a callback.
  std::mutex lock;
  std::string name;
  /// In the order that they were set.
  std::vector<attribute> attributes;
  /// Spares objects that never had one the lock.
  std::atomic<bool> had_attributes = false;
};

void set_name(annotated& target, std::string_view name);

/// Null handles have names too.
template <class T>
[[nodiscard]] int get_name(T* target, text_buffer name) {
  if (target == nullptr)
    return name.write(T::description.null_name);
  const std::lock_guard guard(target->lock);
  return name.write(target->name);
}

[[nodiscard]] int create_keyval(handle_kind owner, copy_callback on_copy, delete_callback on_delete,
                                void* extra_state);
void free_keyval(handle_kind owner, int& keyval);

void set_attribute(annotated& target, argument<int> keyval, void* value);
[[nodiscard]] bool get_attribute(annotated& target, argument<int> keyval, void*& value);
void delete_attribute(annotated& target, argument<int> keyval);

/// Runs the copy callbacks. If one fails, `to` is left with no attribute.
void copy_attributes(annotated& from, annotated& to);
/// Runs the delete callbacks, newest first. If one fails, it and the older attributes stay.
void delete_attributes(annotated& target);

/// Gives `copy`, which is new, the attributes of `original`. Destroys it if that fails.
template <class T>
[[nodiscard]] typename T::handle_type finish_duplicate(T& original, T& copy) {
  ref<T> keeper(&copy, false);
  copy_attributes(original, copy);
  return handle_of(*keeper.detach());
}

template <class T>
void free_annotated(const owned<T>& freed) {
  check_freeable(freed.target, freed.name, T::description);
  delete_attributes(freed.target);
  free_handle(freed);
}

} // namespace missive::mpi
