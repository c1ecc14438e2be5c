#include "runtime/files/merging.hpp"

#include "base/arithmetic.hpp"
#include "runtime/collectives/algorithms.hpp"
#include "runtime/datatypes/movers.hpp"
#include "runtime/files/agreement.hpp"
#include "runtime/files/coverage.hpp"
#include "runtime/files/io_thread.hpp"
#include "runtime/files/message_set.hpp"
#include "runtime/files/scratch.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

namespace missive::files {
namespace {

using collectives::exchange;
using collectives::task;

constexpr std::int64_t window_bytes_a_rank = 256 << 10;
constexpr std::int64_t largest_usual_window = 16 << 20;
constexpr std::int64_t smallest_window = 4 << 10;
constexpr std::int64_t largest_window = 1 << 30;
constexpr int most_usual_aggregators = 64;

range overlap(range one, range other) noexcept {
  return {std::max(one.first, other.first), std::min(one.end, other.end)};
}

/// What a rank has in one window. Its pieces follow, and in a write their data.
struct summary {
  std::uint32_t pieces = 0;
  std::uint32_t bytes = 0;
  /// From its first byte to its last.
  std::uint32_t first = UINT32_MAX;
  std::uint32_t end = 0;
  /// All its offsets, lengths and strides, or-ed together.
  std::uint32_t grain_mask = 0;

  /// The room for its pieces and data at the aggregator.
  [[nodiscard]] std::size_t parcel_bytes() const noexcept {
    return data_offset() + round_up(bytes, collectives::pool_alignment);
  }
  [[nodiscard]] std::size_t data_offset() const noexcept {
    return round_up(pieces * sizeof(piece), collectives::pool_alignment);
  }
};

/// This rank's part of a window.
struct share {
  summary totals;
  std::vector<piece> pieces;
  std::byte* data = nullptr;
};

/// Another rank's part of this rank's window.
struct client {
  [[nodiscard]] std::span<piece> pieces() const noexcept {
    return {reinterpret_cast<piece*>(parcel), totals.pieces};
  }
  [[nodiscard]] std::byte* data() const noexcept { return parcel + totals.data_offset(); }

  int rank;
  summary totals = {};
  std::byte* parcel = nullptr;
};

template <direction Way>
void move_pieces(std::span<const piece> pieces, std::byte* image, std::byte* stream) noexcept {
  const instruction_set instructions = best_instruction_set();
  for (const piece& next : pieces) {
    move_grid<Way>(instructions, {next.length, next.count, next.stride, nullptr},
                   reinterpret_cast<address>(image + next.offset), stream);
    stream += std::size_t{next.length} * next.count;
  }
}

class merger {
public:
  merger(exchange& self, merged_access& call)
      : self_(self), call_(call), width_(call.layout.window_bytes), rest_(call.part.positions),
        shares_(call.layout.aggregators), as_client_(self), as_server_(self) {
    for (int index = 0; index < call.layout.aggregators; ++index)
      if (rank_of(index) == self.rank())
        own_index_ = index;
  }

  task run() {
    range all{INT64_MAX, 0};
    for (const range span : call_.spans)
      if (!span.is_empty())
        all = {std::min(all.first, span.first), std::max(all.end, span.end)};
    const std::int64_t round_bytes = width_ * call_.layout.aggregators;
    for (std::int64_t start = all.first - (all.first % width_); start < all.end;
         start += round_bytes) {
      offer_shares(start);
      if (own_index_ >= 0)
        co_await serve({start + (own_index_ * width_), start + ((own_index_ + 1) * width_)});
      co_await as_client_.settle();
    }
  }

private:
  [[nodiscard]] int rank_of(int aggregator) const noexcept {
    return static_cast<int>(std::int64_t{aggregator} * self_.size() / call_.layout.aggregators);
  }
  [[nodiscard]] bool writes() const noexcept { return call_.direction == way::write; }

  void describe(range window, share& own) {
    const range positions{rest_.first, call_.seen.position_at(window.end, rest_)};
    rest_.first = positions.end;
    if (positions.is_empty())
      return;
    const auto narrow = [](std::int64_t number) { return static_cast<std::uint32_t>(number); };
    std::uint32_t grain_mask = 0;
    call_.seen.for_each_stripe(positions, [&](const stripe& runs) {
      const piece& added =
          own.pieces.emplace_back(piece{narrow(runs.offset - window.first), narrow(runs.length),
                                        narrow(runs.count), narrow(runs.stride)});
      grain_mask |= added.offset | added.length | added.stride;
    });
    const range offsets = call_.seen.offsets_of(positions);
    own.totals = {narrow(std::ssize(own.pieces)), narrow(positions.size()),
                  narrow(offsets.first - window.first), narrow(offsets.end - window.first),
                  grain_mask};
    own.data = call_.part.at(positions.first);
  }

  void offer_shares(std::int64_t start) {
    for (int index = 0; index < call_.layout.aggregators; ++index) {
      const range window{start + (index * width_), start + ((index + 1) * width_)};
      share& own = shares_[index];
      own.totals = {};
      own.pieces.clear();
      if (overlap(window, call_.spans[self_.rank()]).is_empty())
        continue;
      describe(window, own);
      if (index == own_index_)
        continue;
      const int server = rank_of(index);
      as_client_.send(server, call_.tag, &own.totals, sizeof own.totals);
      as_client_.send(server, call_.tag, own.pieces.data(), own.pieces.size() * sizeof(piece));
      if (writes())
        as_client_.send(server, call_.tag, own.data, own.totals.bytes);
      else
        as_client_.receive(server, call_.tag + 1, own.data, own.totals.bytes);
    }
  }

  task serve(range window) {
    clients_.clear();
    for (int rank = 0; rank < self_.size(); ++rank)
      if (rank != self_.rank() && !overlap(window, call_.spans[rank]).is_empty())
        clients_.push_back({rank});
    for (client& next : clients_)
      as_server_.receive(next.rank, call_.tag, &next.totals, sizeof next.totals);
    co_await as_server_.settle();
    summary all = shares_[own_index_].totals;
    for (const client& next : clients_) {
      all.first = std::min(all.first, next.totals.first);
      all.end = std::max(all.end, next.totals.end);
      all.grain_mask |= next.totals.grain_mask;
    }
    if (all.end == 0)
      co_return;
    image_ = image_memory_.reserve_image(window.first, width_);
    if (writes())
      co_await collect(window.first, std::countr_zero(all.grain_mask));
    else
      co_await hand_out(window.first, {all.first, all.end});
  }

  /// Starts receiving from as many of `waiting` as fill about a window, and moves on past them.
  std::span<client> admit(std::span<client>& waiting) {
    std::size_t bytes = 0;
    std::size_t count = 0;
    while (count < waiting.size() && std::cmp_less(bytes, width_))
      bytes += waiting[count++].totals.parcel_bytes();
    const std::span<client> batch = std::exchange(waiting, waiting.subspan(count)).first(count);
    std::byte* room = parcels_.reserve(bytes);
    for (client& next : batch) {
      next.parcel = std::exchange(room, room + next.totals.parcel_bytes());
      as_server_.receive(next.rank, call_.tag, next.parcel, next.pieces().size_bytes());
      if (writes())
        as_server_.receive(next.rank, call_.tag, next.data(), next.totals.bytes);
    }
    return batch;
  }

  task collect(std::int64_t start, unsigned grain_bits) {
    const auto place = [&](std::span<const piece> pieces, std::byte* data) {
      move_pieces<direction::unpack>(pieces, image_, data);
      filled_.add(pieces);
    };
    filled_.reset(width_, grain_bits);
    for (std::span<client> waiting = clients_; !waiting.empty();) {
      const std::span<client> batch = admit(waiting);
      co_await as_server_.settle();
      for (const client& next : as_server_.is_sound() ? batch : std::span<client>())
        place(next.pieces(), next.data());
    }
    // Otherwise other aggregators would wait for this one's disk.
    co_await as_client_.settle();
    place(shares_[own_index_].pieces, shares_[own_index_].data);
    const auto job = [&] { attempt([&] { write_window(start); }); };
    co_await run_aside(self_, job);
  }

  void write_window(std::int64_t start) {
    const range bounds = filled_.bounds();
    const range offsets{start + bounds.first, start + bounds.end};
    const auto for_each_run = [&](const auto& visit) {
      for (range run = filled_.next_run(0); !run.is_empty(); run = filled_.next_run(run.end))
        visit(run);
    };
    const auto store = [&](std::byte* mapped) {
      for_each_run([&](range run) {
        std::memcpy(mapped + (run.first - bounds.first), image_ + run.first, run.size());
      });
    };
    const storage::range_lock lock(call_.disk, offsets, way::write, false);
    if (is_worth_mapping(call_.disk, offsets, filled_.count_runs()) &&
        call_.disk.write_in_place(offsets, image_[bounds.end - 1], store))
      return;
    for_each_run([&](range run) {
      call_.disk.write({start + run.first, start + run.end}, image_ + run.first);
    });
  }

  task hand_out(std::int64_t start, range wanted) {
    const auto job = [&] { attempt([&] { read_window(start, wanted); }); };
    co_await run_aside(self_, job);
    // The other ranks will get the error, but must not get what this memory held before.
    if (call_.failure != 0)
      std::memset(image_, 0, width_);
    move_pieces<direction::pack>(shares_[own_index_].pieces, image_, shares_[own_index_].data);
    for (std::span<client> waiting = clients_; !waiting.empty();) {
      const std::span<client> batch = admit(waiting);
      co_await as_server_.settle();
      for (const client& next : batch) {
        if (as_server_.is_sound())
          move_pieces<direction::pack>(next.pieces(), image_, next.data());
        else
          std::memset(next.data(), 0, next.totals.bytes);
        as_server_.send(next.rank, call_.tag + 1, next.data(), next.totals.bytes);
      }
      co_await as_server_.settle();
    }
  }

  void read_window(std::int64_t start, range wanted) {
    const range offsets{start + wanted.first, start + wanted.end};
    const storage::range_lock lock(call_.disk, offsets, way::read, false);
    // The file has shrunk during the call.
    if (call_.disk.read(offsets, image_ + wanted.first) != offsets.size())
      call_.disk.fail_to("read", ENODATA);
  }

  void attempt(function_ref<void()> work) noexcept {
    if (call_.failure == 0)
      call_.failure = errno_of(work);
  }

  exchange& self_;
  merged_access& call_;
  std::int64_t width_;
  /// The positions that no window has taken yet.
  range rest_;
  /// Its place among the aggregators, if it is one.
  int own_index_ = -1;
  std::vector<share> shares_;
  std::vector<client> clients_;
  scratch image_memory_;
  std::byte* image_ = nullptr;
  scratch parcels_;
  coverage filled_;
  message_set as_client_;
  message_set as_server_;
};

} // namespace

window_layout lay_out_windows(const merging_hints& hints, int ranks) noexcept {
  const std::int64_t usual = std::min<std::int64_t>(
      window_bytes_a_rank * std::bit_ceil(static_cast<unsigned>(ranks)), largest_usual_window);
  const std::int64_t aggregators =
      hints.aggregators != 0 ? hints.aggregators : most_usual_aggregators;
  return {hints.window_bytes != 0 ? std::clamp(hints.window_bytes, smallest_window, largest_window)
                                  : usual,
          static_cast<int>(std::min<std::int64_t>(aggregators, ranks))};
}

task merge(exchange& self, merged_access& call) {
  merger work(self, call);
  co_await work.run();
  // This also keeps a rank in the call until its own bytes are in the file.
  std::int64_t worst = call.failure;
  const collectives::allreduce agreement = largest_of({&worst, 1});
  co_await collectives::start_best(self, agreement);
  call.failure = static_cast<int>(worst);
}

} // namespace missive::files
