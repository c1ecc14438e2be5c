#pragma once

#include <missive/actors/job.hpp>

#include <caf/deserializer.hpp>
#include <caf/serializer.hpp>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <typeinfo>

namespace missive::actors {
namespace detail {

/// Where one thread collects values for one rank. Only that thread appends; any may send them.
struct lane {
  std::atomic<std::byte*> end{nullptr};
  std::byte* limit = nullptr;
  /// Whether somebody will send what is appended without being told.
  std::atomic<bool> is_watched{false};
};

/// A thread's lanes, as it last looked them up.
struct lane_cache {
  std::uint64_t mailbox = 0;
  lane* lanes = nullptr;
};

/// The part of `mailbox` that doesn't depend on the type.
class mailbox_base {
public:
  mailbox_base(const mailbox_base&) = delete;
  mailbox_base& operator=(const mailbox_base&) = delete;

  /// Sends the calling thread's values now, instead of within a millisecond or two.
  void flush();

protected:
  /// Exactly one of the two is set.
  struct consumer {
    std::function<void(int source, std::span<const std::byte> values)> of_bytes;
    std::function<caf::error(int source, caf::deserializer& value)> of_serialized;
  };

  explicit mailbox_base(job& owner);
  ~mailbox_base();

  void open(const std::type_info& type, consumer handler);

  void append(lane_cache& cache, int rank, const void* value, std::size_t size) {
    if (cache.mailbox == serial_ && static_cast<unsigned>(rank) < ranks_) [[likely]] {
      lane& way = cache.lanes[rank];
      std::byte* const end = way.end.load(std::memory_order_relaxed);
      if (static_cast<std::size_t>(way.limit - end) >= size) [[likely]] {
        std::memcpy(end, value, size);
        way.end.store(end + size, std::memory_order_release);
        // Whoever stops watching has the kernel fence this thread, and then looks once more.
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (!way.is_watched.load(std::memory_order_relaxed)) [[unlikely]]
          announce(rank);
        return;
      }
    }
    append_slowly(cache, rank, {static_cast<const std::byte*>(value), size});
  }

  void append_serialized(lane_cache& cache, int rank, const void* value,
                         caf::error (*save)(caf::serializer&, const void*));

  [[nodiscard]] lane_cache& own_cache() const noexcept {
    static constinit thread_local std::array<lane_cache, 16> caches{};
    return caches[serial_ % caches.size()];
  }

private:
  class state;

  void announce(int rank);
  void append_slowly(lane_cache& cache, int rank, std::span<const std::byte> value);

  std::uint64_t serial_;
  unsigned ranks_;
  std::unique_ptr<state> state_;
};

} // namespace detail

/// A handler for values of type `T` on every rank. Values travel in batches, which makes a send
/// cost about as much as a `push_back`. `T` is trivially copyable, or CAF can serialise it.
///
/// Every rank constructs its mailboxes in one order and destroys them in one order, outside any
/// handler. The destructor waits for quiescence.
template <class T>
class mailbox : public detail::mailbox_base {
public:
  /// `handler` takes `(T)` or `(int source, T)`. It runs on the job's threads, one call at a time,
  /// gets each thread's values in the order in which they were sent, and may send.
  template <class Handler>
    requires std::invocable<Handler&, T> || std::invocable<Handler&, int, T>
  mailbox(job& owner, Handler handler) : mailbox_base(owner) {
    auto call = [own = std::move(handler)]([[maybe_unused]] int source, T&& value) mutable {
      if constexpr (std::invocable<Handler&, int, T>)
        own(source, std::move(value));
      else
        own(std::move(value));
    };
    consumer erased;
    if constexpr (std::is_trivially_copyable_v<T>) {
      erased.of_bytes = [call](int source, std::span<const std::byte> values) mutable {
        for (std::size_t at = 0; at < values.size(); at += sizeof(T)) {
          std::array<std::byte, sizeof(T)> bytes;
          std::memcpy(bytes.data(), values.data() + at, sizeof(T));
          call(source, std::bit_cast<T>(bytes));
        }
      };
    } else {
      erased.of_serialized = [call](int source, caf::deserializer& bytes) mutable {
        T value{};
        caf::error failure = bytes(value);
        if (!failure)
          call(source, std::move(value));
        return failure;
      };
    }
    open(typeid(T), std::move(erased));
  }

  /// Any thread may send. It waits while `rank` is too far behind.
  void send(int rank, const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>)
      append(own_cache(), rank, &value, sizeof value);
    else
      append_serialized(own_cache(), rank, &value, [](caf::serializer& sink, const void* erased) {
        return sink(*static_cast<T*>(const_cast<void*>(erased)));
      });
  }
};

} // namespace missive::actors
