#pragma once

#include "base/ref_counted.hpp"
#include "runtime/datatypes/scalar.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

namespace missive {

class datatype;
struct composition;
struct plan;

using datatype_ref = ref<const datatype>;

/// `base + displacement`, where `base` may be null and the displacement an absolute address.
[[nodiscard]] inline std::byte* displace(const void* base, std::int64_t displacement) noexcept {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): arithmetic on a null pointer is undefined.
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(base) +
                                      static_cast<std::uintptr_t>(displacement));
}

/// Where the elements of an object lie in memory, and the order in which they travel.
/// Immutable, so any thread may use it. constructors.hpp makes them.
class datatype : public ref_counted<datatype> {
public:
  /// Constructors refuse to nest types deeper than this.
  static constexpr std::size_t max_depth = 2048;

  /// What is known of a type without walking it.
  struct summary {
    std::size_t size = 0;
    std::int64_t lower_bound = 0;
    std::int64_t extent = 0;
    std::int64_t true_lower_bound = 0;
    std::int64_t true_extent = 0;
    bool dense = true;
    bool one_run = true;
    /// An explicit bound is sticky: in types built from this one, data doesn't move it.
    bool explicit_lower_bound = false;
    bool explicit_upper_bound = false;
    /// The type is one scalar or one pair, laid out as C does.
    bool primitive = false;
    std::optional<element> uniform_element;
    std::size_t basic_elements = 0;
    std::size_t alignment = 1;
    std::size_t depth = 0;
  };

  datatype(const summary& facts, std::unique_ptr<const composition> parts) noexcept;
  datatype(const datatype&) = delete;
  datatype& operator=(const datatype&) = delete;
  ~datatype();

  /// Bytes of data, without gaps.
  [[nodiscard]] std::size_t size() const noexcept { return facts_.size; }
  /// The distance between neighbours in an array. May be zero or negative.
  [[nodiscard]] std::int64_t extent() const noexcept { return facts_.extent; }
  [[nodiscard]] std::int64_t lower_bound() const noexcept { return facts_.lower_bound; }
  [[nodiscard]] std::int64_t upper_bound() const noexcept { return lower_bound() + extent(); }
  [[nodiscard]] std::int64_t true_lower_bound() const noexcept { return facts_.true_lower_bound; }
  [[nodiscard]] std::int64_t true_extent() const noexcept { return facts_.true_extent; }

  /// Whether any count of it is one run of bytes, in order, from the true lower bound.
  [[nodiscard]] bool is_dense() const noexcept { return facts_.dense; }
  /// The same for a count of 1.
  [[nodiscard]] bool is_one_run() const noexcept { return facts_.one_run; }

  /// The one scalar or pair that the type is made of. None if it is mixed or empty.
  [[nodiscard]] const std::optional<element>& uniform_element() const noexcept {
    return facts_.uniform_element;
  }

  [[nodiscard]] const summary& facts() const noexcept { return facts_; }
  /// What the type is built from. Null for a scalar or a marker.
  [[nodiscard]] const composition* parts() const noexcept { return parts_.get(); }

  /// The addresses that `count` of the type touch, relative to their base.
  struct footprint {
    std::int64_t first;
    std::size_t bytes;
  };
  /// A scratch array needs `bytes` bytes, and its base is `displace(memory, -first)`.
  [[nodiscard]] footprint footprint_of(std::size_t count) const;

  /// Compiles the plan, once. Packing an uncommitted type does so too, but can't report failure.
  void commit() const;
  [[nodiscard]] const plan& compiled() const;

  /// Copies bytes [offset, offset + bytes) of the packed stream of an unbounded array at `base`.
  void pack(const std::byte* base, std::size_t offset, std::byte* out,
            std::size_t bytes) const noexcept;
  /// The reverse of `pack`. Never writes a gap.
  void unpack(std::byte* base, std::size_t offset, const std::byte* in,
              std::size_t bytes) const noexcept;

  /// The basic elements in the first `bytes` of the stream, or none if that ends inside one.
  /// A pair counts as two.
  [[nodiscard]] std::optional<std::size_t> elements_in(std::size_t bytes) const noexcept;
  /// The packed size of the first `elements` basic elements of the stream.
  [[nodiscard]] std::size_t bytes_of_elements(std::size_t elements) const;

private:
  summary facts_;
  std::unique_ptr<const composition> parts_;
  mutable std::atomic<const plan*> plan_ = nullptr;
};

} // namespace missive
