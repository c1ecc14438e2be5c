#include "mpi_shim/point_to_point/buffered.hpp"

#include "mpi_shim/requests/completion.hpp"
#include "runtime/device/local.hpp"
#include "runtime/rank_actor.hpp"

#include <list>

namespace missive::mpi {
namespace {

std::size_t charge_for(const buffer& data) {
  return data.bytes + MPI_BSEND_OVERHEAD;
}

class send_buffer {
public:
  void attach(void* address, std::int64_t size) {
    const bool automatic = address == MPI_BUFFER_AUTOMATIC;
    const std::int64_t bytes = automatic ? 0 : to_length({size, "size"}, MPI_ERR_ARG);
    if (address == nullptr && bytes != 0)
      reject(MPI_ERR_BUFFER, "buffer is a null pointer");
    const std::lock_guard guard(lock_);
    if (address_ != nullptr)
      reject(MPI_ERR_BUFFER, "a buffer is already attached; call MPI_Buffer_detach first");
    address_ = address;
    size_ = static_cast<std::size_t>(bytes);
  }

  std::int64_t detach(void*& address) {
    flush();
    const std::lock_guard guard(lock_);
    address = std::exchange(address_, nullptr);
    return static_cast<std::int64_t>(std::exchange(size_, 0));
  }

  void flush() {
    std::list<message> awaited;
    {
      const std::lock_guard guard(lock_);
      awaited.swap(pending_);
      used_ = 0;
    }
    for (const message& sent : awaited)
      await_if_pending(sent.promise);
    for (const message& sent : awaited)
      check_outcome(sent.promise, false, MPI_COMM_NULL);
  }

  void send(const recipient& to, const buffer& data) {
    std::unique_lock guard(lock_);
    if (!make_room(data)) {
      guard.unlock();
      process.actor->progress(all_shards);
      guard.lock();
      if (!make_room(data))
        reject_full(data);
    }
    guard.unlock();
    if (try_send(to, data))
      return;
    std::list<message> started;
    message& sent = started.emplace_back(data);
    start_send(sent.promise, to, sent.copy.data());
    guard.lock();
    used_ += charge_for(data);
    pending_.splice(pending_.end(), started);
  }

private:
  struct message {
    explicit message(const buffer& data) : copy(data) {}

    packed_copy copy;
    request promise;
  };

  [[nodiscard]] bool has_room(const buffer& data) const noexcept {
    return address_ == MPI_BUFFER_AUTOMATIC || used_ + charge_for(data) <= size_;
  }

  /// Looks behind the oldest pending message only if there is no room otherwise.
  bool make_room(const buffer& data) {
    for (auto sent = pending_.begin(); sent != pending_.end();) {
      if (sent->promise.is_done()) {
        used_ -= charge_for(sent->copy.data());
        sent = pending_.erase(sent);
      } else if (has_room(data)) {
        break;
      } else {
        ++sent;
      }
    }
    return has_room(data);
  }

  [[noreturn]] void reject_full(const buffer& data) const {
    if (address_ == nullptr)
      reject(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    reject(MPI_ERR_BUFFER,
           "the message needs {} bytes with MPI_BSEND_OVERHEAD, but the attached buffer has {}, "
           "of which {} are in use",
           charge_for(data), size_, used_);
  }

  std::mutex lock_;
  void* address_ = nullptr;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
  std::list<message> pending_;
};

} // namespace

packed_copy::packed_copy(const buffer& original)
    : storage_(new std::byte[original.bytes]), bytes_(original.bytes) {
  device::copy_and_wait(*process.actor, make_buffer(storage_.get(), bytes_), original);
}

void send_buffered(const recipient& to, const buffer& data) {
  process_wide<send_buffer>().send(to, data);
}

void buffer_attach(void* address, std::int64_t size) {
  process_wide<send_buffer>().attach(address, size);
}

std::int64_t buffer_detach(void*& address) {
  return process_wide<send_buffer>().detach(address);
}

void buffer_flush() {
  process_wide<send_buffer>().flush();
}

} // namespace missive::mpi
