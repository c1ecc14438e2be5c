#include "transports/doorbell.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>

namespace missive {
namespace {

// Bits of `nudged_` above the shards'.
constexpr std::uint32_t parked = 1U << 31;
constexpr std::uint32_t dismissal = 1U << 30;
constexpr std::uint32_t summoned = 1U << 29;

// Sleepers share one futex, and its bit set picks among them: a bit a shard, then a bit a sleeper.
std::uint32_t sleeper_bit(unsigned sleeper) noexcept {
  return 1U << (shard_count + sleeper % (32 - shard_count));
}

void futex(std::atomic<std::uint32_t>& word, int operation, std::uint32_t value,
           std::uint32_t bits = FUTEX_BITSET_MATCH_ANY,
           const timespec* timeout = nullptr) noexcept {
  ::syscall(SYS_futex, &word, operation, value, timeout, nullptr, bits);
}

} // namespace

void doorbell::ring(unsigned shard) noexcept {
  const shard_set bit = only_shard(shard);
  if ((rung_.fetch_or(bit) & bit) != 0)
    return;
  if ((listened_.load() & bit) != 0) {
    wakes_.fetch_add(1);
    futex(wakes_, FUTEX_WAKE_BITSET, 1, bit);
  } else if ((watched_.load() & bit) != 0) {
    nudge_anew(bit);
  }
}

void doorbell::sleep(std::uint32_t ticket, shard_set shards, unsigned sleeper) noexcept {
  if ((rung() & shards) == 0)
    futex(wakes_, FUTEX_WAIT_BITSET, ticket, shards | sleeper_bit(sleeper));
}

void doorbell::wake(unsigned sleeper) noexcept {
  wakes_.fetch_add(1);
  futex(wakes_, FUTEX_WAKE_BITSET, INT_MAX, sleeper_bit(sleeper));
}

void doorbell::nudge_anew(std::uint32_t bits) noexcept {
  if (nudged_.fetch_or(bits) == parked)
    futex(nudged_, FUTEX_WAKE, 1);
}

void doorbell::watch(unsigned shard, bool watched) noexcept {
  if (watched)
    watched_.fetch_or(only_shard(shard));
  else
    watched_.fetch_and(~only_shard(shard));
}

void doorbell::summon(std::uint32_t question) noexcept {
  summons_.store(question);
  nudge_anew(summoned);
}

void doorbell::park() noexcept {
  if (nudged_.fetch_or(parked) == 0 && !is_dismissed())
    futex(nudged_, FUTEX_WAIT, parked);
}

void doorbell::rest(std::chrono::nanoseconds time) noexcept {
  const timespec timeout{time.count() / std::nano::den, time.count() % std::nano::den};
  futex(dismissed_, FUTEX_WAIT, 0, FUTEX_BITSET_MATCH_ANY, &timeout);
}

void doorbell::dismiss() noexcept {
  dismissed_.store(1);
  futex(dismissed_, FUTEX_WAKE, 1);
  nudge_anew(dismissal);
}

} // namespace missive
