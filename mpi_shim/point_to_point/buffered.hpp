#pragma once

// A buffered send's copy lives on the heap. The attached buffer only limits how much is pending,
// so a send never fails through fragmentation.

#include "runtime/messaging.hpp"

#include <cstdint>
#include <memory>

namespace missive::mpi {

/// The data of a buffer, packed into memory of its own.
class packed_copy {
public:
  packed_copy() noexcept = default;
  explicit packed_copy(const buffer& original);

  [[nodiscard]] buffer data() const noexcept { return make_buffer(storage_.get(), bytes_); }

private:
  std::unique_ptr<std::byte[]> storage_;
  std::size_t bytes_ = 0;
};

/// When this returns, the caller may reuse `data`.
void send_buffered(const recipient& to, const buffer& data);

void buffer_attach(void* address, std::int64_t size);
[[nodiscard]] std::int64_t buffer_detach(void*& address);
void buffer_flush();

} // namespace missive::mpi
