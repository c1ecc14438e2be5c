#include "mpi_shim/attributes/attributes.hpp"

#include "mpi_shim/fortran/boxes.hpp"

#include <algorithm>
#include <optional>

namespace missive::mpi {
namespace {

keyval_object& to_keyval(argument<int> keyval, handle_kind owner) {
  if (handle_table<keyval_object>::find(keyval.value) == nullptr &&
      keyval.value != MPI_KEYVAL_INVALID)
    reject(MPI_ERR_KEYVAL, "{} is {:#x}, which is predefined, was freed, or was never created",
           keyval.name, static_cast<unsigned>(keyval.value));
  auto& key = to_object<keyval_object>(keyval);
  if (key.owner != owner)
    reject(MPI_ERR_KEYVAL, "{} was created for another kind of object", keyval.name);
  return key;
}

/// The caller holds the lock.
auto find_attribute(annotated& target, const keyval_object& key) {
  return std::find_if(target.attributes.begin(), target.attributes.end(),
                      [&](const attribute& entry) { return entry.key == &key; });
}

void append(annotated& target, attribute entry) {
  const std::lock_guard guard(target.lock);
  target.attributes.push_back(std::move(entry));
  target.had_attributes.store(true, std::memory_order_relaxed);
}

/// Removes the attribute of `key`, or the newest one if that is null.
std::optional<attribute> take(annotated& target, const keyval_object* key) {
  const std::lock_guard guard(target.lock);
  if (target.attributes.empty())
    return std::nullopt;
  const auto found = key != nullptr ? find_attribute(target, *key) : target.attributes.end() - 1;
  if (found == target.attributes.end())
    return std::nullopt;
  attribute taken = std::move(*found);
  target.attributes.erase(found);
  return taken;
}

int run_delete_callback(const annotated& target, const attribute& entry) {
  const keyval_object& key = *entry.key;
  return key.on_delete ? key.on_delete(target.bits, handle_of(key), entry.value, key.extra_state)
                       : MPI_SUCCESS;
}

/// The attribute is off the list during its callback, which may well change the list.
bool remove(annotated& target, const keyval_object* key) {
  std::optional<attribute> taken = take(target, key);
  if (!taken)
    return false;
  if (const int code = run_delete_callback(target, *taken); code != MPI_SUCCESS) {
    append(target, std::move(*taken));
    reject(code, "the delete callback of an attribute returned {}", code);
  }
  release_box(taken->value);
  return true;
}

} // namespace

void set_name(annotated& target, std::string_view name) {
  name = name.substr(0, MPI_MAX_OBJECT_NAME - 1);
  const std::lock_guard guard(target.lock);
  target.name = name.substr(0, name.find_last_not_of(' ') + 1);
}

int create_keyval(handle_kind owner, copy_callback on_copy, delete_callback on_delete,
                  void* extra_state) {
  keyval_object& key = handle_table<keyval_object>::create();
  key.owner = owner;
  key.on_copy = on_copy;
  key.on_delete = on_delete;
  key.extra_state = extra_state;
  return handle_of(key);
}

void free_keyval(handle_kind owner, int& keyval) {
  keyval_object& key = to_keyval({keyval, "keyval"}, owner);
  // Libraries free a keyval again from its own delete callback, which MPICH tolerates.
  if (key.program_handles.load(std::memory_order_relaxed) == 0)
    keyval = MPI_KEYVAL_INVALID;
  else
    free_handle<keyval_object>({key, keyval, "keyval"});
}

void set_attribute(annotated& target, argument<int> keyval, void* value) {
  ref<keyval_object> key(&to_keyval(keyval, target.family));
  // First, as the old value may be the same box.
  retain_box(value);
  try {
    remove(target, key.get());
  } catch (...) {
    release_box(value);
    throw;
  }
  append(target, {std::move(key), value});
}

bool get_attribute(annotated& target, argument<int> keyval, void*& value) {
  const keyval_object& key = to_keyval(keyval, target.family);
  const std::lock_guard guard(target.lock);
  const auto found = find_attribute(target, key);
  if (found == target.attributes.end())
    return false;
  value = found->value;
  return true;
}

void delete_attribute(annotated& target, argument<int> keyval) {
  remove(target, &to_keyval(keyval, target.family));
}

void copy_attributes(annotated& from, annotated& to) {
  if (!from.had_attributes.load(std::memory_order_relaxed))
    return;
  std::unique_lock guard(from.lock);
  const std::vector<attribute> originals = from.attributes;
  guard.unlock();

  for (const auto& [key, value] : originals) {
    if (!key->on_copy)
      continue;
    void* copy = nullptr;
    int wanted = 0;
    const int code = key->on_copy(from.bits, handle_of(*key), key->extra_state, value,
                                  static_cast<void*>(&copy), &wanted);
    if (code != MPI_SUCCESS) {
      while (const std::optional<attribute> undone = take(to, nullptr)) {
        run_delete_callback(to, *undone);
        release_box(undone->value);
      }
      reject(code, "the copy callback of an attribute returned {}", code);
    }
    if (wanted != 0) {
      retain_box(copy);
      append(to, {key, copy});
    }
  }
}

void delete_attributes(annotated& target) {
  if (target.had_attributes.load(std::memory_order_relaxed))
    while (remove(target, nullptr)) {
    }
}

} // namespace missive::mpi
