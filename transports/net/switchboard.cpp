#include "transports/net/switchboard.hpp"

#include "base/error.hpp"
#include "base/helper_thread.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>

namespace missive::net {
namespace {

using namespace std::chrono_literals;
using clock = connector::clock;

// Tags in the epoll set. Those below are the connector's.
constexpr std::uint64_t wakeup_tag = std::uint64_t{1} << 32;
constexpr std::uint64_t first_desk_tag = wakeup_tag + 1;

constexpr auto connector_interval = 50ms;
/// Counting checks instead of time keeps a rank that was itself stopped from blaming its peers.
constexpr unsigned checks_in_patience = 10;
/// If a rank dies, its launcher knows better why, and gets this long to say so first.
constexpr unsigned checks_after_closing = 2;

/// A job that outlives its ranks waits much longer for that.
unsigned checks_before_blame(const directory& job) noexcept {
  return job.outlives_ranks() ? checks_in_patience : checks_after_closing;
}

} // namespace

switchboard::switchboard(credentials own, directory& job, doorbell& bell,
                         std::string_view interfaces, std::chrono::seconds patience)
    : own_(std::move(own)), job_(job), bell_(bell), patience_(patience),
      wakeup_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!wakeup_)
    fail_with_errno("create an eventfd");
  set_interest(epoll_.get(), wakeup_.get(), EPOLLIN, wakeup_tag);
  for (unsigned number = 0; number < most_networks * shard_count; ++number)
    desks_.emplace_back(*this, number);
  std::vector<listener> doors = listen_on(interfaces);
  for (const listener& door : doors)
    sites_.push_back(door.place);
  connector_.emplace(own_, job, std::move(doors), patience, epoll_.get(),
                     static_cast<connector::client&>(*this));
}

switchboard::~switchboard() {
  if (!thread_.joinable())
    return;
  is_stopping_.store(true);
  wake();
  thread_.join();
}

void switchboard::start() {
  if (!thread_.joinable())
    thread_ = start_helper_thread("missive-net", [this] { run(); });
}

void switchboard::add_doors(std::vector<listener> doors) {
  const std::scoped_lock lock(mutex_);
  std::ranges::move(doors, std::back_inserter(new_doors_));
  wake();
}

void switchboard::wake() noexcept {
  ::eventfd_write(wakeup_.get(), 1);
}

void switchboard::run() noexcept try {
  const auto check_interval = std::chrono::milliseconds(patience_) / checks_in_patience;
  auto next_check = clock::now() + check_interval;
  auto next_turn = clock::now();
  while (!is_stopping_.load()) {
    const auto due = connector_->is_busy() ? std::min(next_turn, next_check) : next_check;
    const auto delay = std::chrono::ceil<std::chrono::milliseconds>(due - clock::now());
    // One at a time, since handling an event may close a socket and reuse its number.
    epoll_event event{};
    if (::epoll_wait(epoll_.get(), &event, 1, std::max(static_cast<int>(delay.count()), 0)) == 1)
      on_event(event.data.u64);
    const auto now = clock::now();
    if (now >= next_turn) {
      connector_->on_time();
      next_turn = clock::now() + connector_interval;
    }
    if (now >= next_check) {
      for (open_line& line : lines_)
        check(line);
      std::erase_if(lines_, [this](const open_line& line) {
        return !line.socket && line.closed_checks >= checks_before_blame(job_);
      });
      next_check = clock::now() + check_interval;
    }
  }
} catch (const std::exception& failure) {
  on_failure(format("{}: {}", job_.describe(own_.self), failure.what()));
}

void switchboard::on_event(std::uint64_t tag) {
  if (tag < wakeup_tag)
    return connector_->on_ready(static_cast<int>(tag));
  if (tag >= first_desk_tag)
    return desks_[tag - first_desk_tag].announce();
  take_requests();
}

void switchboard::take_requests() {
  eventfd_t count = 0;
  ::eventfd_read(wakeup_.get(), &count);
  std::unique_lock lock(mutex_);
  const std::vector<line_name> wanted = std::exchange(wanted_, {});
  const std::vector<int> given_up = std::exchange(given_up_, {});
  std::vector<listener> doors = std::exchange(new_doors_, {});
  lock.unlock();
  for (listener& door : doors)
    connector_->add_door(std::move(door));
  for (const int socket : given_up)
    std::ranges::find(lines_, socket, [](const open_line& line) {
      return line.socket.get();
    })->socket.reset();
  for (const line_name& line : wanted)
    connector_->dial(line);
}

void switchboard::check(open_line& line) {
  const pulse now = line.socket ? take_pulse(line.socket.get()) : pulse{};
  if (!now.is_open) {
    // Another job's process says in its last frame whether it has finalized.
    if (line.socket && job_.find_foreign(line.peer))
      return;
    if (++line.closed_checks == checks_before_blame(job_) && stage_.load() == job_stage::running &&
        job_.depends_on(line.peer))
      job_.end_job(
          describe_loss(line.peer, "the connection was closed before that rank had finalized"));
  } else if (std::exchange(line.packets, now.packets) != now.packets || !now.expects_packets) {
    line.silent_checks = 0;
  } else if (++line.silent_checks == checks_in_patience) {
    if (!job_.depends_on(line.peer)) {
      ::shutdown(line.socket.get(), SHUT_RDWR);
      return;
    }
    on_failure(describe_loss(
        line.peer, format("its host has not answered for {} s (MISSIVE_NETWORK_TIMEOUT). The host "
                          "or the network between them is down",
                          patience_.count())));
  }
}

void switchboard::on_connection(line_name line, unique_fd socket) {
  const connection made{line.peer, socket.get()};
  lines_.push_back({line.peer, std::move(socket)});
  desks_[line.network * shard_count + line.shard].hand_over(made);
}

void switchboard::on_failure(std::string_view reason) noexcept {
  if (stage_.load() != job_stage::left)
    job_.end_job(reason);
}

void switchboard::report_loss(peer_id peer, std::string_view reason) noexcept {
  // If the job outlives its ranks, `check` sees the connection closed, and gives the launcher time.
  if (stage_.load() == job_stage::running && job_.depends_on(peer) && !job_.outlives_ranks())
    job_.end_job(describe_loss(peer, reason));
}

std::string switchboard::describe_loss(peer_id peer, std::string_view reason) const {
  return format("{} lost {}: {}", job_.describe(own_.self), job_.describe(peer), reason);
}

void switchboard::desk::dial(peer_id peer) {
  const std::scoped_lock lock(board_.mutex_);
  board_.wanted_.push_back({peer, static_cast<std::uint8_t>(number_ / shard_count),
                            static_cast<std::uint8_t>(number_ % shard_count)});
  board_.wake();
}

void switchboard::desk::give_up(int socket) {
  const std::scoped_lock lock(board_.mutex_);
  board_.given_up_.push_back(socket);
  board_.wake();
}

void switchboard::desk::watch(int descriptor) {
  set_interest(board_.epoll_.get(), descriptor, EPOLLIN | EPOLLONESHOT, first_desk_tag + number_);
}

std::vector<connection> switchboard::desk::take_connections() {
  const std::scoped_lock lock(board_.mutex_);
  return std::exchange(connections_, {});
}

void switchboard::desk::hand_over(connection made) {
  {
    const std::scoped_lock lock(board_.mutex_);
    connections_.push_back(made);
  }
  announce();
}

void switchboard::desk::announce() noexcept {
  const unsigned shard = number_ % shard_count;
  news_.store(true);
  board_.bell_.ring(shard);
  // A thread that still listens after the ring will poll.
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if ((board_.bell_.listened() & only_shard(shard)) == 0)
    board_.bell_.nudge(shard);
}

} // namespace missive::net
