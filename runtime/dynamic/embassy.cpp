#include "runtime/dynamic/embassy.hpp"

#include "base/random.hpp"
#include "runtime/dynamic/foreign_endpoint.hpp"
#include "runtime/dynamic/home.hpp"
#include "runtime/job_transport.hpp"

namespace missive {
namespace {

using namespace std::chrono_literals;

constinit std::atomic<embassy*> the_embassy{nullptr};

net::credentials foreign_credentials(const net::bits128& secret) {
  const job_info& info = own_home.launcher->info();
  net::credentials own = credentials_of(info);
  own.job = info.id;
  own.secret = secret;
  // This job's own ranks have other ways.
  own.job_size = 0;
  return own;
}

} // namespace

embassy& embassy::open() {
  static embassy& only = *new embassy;
  return only;
}

embassy* embassy::find() noexcept {
  return the_embassy.load(std::memory_order_acquire);
}

embassy::embassy()
    : known_(*own_home.launcher), card_{own_machine(), draw_random<net::bits128>()},
      board_(foreign_credentials(card_.secret), known_, embassy::bell(), net::loopback_only,
             network_patience()) {
  known_.host_name(embassy::self()).copy(card_.host.data(), card_.host.size());
  std::copy_n(board_.sites().begin(), std::min(board_.sites().size(), card_.loopback.size()),
              card_.loopback.begin());
  net::network_home& home = *this;
  for (unsigned index = 0; index < shard_count; ++index) {
    shard& actor = own_home.actor->shard_at(index);
    actor.owner().run([&] { endpoints_[index] = &actor.widen<foreign_endpoint>(home, known_); });
  }
  board_.start();
  the_embassy.store(this, std::memory_order_release);
}

calling_card embassy::card(bool for_other_hosts) {
  const std::scoped_lock lock(card_mutex_);
  if (for_other_hosts && card_.elsewhere[0].port == 0) {
    std::vector<net::listener> doors = net::listen_on(tuning().interfaces);
    std::ranges::transform(doors, card_.elsewhere.begin(), &net::listener::place);
    board_.add_doors(std::move(doors));
  }
  return card_;
}

void embassy::take_leave() {
  rank_actor& actor = *own_home.actor;
  // Nothing rings when a channel gets room or closes, so this polls.
  for (auto pause = 10us;; pause = std::min(pause + pause / 4, 10'000us)) {
    bool is_free = true;
    for (unsigned index = 0; index < shard_count; ++index)
      actor.shard_at(index).owner().run([&] { is_free &= endpoints_[index]->take_leave(); });
    if (is_free)
      break;
    if (actor.progress(all_shards))
      pause = 10us;
    else
      std::this_thread::sleep_for(pause);
  }
  has_taken_leave_.store(true);
}

peer_id embassy::self() const noexcept {
  return own_home.actor->options().self;
}

unsigned embassy::job_size() const noexcept {
  return own_home.actor->options().job_size;
}

const settings& embassy::tuning() const noexcept {
  return own_home.actor->options().tuning;
}

doorbell& embassy::bell() noexcept {
  return own_home.actor->carrier().bell();
}

void embassy::say_once(std::string notice) {
  log_line(notice);
}

} // namespace missive
