#include "transports/verbs/shard_queues.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>

namespace missive::verbs {
namespace {

std::byte* map_pool(std::size_t bytes) {
  void* const pool =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pool == MAP_FAILED)
    fail_with_errno("allocate packets");
  // A child has no use for them, and must never come to own the pages that the device writes to.
  ::madvise(pool, bytes, MADV_DONTFORK);
  return static_cast<std::byte*>(pool);
}

std::size_t at_most(std::size_t wanted, int device_limit) noexcept {
  return std::min(wanted, static_cast<std::size_t>(device_limit));
}

} // namespace

void shard_queues::unmapper::operator()(std::byte* pool) const noexcept {
  ::munmap(pool, bytes);
}

shard_queues::shard_queues(device& nic)
    : free_signals(at_most(std::max<std::size_t>(3 * nic.plan().send_packets, 16),
                           nic.link().limits.max_cqe / 2)),
      nic_(nic), depth_(at_most(std::clamp<std::size_t>(nic.plan().receive_packets, 8, 64),
                                nic.link().limits.max_qp_wr)),
      receive_packets_(at_most(nic.plan().receive_packets,
                               std::min(nic.link().limits.max_srq_wr, nic.link().limits.max_cqe))),
      pool_(map_pool(nic.plan().pool_bytes), {nic.plan().pool_bytes}),
      region_(own(
          ibv().reg_mr(nic.domain(), pool_.get(), nic.plan().pool_bytes, IBV_ACCESS_LOCAL_WRITE),
          ibv().dereg_mr, "pin packets")),
      events_(own(ibv().create_comp_channel(nic.context()), ibv().destroy_comp_channel,
                  "make a completion channel")),
      // A queue pair that fails completes all its requests, signalled or not.
      sent_(make_completion_queue(free_signals + depth_)),
      received_(make_completion_queue(receive_packets_)), receives_(make_receive_queue()) {
  if (::fcntl(events_->fd, F_SETFL, O_NONBLOCK) != 0)
    fail_with_errno("set up a completion channel");
  ibv_wc unused{};
  for (; unused.wr_id < receive_packets_; ++unused.wr_id)
    repost({&unused, 1});
  for (std::size_t index = 0; index < nic.plan().send_packets; ++index)
    free_packets.push_back(static_cast<std::uint16_t>(receive_packets_ + index));
}

handle<ibv_cq> shard_queues::make_completion_queue(std::size_t entries) const {
  // Each vector is an interrupt, so the ranks of a host spread over them.
  const auto vector =
      static_cast<int>(nic_.home().self() % std::max(nic_.context()->num_comp_vectors, 1));
  return own(
      ibv().create_cq(nic_.context(), static_cast<int>(entries), nullptr, events_.get(), vector),
      ibv().destroy_cq, "make a completion queue");
}

handle<ibv_srq> shard_queues::make_receive_queue() const {
  ibv_srq_init_attr wanted{};
  wanted.attr.max_wr = static_cast<std::uint32_t>(receive_packets_);
  wanted.attr.max_sge = 1;
  return own(ibv().create_srq(nic_.domain(), &wanted), ibv().destroy_srq, "make a receive queue");
}

handle<ibv_qp> shard_queues::make_queue_pair(std::uint32_t& inline_bytes) const {
  // No device tells its limit for inline data, except by refusing.
  for (std::uint32_t asked = inline_bytes;; asked /= 2) {
    ibv_qp_init_attr wanted{};
    wanted.send_cq = sent_.get();
    wanted.recv_cq = received_.get();
    wanted.srq = receives_.get();
    wanted.cap.max_send_wr = depth_;
    wanted.cap.max_send_sge = 1;
    wanted.cap.max_inline_data = asked;
    wanted.qp_type = IBV_QPT_RC;
    ibv_qp* const made = ibv().create_qp(nic_.domain(), &wanted);
    if (made != nullptr || asked == 0) {
      inline_bytes = std::min(inline_bytes, wanted.cap.max_inline_data);
      return own(made, ibv().destroy_qp, "make a queue pair");
    }
  }
}

std::span<ibv_wc> shard_queues::poll(ibv_cq& queue, std::span<ibv_wc> completions) const noexcept {
  const int count = ibv_poll_cq(&queue, static_cast<int>(completions.size()), completions.data());
  if (count < 0) [[unlikely]]
    die(format("rank {}: a completion queue of {} has failed", nic_.home().self(),
               nic_.link().device_name));
  return completions.first(count);
}

std::span<ibv_wc> shard_queues::poll_receives(std::span<ibv_wc> completions) const noexcept {
  return poll(*received_, completions);
}

std::span<ibv_wc> shard_queues::poll_sends(std::span<ibv_wc> completions) const noexcept {
  return poll(*sent_, completions);
}

void shard_queues::repost(std::span<const ibv_wc> completions) const {
  std::array<ibv_sge, batch> places;
  std::array<ibv_recv_wr, batch> requests;
  ibv_recv_wr* first = nullptr;
  for (std::size_t at = 0; at < completions.size(); ++at) {
    const std::uint64_t index = completions[at].wr_id;
    places[at] = {reinterpret_cast<std::uint64_t>(packet(index)),
                  static_cast<std::uint32_t>(nic_.plan().packet_bytes), local_key()};
    first = &(requests[at] = {index, first, &places[at], 1});
  }
  ibv_recv_wr* refused = nullptr;
  check(ibv_post_srq_recv(receives_.get(), first, &refused), "post receives");
}

void shard_queues::request_events() const {
  for (ibv_cq* const queue : {sent_.get(), received_.get()})
    check(ibv_req_notify_cq(queue, 0), "ask for completion events");
}

bool shard_queues::take_events() const noexcept {
  bool any = false;
  void* unused = nullptr;
  for (ibv_cq* queue = nullptr; ibv().get_cq_event(events_.get(), &queue, &unused) == 0; any = true)
    ibv().ack_cq_events(queue, 1);
  return any;
}

} // namespace missive::verbs
