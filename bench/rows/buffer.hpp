#pragma once

#include "bench/rows/row.hpp"
#include "bench/rows/shared_mapping.hpp"

#include <span>

namespace missive::bench {

/// A seed for `fill` that differs between samples and between the senders of one sample.
constexpr std::uint64_t seed_of(std::uint64_t stamp, int sender) {
  return (stamp * 4099) + static_cast<std::uint64_t>(sender);
}

/// Writes a pattern that depends on `seed` and on the position.
void fill(std::span<std::byte> bytes, std::uint64_t seed);

[[nodiscard]] bool holds(std::span<const std::byte> bytes, std::uint64_t seed);

/// Memory to send from or receive into. It starts on a page unless the row is `unaligned`.
class buffer {
public:
  /// Collective for shared memory. `misalignment` applies only to an `unaligned` row.
  buffer(std::size_t size, const parameters& given, std::size_t misalignment);
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer();

  [[nodiscard]] std::byte* data() const { return bytes_.data(); }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  /// Where this process sees the same buffer of rank `owner`. Only for shared memory.
  [[nodiscard]] std::byte* data_of(int owner) const {
    return mapping_->as<std::byte>((static_cast<std::size_t>(owner) * capacity_) + offset_);
  }

  /// In a `fresh` row, stores to every cache line, as a program that had computed the data would.
  void produce() const {
    if (fresh_)
      write_lines();
  }

  /// In a `fresh` row, loads from every cache line.
  void consume() const {
    if (fresh_)
      read_lines();
  }

private:
  void write_lines() const;
  void read_lines() const;

  std::size_t offset_;
  std::size_t capacity_;
  memory_kind memory_;
  bool fresh_;
  void* allocation_ = nullptr;
  std::unique_ptr<shared_mapping> mapping_;
  std::span<std::byte> bytes_;
};

/// A row that moves data out of one buffer and into another, each of `slots` messages.
class transfer_row : public row {
public:
  /// `element` is the alignment that even an `unaligned` row must keep.
  explicit transfer_row(const parameters& given, std::size_t slots = 1, std::size_t element = 1)
      : size_(round_up(given.size, element)), out_(size_ * slots, given, 3 * element),
        in_(size_ * slots, given, 5 * element) {}

  void prepare(std::uint64_t stamp) override { fill(out_.bytes(), seed_of(stamp, rank())); }

  bool check(std::uint64_t stamp) override { return holds(in_.bytes(), seed_of(stamp, peer())); }

protected:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] int count() const { return static_cast<int>(size_); }
  [[nodiscard]] const buffer& out() const { return out_; }
  [[nodiscard]] const buffer& in() const { return in_; }

  /// Times round trips that rank 0 begins, and returns the seconds of one way.
  template <class Send, class Receive>
  double time_pingpong(long iterations, Send send, Receive receive) {
    const bool begins = rank() == 0;
    const auto answer = [&] {
      receive();
      in_.consume();
    };
    const auto round_trip = [&] {
      if (!begins)
        answer();
      out_.produce();
      send();
      if (begins)
        answer();
    };
    return time_each(iterations, round_trip) / 2;
  }

private:
  std::size_t size_;
  buffer out_;
  buffer in_;
};

/// A row of doubles. Element `i` of a rank's send buffer is `(stamp + i) * (rank + 1)`.
class numeric_row : public transfer_row {
public:
  numeric_row(const parameters& given, std::size_t slots)
      : transfer_row(given, slots, sizeof(double)) {}

  void prepare(std::uint64_t stamp) override {
    for (double& number : numbers_of(out()))
      number = static_cast<double>(stamp++) * (rank() + 1);
  }

protected:
  static std::span<double> numbers_of(const buffer& memory) {
    return {reinterpret_cast<double*>(memory.data()), memory.bytes().size() / sizeof(double)};
  }
};

/// A row in which only rank 0 sends.
class one_way_row : public transfer_row {
public:
  using transfer_row::transfer_row;

  void prepare(std::uint64_t stamp) override {
    if (rank() == 0)
      transfer_row::prepare(stamp);
  }

  bool check(std::uint64_t stamp) override {
    return rank() == 0 || holds(in().bytes(), seed_of(stamp, 0));
  }
};

} // namespace missive::bench
