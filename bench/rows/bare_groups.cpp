// Bare loops in which all ranks move data at once: the least that a collective has to do.

#include "bench/rows/bare_links.hpp"
#include "bench/rows/catalog.hpp"

namespace missive::bench {
namespace {

/// Every rank counts itself in, and waits until all have.
class flat_barrier {
public:
  void pass() {
    expected_ += ranks_;
    arrivals_->increment();
    arrivals_->await(expected_, ranks_ > 2 ? 0 : counter::usual_spins);
  }

  [[nodiscard]] bool is_level() const { return arrivals_->read() == expected_; }

private:
  shared_mapping mapping_{sizeof(counter)};
  counter* arrivals_ = mapping_.as<counter>();
  std::uint64_t ranks_ = static_cast<std::uint64_t>(world_size());
  std::uint64_t expected_ = 0;
};

class bare_barrier : public row {
public:
  explicit bare_barrier(const parameters& /*given*/) {}

  double run(long iterations) override {
    return time_each(iterations, [&] { barrier_.pass(); });
  }

  bool check(std::uint64_t /*stamp*/) override { return barrier_.is_level(); }

private:
  flat_barrier barrier_;
};

/// Each rank gets a block from the rank before it, the same one from all, or its own from each.
enum class traffic : std::uint8_t { shift, allgather, alltoall };

/// A piece at a time, the ranks write to shared memory, pass a barrier, and read.
class bare_traffic : public transfer_row {
public:
  bare_traffic(const parameters& given, traffic kind)
      : transfer_row(given, kind == traffic::shift ? 1 : world_size()), kind_(kind),
        streams_(kind == traffic::alltoall ? ranks() : 1),
        piece_(round_up(std::min(size(), slot_bytes / streams_), cache_line)),
        slots_(2 * piece_ * streams_ * ranks()) {}

  double run(long iterations) override {
    return time_each(iterations, [&] {
      out().produce();
      if (kind_ != traffic::shift)
        copy_bytes(block(in(), rank()), block(out(), stream_for(rank())), size());
      for (std::size_t offset = 0; offset < size(); offset += piece_)
        take_turn(offset, std::min(piece_, size() - offset));
      in().consume();
    });
  }

  void prepare(std::uint64_t stamp) override {
    for (int stream = 0; stream < streams_; ++stream)
      fill({block(out(), stream), size()}, seed_of(stamp, rank()));
  }

  bool check(std::uint64_t stamp) override {
    const int source = (rank() + ranks() - 1) % ranks();
    return holds({landing_of(source), size()}, seed_of(stamp, source));
  }

private:
  static constexpr std::size_t slot_bytes = 131072;

  [[nodiscard]] int stream_for(int reader) const { return streams_ == 1 ? 0 : reader; }
  [[nodiscard]] std::byte* block(const buffer& all, int index) const {
    return all.data() + (size() * index);
  }
  [[nodiscard]] std::byte* landing_of(int source) const {
    return block(in(), kind_ == traffic::shift ? 0 : source);
  }
  [[nodiscard]] std::byte* slot(int writer, int stream) const {
    return slots_.as<std::byte>(piece_ * ((((parity_ * ranks()) + writer) * streams_) + stream));
  }

  void take_turn(std::size_t offset, std::size_t bytes) {
    parity_ ^= 1;
    for (int stream = 0; stream < streams_; ++stream)
      if (streams_ == 1 || stream != rank())
        copy_bytes(slot(rank(), stream), block(out(), stream) + offset, bytes);
    barrier_.pass();
    for (int distance = 1; distance < (kind_ == traffic::shift ? 2 : ranks()); ++distance) {
      const int source = (rank() + ranks() - distance) % ranks();
      copy_bytes(landing_of(source) + offset, slot(source, stream_for(rank())), bytes);
    }
  }

  traffic kind_;
  int streams_;
  std::size_t piece_;
  shared_mapping slots_;
  flat_barrier barrier_;
  int parity_ = 0;
};

/// The same blocks, or as many bytes, go to the next rank in one message.
class bare_tcp_traffic : public transfer_row {
public:
  bare_tcp_traffic(const parameters& given, traffic kind)
      : transfer_row(given, kind == traffic::shift ? 1 : world_size() - 1) {}

  double run(long iterations) override {
    return time_each(iterations, [&] {
      out().produce();
      ring_.trade(out().bytes(), in().bytes());
      in().consume();
    });
  }

  bool check(std::uint64_t stamp) override {
    return holds(in().bytes(), seed_of(stamp, (rank() + ranks() - 1) % ranks()));
  }

private:
  socket_ring ring_;
};

/// One copy within each rank that takes part, and no waiting.
class bare_copy : public transfer_row {
public:
  bare_copy(const parameters& given, bool on_all)
      : transfer_row(given), takes_part_(on_all || rank() == 0) {}

  double run(long iterations) override {
    return time_each(takes_part_ ? iterations : 1,
                     [&] {
                       if (takes_part_)
                         copy_bytes(in().data(), out().data(), size());
                       std::atomic_signal_fence(std::memory_order_seq_cst);
                     }) *
           static_cast<double>(takes_part_);
  }

  bool check(std::uint64_t stamp) override {
    return !takes_part_ || holds(in().bytes(), seed_of(stamp, rank()));
  }

private:
  bool takes_part_;
};

} // namespace

std::span<const row_kind> bare_group_rows() {
  using enum traffic;
  static constexpr auto table = std::to_array<row_kind>({
      {"bare_barrier", make_row<bare_barrier>, 1, any_ranks, "flat barrier"},
      {"bare_copy", make_row<bare_copy, false>, 8, any_ranks, "one copy within rank 0"},
      {"bare_copies", make_row<bare_copy, true>, 8, any_ranks, "one copy within each rank"},
      {"bare_shift", make_row<bare_traffic, shift>, 8, any_ranks, "a block to the next rank"},
      {"bare_allgather", make_row<bare_traffic, allgather>, 8, any_ranks, "a block to all ranks"},
      {"bare_alltoall", make_row<bare_traffic, alltoall>, 8, any_ranks, "a block for each rank"},
      {"bare_tcp_shift", make_row<bare_tcp_traffic, shift>, 8, any_ranks,
       "a block to the next rank, over TCP"},
      {"bare_tcp_blocks", make_row<bare_tcp_traffic, alltoall>, 8, any_ranks,
       "the same with a block for each other rank"},
  });
  return table;
}

} // namespace missive::bench
