#include "runtime/recording/hooks.hpp"

#include "runtime/communicators/communicator.hpp"
#include "runtime/protocols/diversion.hpp"
#include "runtime/recording/ledger.hpp"
#include "runtime/startup/environment.hpp"

#include <bit>
#include <ctime>
#include <utility>

namespace missive::recording {

std::uint8_t wanted = parse_number<std::uint8_t>(environment_text(variable)).value_or(0);
constinit thread_local bool is_in_call [[gnu::tls_model("initial-exec")]] = false;

namespace {

bool is_tracing() noexcept {
  return (wanted & trace) != 0;
}

ledger& own() noexcept {
  return own_ledger != nullptr ? *own_ledger : take_ledger();
}

template <class Element>
Element& at(std::vector<Element>& list, std::size_t index) {
  if (index >= list.size()) [[unlikely]]
    list.resize(index + 1);
  return list[index];
}

std::uint32_t number_of(call_site& site) noexcept {
  if (site.number.load(std::memory_order_relaxed) == 0) [[unlikely]]
    site.number.store(number_for(activity_kind::call, site.name), std::memory_order_relaxed);
  return site.number.load(std::memory_order_relaxed);
}

std::uint32_t number_of_handler(ledger& book, std::string_view name) noexcept {
  constexpr std::size_t most_remembered = 1024;
  if (const auto known = book.known_handlers.find(name); known != book.known_handlers.end())
    return known->second;
  const std::uint32_t number = number_for(activity_kind::handler, name);
  if (book.known_handlers.size() < most_remembered)
    book.known_handlers.emplace(name, number);
  return number;
}

void trace_message(std::uint64_t when, activity_kind kind, std::uint32_t other, peer_id receiver,
                   const envelope& label, std::size_t bytes) noexcept {
  const std::uint64_t series = mix(mix(label.context, label.source_and_tag()), receiver);
  keep(own(), {kind, other, static_cast<std::uint32_t>(label.tag), when, series, bytes});
}

} // namespace

std::uint64_t now() noexcept {
  // A trace needs a clock that ranks share. A profile needs one that is quick to read.
  if (!is_tracing()) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    std::uint64_t ticks = 0;
    asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
  }
  timespec time{};
  ::clock_gettime(CLOCK_REALTIME, &time);
  return (static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) + time.tv_nsec;
}

stopwatch::stopwatch(call_site& site) noexcept
    : book_(own()), number_(number_of(site)), is_call_(true), waited_before_(book_.waiting),
      start_(now()) {
  is_in_call = true;
  book_.open_call = this;
}

stopwatch::stopwatch(std::string_view actor_name) noexcept
    : book_(own()), number_(number_of_handler(book_, actor_name)), is_call_(false),
      waited_before_(book_.waiting), start_(now()) {}

stopwatch::~stopwatch() {
  if (is_call_) {
    is_in_call = false;
    book_.open_call = nullptr;
  }
  stop();
}

void stopwatch::stop() noexcept {
  if (number_ == 0)
    return;
  // The clock may step back, or differ a little between cores.
  const std::uint64_t duration = std::max(now(), start_) - start_;
  at(book_.activities, number_) += {1, duration, book_.waiting - waited_before_};
  if (book_.first_seen - 1 >= start_) [[unlikely]]
    book_.first_seen = start_;
  if (is_tracing())
    keep(book_, {is_call_ ? activity_kind::call : activity_kind::handler, number_, 0, start_,
                 duration, 0});
  number_ = 0;
}

std::uint64_t note_waiting(std::uint64_t since) noexcept {
  const std::uint64_t until = std::max(now(), since);
  if (since != 0)
    own().waiting += until - since;
  return until;
}

std::uint64_t trace_time() noexcept {
  return is_tracing() ? now() : 0;
}

void note_send(std::uint64_t when, peer_id to, const envelope& label, std::size_t bytes) noexcept {
  if (carries_diversion(label.context))
    return;
  ledger& book = own();
  at(book.by_peer, to) += {1, bytes};
  book.by_size[std::bit_width(bytes)] += {1, bytes};
  if (is_tracing())
    trace_message(when, activity_kind::send, to, to, label, bytes);
}

void note_match(const envelope& label, std::size_t bytes) noexcept {
  if (is_tracing() && !carries_diversion(label.context))
    trace_message(now(), activity_kind::receive, static_cast<std::uint32_t>(label.source), own_rank,
                  label, bytes);
}

void note_gpu_work(std::uint64_t since, std::size_t bytes) noexcept {
  if (is_tracing())
    keep(own(), {activity_kind::gpu, 0, 0, since, std::max(now(), since) - since, bytes});
}

} // namespace missive::recording
