#pragma once

#include <sched.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace missive::bench {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t page = 4096;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return (value + unit - 1) / unit * unit;
}

/// Zeroed memory that every rank maps. It needs no MPI feature but a broadcast, and has no file.
class shared_mapping {
public:
  /// Collective.
  explicit shared_mapping(std::size_t size);
  shared_mapping(const shared_mapping&) = delete;
  shared_mapping& operator=(const shared_mapping&) = delete;
  ~shared_mapping();

  template <class T>
  [[nodiscard]] T* as(std::size_t offset = 0) const {
    return reinterpret_cast<T*>(data_ + offset);
  }

private:
  std::byte* data_;
  std::size_t size_;
};

/// A number that only grows, by which one rank tells another how far it is.
class counter {
public:
  static constexpr unsigned usual_spins = 100'000;

  void publish(std::uint64_t value) { value_.store(value, std::memory_order_release); }

  std::uint64_t increment() { return value_.fetch_add(1, std::memory_order_acq_rel) + 1; }

  [[nodiscard]] std::uint64_t read() const { return value_.load(std::memory_order_acquire); }

  /// Waits for at least `value`. It yields after `spins` tries, in case the writer needs this core.
  void await(std::uint64_t value, unsigned spins = usual_spins) const {
    for (unsigned tries = 0; read() < value; ++tries)
      if (tries >= spins)
        sched_yield();
  }

private:
  std::atomic<std::uint64_t> value_;
};

/// Two lines wide, because processors fetch lines in pairs.
struct alignas(2 * cache_line) lone_counter : counter {};

} // namespace missive::bench
