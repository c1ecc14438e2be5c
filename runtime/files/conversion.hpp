#pragma once

#include "base/error.hpp"
#include "runtime/collectives/operands.hpp"
#include "runtime/files/signature.hpp"

namespace missive {
class rank_actor;
}

namespace missive::files {

/// A value has no equivalent in a file's representation.
class conversion_error : public error {
public:
  explicit conversion_error(const std::string& message) : error(errc::invalid_argument, message) {}
};

/// Converts one array between memory and a file's representation, some elements at a time.
class converter {
public:
  explicit converter(ref<const signature> element) noexcept : element_(std::move(element)) {}
  converter(const converter&) = delete;
  converter& operator=(const converter&) = delete;
  virtual ~converter() = default;

  [[nodiscard]] const signature& element() const noexcept { return *element_; }
  [[nodiscard]] virtual bool runs_user_code() const noexcept { return false; }

  /// These convert the whole items in `file_bytes` of host memory, from element `first` on.
  virtual void to_file(std::int64_t first, std::byte* out, std::int64_t file_bytes) const = 0;
  virtual void from_file(std::int64_t first, std::byte* in, std::int64_t file_bytes) const = 0;

private:
  ref<const signature> element_;
};

/// The first `bytes` of an array's stream from element `first` on.
[[nodiscard]] buffer part_of(const collectives::array& whole, std::int64_t first,
                             std::int64_t bytes);

/// MPI's portable representation: big-endian and without padding, with `long double` as IEEE's
/// 128-bit format. An integer may be narrower in the file. The array may be on a GPU.
class external32_converter final : public converter {
public:
  external32_converter(rank_actor& actor, const collectives::array& memory,
                       ref<const signature> items) noexcept
      : converter(std::move(items)), actor_(actor), memory_(memory) {}

  void to_file(std::int64_t first, std::byte* out, std::int64_t file_bytes) const override;
  void from_file(std::int64_t first, std::byte* in, std::int64_t file_bytes) const override;

private:
  void in_slices(std::int64_t first, std::int64_t file_bytes,
                 function_ref<void(const buffer&, std::int64_t, std::int64_t)> convert) const;

  rank_actor& actor_;
  collectives::array memory_;
};

} // namespace missive::files
