#pragma once

#include <caf/error.hpp>
#include <caf/fwd.hpp>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace missive::actors {
namespace detail {

struct block;

/// A run of bytes that copies share. Any thread may copy or destroy one.
class shared_bytes {
public:
  static constexpr std::size_t alignment = 64;

  shared_bytes() noexcept = default;
  /// `count` elements of `width` bytes, uninitialised.
  explicit shared_bytes(std::size_t count, std::size_t width = 1);
  explicit shared_bytes(std::span<const std::byte> contents);
  shared_bytes(const shared_bytes& other) noexcept;
  shared_bytes(shared_bytes&& other) noexcept { swap(other); }
  shared_bytes& operator=(shared_bytes other) noexcept {
    swap(other);
    return *this;
  }
  ~shared_bytes() {
    if (block_ != nullptr)
      release();
  }

  [[nodiscard]] std::span<std::byte> view() const noexcept { return view_; }

  /// Bytes where messages land on a GPU, or else in the calling thread's current CUDA context.
  [[nodiscard]] static shared_bytes on_gpu(std::size_t count, std::size_t width, bool is_landing);
  [[nodiscard]] bool is_on_gpu() const noexcept;

  /// Makes this the only user of its bytes, by copying them if need be.
  void unshare();

  [[nodiscard]] caf::error save(caf::serializer& sink) const;
  /// Fails unless the size is a multiple of `width`, and the bytes are where they are wanted.
  [[nodiscard]] caf::error load(caf::deserializer& source, std::size_t width,
                                bool wants_gpu = false);

private:
  void swap(shared_bytes& other) noexcept {
    std::swap(block_, other.block_);
    std::swap(view_, other.view_);
  }
  void release() noexcept;

  block* block_ = nullptr;
  std::span<std::byte> view_;
};

} // namespace detail

/// An array for bulk data, which travels between ranks as one block and is never serialised.
/// Copies share their elements until one of them is written to, so sending one copies nothing.
template <class T>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>,
                "a buffer's elements travel as bytes, so they must be trivially copyable");
  static_assert(alignof(T) <= detail::shared_bytes::alignment,
                "a buffer aligns its elements to 64 bytes at most");

public:
  using value_type = T;

  buffer() noexcept = default;
  /// The elements are not initialised.
  explicit buffer(std::size_t size) : bytes_(size, sizeof(T)) {}
  buffer(std::size_t size, const T& value) : buffer(size) { std::ranges::fill(writable(), value); }
  explicit buffer(std::span<const T> values) : bytes_(std::as_bytes(values)) {}
  buffer(std::initializer_list<T> values) : buffer(std::span(values.begin(), values.size())) {}
  explicit buffer(detail::shared_bytes bytes) noexcept : bytes_(std::move(bytes)) {}

  [[nodiscard]] std::size_t size() const noexcept { return bytes_.view().size() / sizeof(T); }
  [[nodiscard]] bool empty() const noexcept { return bytes_.view().empty(); }
  [[nodiscard]] const T* data() const noexcept {
    return reinterpret_cast<const T*>(bytes_.view().data());
  }
  [[nodiscard]] const T* begin() const noexcept { return data(); }
  [[nodiscard]] const T* end() const noexcept { return data() + size(); }
  [[nodiscard]] const T& operator[](std::size_t index) const noexcept { return data()[index]; }

  /// The elements, to write to until the buffer is next copied or sent. It copies them first if
  /// another buffer, or a message on its way, shares them.
  [[nodiscard]] std::span<T> writable() {
    bytes_.unshare();
    return {const_cast<T*>(data()), size()};
  }

  [[nodiscard]] const detail::shared_bytes& bytes() const noexcept { return bytes_; }

  friend caf::error inspect(caf::serializer& sink, buffer& self) { return self.bytes_.save(sink); }
  friend caf::error inspect(caf::deserializer& source, buffer& self) {
    return self.bytes_.load(source, sizeof(T));
  }
  friend std::string to_string(const buffer& self) {
    return "buffer of " + std::to_string(self.size());
  }

private:
  detail::shared_bytes bytes_;
};

} // namespace missive::actors
