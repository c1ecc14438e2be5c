// The orders that a handler can serve at once. server_backlog.cpp has the others.

#include "runtime/windows/server.hpp"

#include "runtime/protocols/thresholds.hpp"
#include "runtime/windows/port.hpp"

namespace missive::windows {
namespace {

/// For a counter that only the owner of the shard changes.
template <class Number>
void count_up(std::atomic<Number>& counter) noexcept {
  counter.store(counter.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

} // namespace

void server::on_order(conversation& from, frame_header header, const std::byte* payload,
                      std::size_t size) {
  if (!from.backlog.empty() || !try_serve(from, header, payload, size)) [[unlikely]]
    defer(from, header, payload, size);
}

void server::defer(conversation& from, frame_header header, const std::byte* payload,
                   std::size_t size) {
  from.backlog.push_back({header, {payload, payload + size}});
  if (from.backlog.size() == 1) {
    start_job(from);
    count_up(jobs_);
  }
}

bool server::try_serve(conversation& from, frame_header header, const std::byte* payload,
                       std::size_t size) {
  const auto heading = std::bit_cast<label>(header.first);
  if (heading.what <= verb::described) [[likely]]
    return try_access(from, order(heading, header.second, payload, size));
  synchronize(from, heading);
  return true;
}

server::located server::locate(const order& given, const std::byte* layout) {
  const part& own = talks_.memory[talks_.team.rank()];
  located found{{displace(own.base, static_cast<std::int64_t>(given.offset)), given.target_bytes()},
                nullptr,
                talks_.memory.is_on_device() ? whereabouts::device : whereabouts::host};
  datatype::footprint touched{0, found.data.bytes};
  if (given.sizes.layout_bytes != 0) {
    found.layout = port::of(talks_.home).layouts().decode({layout, given.sizes.layout_bytes});
    found.data.layout = found.layout.get();
    touched = footprint_of(found.data);
  }
  const std::uint64_t first = given.offset + static_cast<std::uint64_t>(touched.first);
  if (is_dynamic_)
    found.where = attached_.find(found.data);
  else if (first > own.bytes || touched.bytes > own.bytes - first)
    fail_malformed_frame();
  return found;
}

bool server::try_access(conversation& from, const order& given) {
  if (given.sizes.is_apart != 0)
    return false;
  const located target = locate(given, given.layout);
  if (target.where != whereabouts::host) [[unlikely]] {
    if (target.where == whereabouts::outside)
      refuse(from, given, errc::outside_window);
    return target.where == whereabouts::outside;
  }
  const buffer operand = make_buffer(given.operand, given.sizes.operand_bytes);
  const std::size_t result_bytes = given.sizes.result_bytes;
  if (operand.bytes == 0) {
    answer(from, target.data);
  } else if (result_bytes == 0) {
    if (given.how.op == reduce_op::replace && operand.bytes > largest_word)
      read_data(target.data, 0, operand.base, operand.bytes);
    else
      combine(given.kind, given.how, target.data, operand, {});
    if (given.wants_answer)
      answer(from);
  } else if (result_bytes <= from.out.wire().max_payload) {
    // The answer says that the access is over, so it mustn't leave before the target is written.
    from.out.send_to_window(answer_header(from), result_bytes, [&](std::byte* room) {
      combine(given.kind, given.how, target.data, operand, {room, result_bytes});
    });
  } else {
    std::vector<std::byte> old(result_bytes);
    combine(given.kind, given.how, target.data, operand, {old.data(), result_bytes});
    answer(from, {old.data(), result_bytes});
  }
  return true;
}

frame_header server::answer_header(conversation& to, bool is_refusal) {
  const fault failure = std::exchange(to.unreported, {});
  return to_header(
      answer_label{to.number, verb::answer, failure.code, is_refusal, is_library_thread},
      failure.offset);
}

void server::answer(conversation& to, const buffer& result) {
  const std::size_t piece = std::min(thresholds::piece(result.bytes, result.layout != nullptr),
                                     to.out.wire().max_payload);
  std::size_t start = 0;
  do {
    const std::size_t size = std::min(piece, result.bytes - start);
    to.out.send_to_window(answer_header(to), size,
                          [&](std::byte* room) { write_data(result, start, room, size); });
    start += size;
  } while (start < result.bytes);
}

void server::refuse(conversation& to, const order& given, errc reason) {
  const fault earlier = std::exchange(to.unreported, {reason, given.offset});
  if (given.wants_answer)
    to.send(answer_header(to, true));
  if (earlier.code != errc::ok)
    to.unreported = earlier;
}

void server::synchronize(conversation& from, label heading) {
  switch (heading.what) {
  case verb::lock_shared:
  case verb::lock_exclusive:
    wishes_.push_back({&from, heading.what == verb::lock_shared ? hold::shared : hold::exclusive});
    return grant_locks();
  case verb::unlock:
    if (from.held == hold::none)
      fail_malformed_frame();
    if (std::exchange(from.held, hold::none) == hold::shared)
      --readers_;
    else
      has_writer_ = false;
    grant_locks();
    break;
  case verb::post:
    count_up(from.posts);
    break;
  case verb::complete:
    count_up(completions_);
    break;
  case verb::flush:
    break;
  default:
    fail_malformed_frame();
  }
  if (heading.wants_answer != 0)
    answer(from);
}

void server::on_death(conversation& origin) {
  std::erase_if(wishes_, [&](const lock_wish& wish) { return wish.from == &origin; });
  const hold held = std::exchange(origin.held, hold::none);
  readers_ -= held == hold::shared ? 1 : 0;
  is_orphaned_ |= held == hold::exclusive;
  grant_locks();
}

/// In the order of asking, so that nobody starves.
void server::grant_locks() {
  for (; is_orphaned_ && !wishes_.empty(); wishes_.pop_front()) {
    conversation& from = *wishes_.front().from;
    from.send(
        to_header(answer_label{from.number, verb::answer, errc::rank_failed, true, false}, 0));
  }
  for (; !wishes_.empty() && !has_writer_; wishes_.pop_front()) {
    const auto [from, wanted] = wishes_.front();
    if (wanted == hold::shared)
      ++readers_;
    else if (readers_ == 0)
      has_writer_ = true;
    else
      return;
    from->held = wanted;
    answer(*from);
  }
}

} // namespace missive::windows
