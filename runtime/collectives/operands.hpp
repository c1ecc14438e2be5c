#pragma once

#include "runtime/datatypes/buffer.hpp"

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

// How a collective's caller describes its data. Nothing here owns anything.

namespace missive::collectives {

/// A caller's list of 32-bit or 64-bit integers, one for each rank, read where it lies.
class integers {
public:
  integers() noexcept = default;
  template <std::signed_integral Integer>
    requires(sizeof(Integer) == 4 || sizeof(Integer) == 8)
  integers(const Integer* values) noexcept : values_(values), wide_(sizeof(Integer) == 8) {}

  explicit operator bool() const noexcept { return values_ != nullptr; }

  [[nodiscard]] std::int64_t operator[](int rank) const noexcept {
    return wide_ ? load<std::int64_t>(rank) : load<std::int32_t>(rank);
  }

private:
  // The caller's type may be `long long` where ours is `long`.
  template <class Integer>
  [[nodiscard]] Integer load(int rank) const noexcept {
    Integer value;
    std::memcpy(&value, static_cast<const Integer*>(values_) + rank, sizeof value);
    return value;
  }

  const void* values_ = nullptr;
  bool wide_ = false;
};

/// `count` of `type` at `address`. The empty value, `{}`, means "in place" or "not used here".
struct array {
  const void* address = nullptr;
  std::size_t count = 0;
  const datatype* type = nullptr;

  explicit operator bool() const noexcept { return type != nullptr; }
  [[nodiscard]] buffer data() const { return make_buffer(address, count, *type); }
};

/// One array for each rank. The empty value, `{}`, means "in place" or "not used here".
struct blocks {
  /// `count` of `type` for each rank, one after the other.
  [[nodiscard]] static blocks regular(const void* address, std::size_t count,
                                      const datatype& type) noexcept {
    return {address, count, {}, {}, &type, nullptr};
  }

  /// Displacements count extents of `type`.
  [[nodiscard]] static blocks varying(const void* address, integers counts, integers displacements,
                                      const datatype& type) noexcept {
    return {address, 0, counts, displacements, &type, nullptr};
  }

  /// Displacements count bytes. A type may be null where its count is zero.
  [[nodiscard]] static blocks mixed(const void* address, integers counts, integers displacements,
                                    const datatype* const* types) noexcept {
    return {address, 0, counts, displacements, nullptr, types};
  }

  explicit operator bool() const noexcept { return type != nullptr || types != nullptr; }
  [[nodiscard]] bool is_regular() const noexcept { return !counts; }

  /// The block of `rank`.
  [[nodiscard]] buffer operator()(int rank) const {
    if (is_regular())
      return run(rank, 1);
    const auto length = static_cast<std::size_t>(counts[rank]);
    if (length == 0)
      return {};
    if (types != nullptr)
      return make_buffer(displace(address, displacements[rank]), length, *types[rank]);
    return make_buffer(displace(address, displacements[rank] * type->extent()), length, *type);
  }

  /// The regular blocks of `ranks` ranks from `first` on, as one buffer.
  [[nodiscard]] buffer run(int first, int ranks) const {
    const auto skipped = static_cast<std::int64_t>(count * static_cast<std::size_t>(first));
    return make_buffer(displace(address, skipped * type->extent()),
                       count * static_cast<std::size_t>(ranks), *type);
  }

  const void* address = nullptr;
  std::size_t count = 0;
  integers counts;
  integers displacements;
  const datatype* type = nullptr;
  const datatype* const* types = nullptr;
};

} // namespace missive::collectives
