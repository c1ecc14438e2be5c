#include "mpi_shim/point_to_point/buffered.hpp"

#include "mpi_shim/requests/completion.hpp"
#include "runtime/device/local.hpp"
#include "runtime/rank_actor.hpp"

namespace missive::mpi {

struct send_buffer::message {
  explicit message(const buffer& data) : copy(data) {}

  packed_copy copy;
  request promise;
};

namespace {

std::size_t charge_for(const buffer& data) {
  return data.bytes + MPI_BSEND_OVERHEAD;
}

/// Waits for the messages that were pending when it began.
class flush_operation final : public operation {
public:
  using message_pointer = std::shared_ptr<send_buffer::message>;

  explicit flush_operation(const std::list<message_pointer>& pending)
      : messages_(pending.begin(), pending.end()) {
    success_.begin(0);
    for (const message_pointer& sent : messages_)
      shards_ |= sent->promise.shards();
  }

  [[nodiscard]] bool is_done() const noexcept override {
    std::size_t finished = finished_.load(std::memory_order_acquire);
    while (finished < messages_.size() && messages_[finished]->promise.is_done())
      finished_.store(++finished, std::memory_order_release);
    return finished == messages_.size();
  }

  [[nodiscard]] const request& promise() const noexcept override {
    for (const message_pointer& sent : messages_)
      if (sent->promise.is_done() && sent->promise.outcome != errc::ok)
        return sent->promise;
    return success_;
  }

  [[nodiscard]] shard_set shards() const noexcept override { return shards_; }

private:
  std::vector<message_pointer> messages_;
  /// So many are known to be done, which keeps polling linear.
  mutable std::atomic<std::size_t> finished_ = 0;
  shard_set shards_ = 0;
  request success_;
};

} // namespace

packed_copy::packed_copy(const buffer& original)
    : storage_(new std::byte[original.bytes]), bytes_(original.bytes) {
  device::copy_and_wait(*process.actor, make_buffer(storage_.get(), bytes_), original);
}

void send_buffer::attach(void* address, std::int64_t size) {
  const bool automatic = address == MPI_BUFFER_AUTOMATIC;
  const std::int64_t bytes = automatic ? 0 : to_length({size, "size"}, MPI_ERR_ARG);
  if (address == nullptr && bytes != 0)
    reject(MPI_ERR_BUFFER, "buffer is a null pointer");
  const std::lock_guard guard(lock_);
  if (is_attached())
    reject(MPI_ERR_BUFFER, "a buffer is already attached; detach it first");
  address_ = address;
  size_ = static_cast<std::size_t>(bytes);
}

std::int64_t send_buffer::detach(void*& address) {
  flush();
  const std::lock_guard guard(lock_);
  address = address_.exchange(nullptr);
  return static_cast<std::int64_t>(size_.exchange(0));
}

void send_buffer::send(const recipient& to, const buffer& data) {
  if (has_room(data) && try_send(to, data))
    return;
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
  std::list started{std::make_shared<message>(data)};
  start_send(started.front()->promise, to, started.front()->copy.data());
  guard.lock();
  used_ += charge_for(data);
  pending_.splice(pending_.end(), started);
}

std::unique_ptr<operation> send_buffer::start_flush() {
  const std::lock_guard guard(lock_);
  return std::make_unique<flush_operation>(pending_);
}

void send_buffer::flush() {
  const std::unique_ptr<operation> flushing = start_flush();
  await_operation(*flushing);
  {
    const std::lock_guard guard(lock_);
    while (!pending_.empty() && pending_.front()->promise.is_done()) {
      used_ -= charge_for(pending_.front()->copy.data());
      pending_.pop_front();
    }
  }
  check_outcome(flushing->promise(), false, MPI_COMM_NULL);
}

MPI_Request send_buffer::iflush(MPI_Comm comm) {
  return make_request(comm, start_flush());
}

void send_buffer::abandon() noexcept {
  if (!pending_.empty()) {
    MPI_Request rest = iflush(MPI_COMM_NULL);
    request_free(rest);
    pending_.clear();
  }
  address_ = nullptr;
  size_ = used_ = 0;
}

bool send_buffer::has_room(const buffer& data) const noexcept {
  return address_ == MPI_BUFFER_AUTOMATIC || used_ + charge_for(data) <= size_;
}

/// Looks behind the oldest pending message only if there is no room otherwise.
bool send_buffer::make_room(const buffer& data) {
  for (auto sent = pending_.begin(); sent != pending_.end();) {
    if ((*sent)->promise.is_done()) {
      used_ -= charge_for((*sent)->copy.data());
      sent = pending_.erase(sent);
    } else if (has_room(data)) {
      break;
    } else {
      ++sent;
    }
  }
  return has_room(data);
}

void send_buffer::reject_full(const buffer& data) const {
  if (!is_attached())
    reject(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
  reject(MPI_ERR_BUFFER,
         "the message needs {} bytes with MPI_BSEND_OVERHEAD, but the attached buffer has {}, "
         "of which {} are in use",
         charge_for(data), size_.load(), used_.load());
}

send_buffer& process_buffer() {
  return process_wide<send_buffer>();
}

} // namespace missive::mpi
