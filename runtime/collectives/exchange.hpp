#pragma once

#include "runtime/collectives/collectives.hpp"
#include "runtime/collectives/host_layout.hpp"
#include "runtime/collectives/pool.hpp"
#include "runtime/collectives/shapes.hpp"
#include "runtime/progress/condition.hpp"

#include <coroutine>
#include <cstddef>

namespace missive::device {
class script;
}

namespace missive::collectives {

/// Which operand of a reduction a message is. Lower ranks belong on the left.
enum class side : bool { right, left };

/// Waits for what the members of `team` bring about without messages. Returns false if it has
/// `trouble` first.
[[nodiscard]] bool wait_for_members(const communicator& team, const condition& goal);

[[nodiscard]] inline call_series& series_of(communicator& team, form how) noexcept {
  team_state& state = team.collective_state();
  return how == form::blocking      ? state.blocking
         : how == form::nonblocking ? state.nonblocking
                                    : state.persistent;
}

/// A rank's end of one collective: all that an algorithm sends, receives and waits with. It owns
/// the requests and the scratch memory, so that an exception can unwind an algorithm at any point.
/// As a condition, it holds when all its messages have finished. One thread uses it at a time.
class exchange final : public condition {
public:
  /// Takes the communicator's next sequence number. A persistent operation brings its `own_starts`.
  exchange(communicator& team, form how, call_series* own_starts = nullptr)
      : team_(team), own_starts_(own_starts),
        home_(team.actor().shard_at(team.identity().home_shard)),
        tag_(team.collective_state().next_tag(series_of(team, how))), how_(how), rank_(team.rank()),
        size_(team.size()) {
    team_state& state = team.collective_state();
    if (!state.knows_hosts) [[unlikely]] {
      state.hosts = host_layout::of(team);
      state.shares_cores = is_on_crowded_host(team);
      state.knows_hosts = true;
    }
  }
  exchange(const exchange&) = delete;
  exchange& operator=(const exchange&) = delete;
  ~exchange() = default;

  [[nodiscard]] communicator& team() const noexcept { return team_; }
  [[nodiscard]] int rank() const noexcept { return rank_; }
  [[nodiscard]] int size() const noexcept { return size_; }
  [[nodiscard]] form how() const noexcept { return how_; }

  /// The calls that this one takes turns with in shared slots. Ranks may start different persistent
  /// operations in different orders, so each of those has slots of its own.
  [[nodiscard]] call_series& turn_order() const noexcept {
    return how_ == form::persistent ? *own_starts_ : series_of(team_, how_);
  }

  /// Null unless it pays to work within each host first.
  [[nodiscard]] const host_layout* hosts() const noexcept {
    return subteam_ == nullptr ? team_.collective_state().hosts.get() : nullptr;
  }

  /// Whether all ranks are on one crowded host.
  [[nodiscard]] bool shares_cores() const noexcept { return team_.collective_state().shares_cores; }

  /// While one exists, all ranks and the size are those of a subteam.
  class narrowing {
  public:
    narrowing(exchange& whole, const subteam& members) noexcept : whole_(whole) {
      whole.subteam_ = &members;
      whole.rank_ = members.own_index;
      whole.size_ = static_cast<int>(members.ranks.size());
    }
    narrowing(const narrowing&) = delete;
    ~narrowing() {
      whole_.subteam_ = nullptr;
      whole_.rank_ = whole_.team_.rank();
      whole_.size_ = whole_.team_.size();
    }

  private:
    exchange& whole_;
  };

  /// The rank `distance` places up or down the circle of ranks; `distance` is at most `size()`.
  [[nodiscard]] int above(int distance) const noexcept { return around(rank(), distance, size()); }
  [[nodiscard]] int below(int distance) const noexcept { return above(size() - distance); }

  /// The size of an intercommunicator's remote group, and what to call its ranks in a message.
  [[nodiscard]] int remote_size() const noexcept { return team_.addressed()->size(); }
  [[nodiscard]] int remote(int rank) const noexcept { return team_.size() + rank; }

  /// These start a message, and `settle` waits for it. Both ends skip one that has no data.
  void send(int destination, const buffer& data) {
    if (data.bytes != 0)
      post_send(destination, data);
  }
  void receive(int source, const buffer& data) {
    if (data.bytes != 0)
      post_receive(source, data, nullptr);
  }

  /// The same for a message whose arrival is all that it says.
  void send_signal(int destination) { post_send(destination, {}); }
  void receive_signal(int source) { post_receive(source, {}, nullptr); }

  /// Receives `count` elements and reduces them with `operand` into `out`, by the next `settle`.
  /// One at a time. `out` may be exactly `operand`, and exactly what an earlier `send` reads.
  void combine(int source, side message, const reduction& op, void* out, const void* operand,
               std::size_t count);

  // A caller's data may be on a GPU, so an algorithm touches it only through this class. Each step
  // sees what earlier copies and reductions wrote.

  /// A rank's message to itself.
  void copy(const buffer& to, const buffer& from);
  void apply(const reduction& op, void* out, const void* left, const void* right,
             std::size_t count);

  /// Makes `failure` the outcome, unless there is an earlier one. The algorithm goes on, since the
  /// other ranks wait for its messages.
  void note(errc failure) noexcept;

  /// Whether a message that is shorter than its room is a failure. If so, a rank that has seen any
  /// wrong size sends only empty messages, so that all whose results depend on it learn of it too.
  void require_exact_sizes(bool required) noexcept { requires_exact_sizes_ = required; }
  [[nodiscard]] bool requires_exact_sizes() const noexcept { return requires_exact_sizes_; }

  /// Memory that lasts until the collective ends.
  [[nodiscard]] std::byte* scratch(std::size_t bytes) { return scratch_.add(bytes); }
  /// The same for the caller's data, and so on the GPU if that is.
  [[nodiscard]] std::byte* spare(std::size_t bytes);
  /// The base of an array of `count` of `type` in spare memory.
  [[nodiscard]] std::byte* scratch(const datatype& type, std::size_t count);

  /// What an algorithm awaits. A blocking call waits on the spot and never suspends.
  struct [[nodiscard]] pause {
    [[nodiscard]] bool await_ready() const { return owner.try_wait(goal); }
    void await_suspend(std::coroutine_handle<> algorithm) const noexcept {
      owner.paused_ = {algorithm, &goal};
    }
    void await_resume() const {
      if (&goal == &owner)
        owner.absorb_messages();
      else if (owner.team_.trouble() != errc::ok && !goal.holds()) [[unlikely]]
        owner.give_up();
    }

    exchange& owner;
    const condition& goal;
  };

  pause until(const condition& goal) noexcept { return {*this, goal}; }
  /// Waits for all messages that have been started.
  pause settle() {
    if (script_ != nullptr) [[unlikely]]
      start_script();
    return until(*this);
  }

  [[nodiscard]] bool holds() const noexcept override {
    for (const transfer* pending = transfers_; pending != nullptr; pending = pending->earlier)
      if (!pending->promise.is_done())
        return false;
    return true;
  }

  [[nodiscard]] wait_subject subject() const noexcept override { return {.team = &team_}; }

  // The rest is for whoever drives the algorithm.

  /// Has the steps noted in `steps`, and carried out by `settle`. Null ends that.
  void write_to(device::script* steps) noexcept { script_ = steps; }

  /// What goes with an outcome of `errc::device`.
  [[nodiscard]] const char* cause() const noexcept { return cause_; }

  struct suspension {
    std::coroutine_handle<> algorithm;
    const condition* goal = nullptr;
  };

  /// Where the algorithm last suspended, and what for.
  [[nodiscard]] const suspension& paused() const noexcept { return paused_; }

  /// Whether there is no more point in waiting for `goal`. Messages always end by themselves.
  [[nodiscard]] bool is_over(const condition& goal) const noexcept {
    return goal.holds() || (&goal != this && team_.trouble() != errc::ok);
  }

  /// Throws the communicator's trouble.
  [[noreturn, gnu::cold]] void give_up() const;

  /// Whether `goal` holds, which a blocking call waits for unless it `is_over`.
  bool try_wait(const condition& goal) const {
    if (goal.holds())
      return true;
    if (how_ != form::blocking)
      return false;
    if (&goal == this)
      team_.actor().wait(only_shard(team_.identity().home_shard), goal);
    else
      static_cast<void>(wait_for_members(team_, goal));
    return true;
  }

  /// Cancels the messages of an algorithm that threw. They still have to be waited for.
  void abandon(errc reason) noexcept;

  /// Once all messages have finished: frees everything, and returns the first failure.
  errc finish() noexcept;

private:
  struct transfer : pooled {
    request promise;
    transfer* earlier;
    /// Null in a receive.
    const std::byte* sent;
    /// The bytes that a receive must get; otherwise zero.
    std::size_t required;
  };

  /// A reduction that can't be done straight from the channel.
  struct late_reduction {
    const reduction* op;
    void* out;
    const void* left;
    const void* right;
    std::size_t count;
  };

  [[nodiscard]] int rank_in_team(int member) const noexcept {
    return subteam_ == nullptr ? member : subteam_->rank_at(member);
  }
  [[nodiscard]] selector label(int source) const noexcept {
    return {&home_, {team_.identity().context + 1, rank_in_team(source), tag_}};
  }

  [[nodiscard]] inline recipient address(int destination) const noexcept;

  template <class Start>
  void track(const std::byte* sent, std::size_t required, Start start);
  void post_send(int destination, const buffer& intended);
  void post_receive(int source, const buffer& data, const combiner* how_to_combine);
  [[nodiscard]] bool is_sending(const std::byte* base) const noexcept;
  [[nodiscard]] std::byte* landing_array(const datatype& type, std::size_t count);
  void start_script();
  void absorb_messages();
  void retire_transfers() noexcept;

  communicator& team_;
  call_series* own_starts_;
  shard& home_;
  int tag_;
  form how_;
  int rank_;
  int size_;
  const subteam* subteam_ = nullptr;
  errc outcome_ = errc::ok;
  bool reduces_late_ = false;
  bool requires_exact_sizes_ = true;
  transfer* transfers_ = nullptr;
  device::script* script_ = nullptr;
  const char* cause_ = nullptr;
  scratch_list scratch_;
  /// Where late reductions receive. One collective reduces only one datatype that way.
  std::byte* landing_ = nullptr;
  std::size_t landing_count_ = 0;
  suspension paused_;
  combiner combiner_;
  late_reduction late_;
};

} // namespace missive::collectives
