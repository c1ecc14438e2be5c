#pragma once

// Turns Fortran's arguments into C's. A class here is made as a temporary in the call of the C
// function, and hands that function's results back when it is destroyed.

#include "mpi_shim/fortran/hooks.hpp"

#include <family.hpp>
#include <traits.hpp>

#include <cstddef>
#include <cstdint>

namespace missive::fortran {

namespace abi = mpi::abi;

/// `ierror` is optional in mpi_f08.
inline void report(MPI_Fint* ierror, int code) noexcept {
  if (ierror != nullptr)
    *ierror = code;
}

inline void* to_buffer(void* buffer) noexcept {
  if (buffer == family::bottom()) [[unlikely]]
    return MPI_BOTTOM;
  return buffer == family::in_place() ? MPI_IN_PLACE : buffer;
}

inline void* to_attachable(void* buffer) noexcept {
  return family::is_automatic(buffer) ? MPI_BUFFER_AUTOMATIC : to_buffer(buffer);
}

static_assert(sizeof(MPI_Status) == MPI_F_STATUS_SIZE * sizeof(MPI_Fint));

inline MPI_Status* to_status(MPI_Status* status) noexcept {
  return family::is_status_ignore(status) ? MPI_STATUS_IGNORE : status;
}

inline int* to_weights(int* weights) noexcept {
  if (family::is_unweighted(weights))
    return MPI_UNWEIGHTED;
  return family::is_weights_empty(weights) ? MPI_WEIGHTS_EMPTY : weights;
}

inline int* to_error_codes(int* codes) noexcept {
  return family::is_errcodes_ignore(codes) ? MPI_ERRCODES_IGNORE : codes;
}

/// Room for what C gets in place of a Fortran argument.
template <class T>
class scratch {
public:
  explicit scratch(std::ptrdiff_t wanted)
      : size_(wanted > 0 ? static_cast<std::size_t>(wanted) : 0),
        data_(size_ > inline_size ? new T[size_] : inline_) {}
  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;
  ~scratch() {
    if (data_ != inline_)
      delete[] data_;
  }

  [[nodiscard]] T* get() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

private:
  static constexpr std::size_t inline_size = 1024 / sizeof(T);

  std::size_t size_;
  T* data_;
  T inline_[inline_size];
};

/// An address that MPI 1 returns in a default integer. Differences between such stay right.
class narrowed_address {
public:
  explicit narrowed_address(MPI_Fint* target) noexcept : target_(target) {}
  ~narrowed_address() { *target_ = static_cast<MPI_Fint>(value_); }
  MPI_Aint* get() noexcept { return &value_; }

private:
  MPI_Fint* target_;
  MPI_Aint value_ = 0;
};

/// Default integers that C takes as addresses.
class widened_addresses : public scratch<MPI_Aint> {
public:
  widened_addresses(const MPI_Fint* narrow, std::ptrdiff_t count) : scratch(count) {
    for (std::size_t index = 0; index < size(); ++index)
      get()[index] = narrow[index];
  }
};

/// The address of a detached buffer. Only mpi_f08 has a `target` for it.
class detached_buffer {
public:
  explicit detached_buffer(void** target) noexcept : target_(target) {}
  ~detached_buffer() {
    if (target_ != nullptr)
      *target_ = address_ == MPI_BUFFER_AUTOMATIC ? family::automatic() : address_;
  }
  void** get() noexcept { return &address_; }

private:
  void** target_;
  void* address_ = nullptr;
};

/// Fortran counts from 1.
class index_output {
public:
  explicit index_output(MPI_Fint* target) noexcept : target_(target) {}
  ~index_output() { *target_ = index_ == MPI_UNDEFINED ? index_ : index_ + 1; }
  int* get() noexcept { return &index_; }

private:
  MPI_Fint* target_;
  int index_ = MPI_UNDEFINED;
};

inline void count_from_one(int code, MPI_Fint* indices, const MPI_Fint* count) noexcept {
  if (code == MPI_SUCCESS || code == MPI_ERR_IN_STATUS)
    for (int position = 0; position < *count; ++position)
      ++indices[position];
}

/// No handle has this value, so it shows that a call has not written one.
template <class Handle>
Handle unwritten_handle() noexcept {
  return reinterpret_cast<Handle>(~std::uintptr_t{0});
}

/// A handle that is a pointer in C. One that stays as it was isn't stored, and may be a constant.
template <class Handle>
class handle_output {
public:
  handle_output(MPI_Fint* target, bool is_read) noexcept
      : target_(target),
        before_(is_read ? abi::from_fortran<Handle>(*target) : unwritten_handle<Handle>()),
        handle_(before_) {}
  ~handle_output() {
    if (handle_ != before_)
      *target_ = abi::to_fortran(handle_);
  }
  Handle* get() noexcept { return &handle_; }

private:
  MPI_Fint* target_;
  Handle before_;
  Handle handle_;
};

/// The same for an array.
template <class Handle>
class handle_array {
public:
  [[gnu::noinline]] handle_array(MPI_Fint* target, std::ptrdiff_t count, bool is_read)
      : target_(target), handles_(2 * count) {
    for (std::size_t index = 0; index < size(); ++index)
      before()[index] = get()[index] =
          is_read ? abi::from_fortran<Handle>(target[index]) : unwritten_handle<Handle>();
  }
  [[gnu::noinline]] ~handle_array() {
    for (std::size_t index = 0; index < size(); ++index)
      if (get()[index] != before()[index])
        target_[index] = abi::to_fortran(get()[index]);
  }
  Handle* get() noexcept { return handles_.get(); }

private:
  [[nodiscard]] std::size_t size() const noexcept { return handles_.size() / 2; }
  Handle* before() noexcept { return get() + size(); }

  MPI_Fint* target_;
  scratch<Handle> handles_;
};

} // namespace missive::fortran
