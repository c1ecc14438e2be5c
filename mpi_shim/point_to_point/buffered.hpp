#pragma once

// A buffered send's copy lives on the heap. The attached buffer only limits how much is pending,
// so a send never fails through fragmentation.

#include "mpi_shim/requests/operation.hpp"
#include "runtime/messaging.hpp"

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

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

/// What a program attaches a buffer to: its process, a session or a communicator. Any thread may
/// call it.
class send_buffer {
public:
  struct message;

  send_buffer() = default;
  send_buffer(const send_buffer&) = delete;
  send_buffer& operator=(const send_buffer&) = delete;
  ~send_buffer() { abandon(); }

  void attach(void* address, std::int64_t size);
  [[nodiscard]] std::int64_t detach(void*& address);
  [[nodiscard]] bool is_attached() const noexcept { return address_.load() != nullptr; }

  /// When this returns, the caller may reuse `data`.
  void send(const recipient& to, const buffer& data);

  void flush();
  /// A failure goes to the handler of `comm`.
  [[nodiscard]] MPI_Request iflush(MPI_Comm comm);
  /// Detaches without waiting: the pending messages go on as a freed request does.
  void abandon() noexcept;

private:
  [[nodiscard]] std::unique_ptr<operation> start_flush();
  [[nodiscard]] bool has_room(const buffer& data) const noexcept;
  [[nodiscard]] bool make_room(const buffer& data);
  [[noreturn]] void reject_full(const buffer& data) const;

  /// Guards changes. A send that leaves at once only reads.
  std::mutex lock_;
  std::atomic<void*> address_ = nullptr;
  std::atomic<std::size_t> size_ = 0;
  std::atomic<std::size_t> used_ = 0;
  /// Flushes share them.
  std::list<std::shared_ptr<message>> pending_;
};

[[nodiscard]] send_buffer& process_buffer();

} // namespace missive::mpi
