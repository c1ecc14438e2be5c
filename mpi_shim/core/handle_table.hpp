#pragma once

#include "base/ref_counted.hpp"
#include "mpi_shim/core/arguments.hpp"
#include "mpi_shim/core/process.hpp"
#include "mpi_shim/core/slot_directory.hpp"

#include <mutex>
#include <new>

namespace missive::mpi {

/// How errors speak of one kind of handle.
struct handle_description {
  const char* noun;
  const char* null_name;
  int error_class;
};

[[noreturn, gnu::cold]] void reject_handle(argument<abi::handle_bits> handle, bool is_null,
                                           handle_description description);

/// What a handle names. A derived class `T` also declares `handle_type`, `kind`, `description`,
/// `null()`, and `make_predefined(handle)` if it builds predefined objects on first use.
struct object {
  abi::handle_bits bits = 0;
  handle_kind family = {};
  /// It lasts for ever, and its counts mean nothing.
  bool predefined = false;
  /// The program's handles, which it must free, and every `ref`. The handle stays valid as long as
  /// any is left, since callbacks receive it.
  std::atomic<int> references = 1;
  std::atomic<int> program_handles = 1;
};

template <class T>
[[nodiscard]] typename T::handle_type handle_of(const T& named) noexcept {
  return abi::to_handle<typename T::handle_type>(named.bits);
}

/// All objects of one class. Look-ups take no lock.
template <class T>
class handle_table {
public:
  using handle_type = typename T::handle_type;

  /// Null unless `handle` names an object that has been built.
  [[nodiscard]] static T* find(handle_type handle) noexcept {
    const abi::handle_bits bits = abi::to_bits(handle);
    const std::size_t place = abi::predefined_slot(T::kind, bits);
    if (fixed_.keys[place].load(std::memory_order_acquire) == bits) [[likely]] {
      if (fixed_.values[place] == nullptr)
        __builtin_unreachable();
      return fixed_.values[place];
    }
    slot* const found = directory_.find(bits);
    return found != nullptr ? std::launder(reinterpret_cast<T*>(found->storage)) : nullptr;
  }

  /// For when `find` failed: builds a predefined object, or says what is wrong with the handle.
  [[nodiscard, gnu::cold, gnu::noinline]] static T& resolve(argument<handle_type> handle) {
    if constexpr (requires { T::make_predefined(handle.value); }) {
      const std::lock_guard guard(lock_);
      if (T* const raced = find(handle.value))
        return *raced;
      if (T* const made = T::make_predefined(handle.value))
        return publish(handle.value, *made);
    } else if constexpr (T::kind == handle_kind::comm) {
      // An open session doesn't make these two valid.
      if (handle.value == MPI_COMM_WORLD || handle.value == MPI_COMM_SELF)
        reject_not_running();
      require_running();
    }
    reject_handle({abi::to_bits(handle.value), handle.name}, handle.value == T::null(),
                  T::description);
  }

  static T& publish(handle_type handle, T& predefined) noexcept {
    label(predefined, abi::to_bits(handle)).predefined = true;
    const std::size_t place = abi::predefined_slot(T::kind, predefined.bits);
    fixed_.values[place] = &predefined;
    fixed_.keys[place].store(predefined.bits, std::memory_order_release);
    return predefined;
  }

  /// `T`'s constructor must not throw.
  template <class... Args>
  [[nodiscard]] static T& create(Args&&... arguments) {
    slot& room = take_slot();
    T& made = *new (room.storage) T(std::forward<Args>(arguments)...);
    return label(made, room.key.occupy());
  }

  [[gnu::noinline]] static void destroy(T& unused) noexcept {
    slot* const room = directory_.find(unused.bits);
    if (room == nullptr) // `withdraw_all` came first.
      return;
    room->key.vacate(unused.bits, T::kind);
    unused.~T();
    const std::lock_guard guard(lock_);
    room->next = std::exchange(vacant_, room);
  }

  static void withdraw_predefined() noexcept {
    for (auto& key : fixed_.keys)
      key = &key == fixed_.keys.data() ? 1 : 0;
  }

  /// Makes every handle invalid, and leaves the objects to the end of the process.
  static void withdraw_all() noexcept {
    withdraw_predefined();
    directory_.make_all_stale(T::kind);
  }

private:
  struct slot {
    slot_key key;
    slot* next;
    alignas(T) std::byte storage[sizeof(T)];
  };

  struct predefined_objects {
    /// A vacant place has bits that belong to another.
    std::array<std::atomic<abi::handle_bits>, abi::predefined_slots(T::kind)> keys{1};
    std::array<T*, abi::predefined_slots(T::kind)> values{};
  };

  static T& label(T& made, abi::handle_bits bits) noexcept {
    made.bits = bits;
    made.family = T::kind;
    return made;
  }

  static slot& take_slot() {
    const std::lock_guard guard(lock_);
    if (vacant_ == nullptr)
      for (slot& fresh : directory_.grow(T::kind))
        fresh.next = std::exchange(vacant_, &fresh);
    return *std::exchange(vacant_, vacant_->next);
  }

  static inline constinit predefined_objects fixed_;
  static inline constinit slot_directory<slot> directory_;
  static inline constinit std::mutex lock_;
  static inline constinit slot* vacant_ = nullptr;
};

template <std::derived_from<object> T>
void intrusive_ptr_add_ref(T* held) noexcept {
  if (!held->predefined)
    held->references.fetch_add(1, std::memory_order_relaxed);
}

template <std::derived_from<object> T>
void intrusive_ptr_release(T* held) noexcept {
  if (!held->predefined && (held->references.load(std::memory_order_acquire) == 1 ||
                            held->references.fetch_sub(1, std::memory_order_acq_rel) == 1))
    handle_table<T>::destroy(*held);
}

template <class T>
[[nodiscard]] T& to_object(argument<typename T::handle_type> handle) {
  if (T* const found = handle_table<T>::find(handle.value)) [[likely]]
    return *found;
  return handle_table<T>::resolve(handle);
}

template <class T>
[[nodiscard]] T* to_nullable(argument<typename T::handle_type> handle) {
  return handle.value != T::null() ? &to_object<T>(handle) : nullptr;
}

template <class T, class... Args>
[[nodiscard]] typename T::handle_type make_handle(Args&&... arguments) {
  return handle_of(handle_table<T>::create(std::forward<Args>(arguments)...));
}

/// An object, and the caller's variable that holds its handle.
template <class T>
struct owned {
  T& target;
  typename T::handle_type& handle;
  const char* name;
};

template <class T>
[[nodiscard]] owned<T> to_owned(argument<typename T::handle_type*> variable) {
  typename T::handle_type& handle = required(variable);
  return {to_object<T>({handle, variable.name}), handle, variable.name};
}

/// Throws unless the program holds a handle of the object that it may free.
void check_freeable(const object& target, const char* name, handle_description description);

template <class T>
void free_handle(const owned<T>& freed) {
  check_freeable(freed.target, freed.name, T::description);
  freed.handle = T::null();
  if (freed.target.references.load(std::memory_order_relaxed) != 1)
    freed.target.program_handles.fetch_sub(1, std::memory_order_relaxed);
  intrusive_ptr_release(&freed.target);
}

/// For kinds whose predefined handles come out of calls like any other, and are freed alike.
template <class T>
void free_any_handle(const owned<T>& freed) {
  if (freed.target.predefined)
    freed.handle = T::null();
  else
    free_handle(freed);
}

} // namespace missive::mpi
