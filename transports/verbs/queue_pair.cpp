#include "transports/verbs/queue_pair.hpp"

#include <chrono>
#include <utility>

namespace missive::verbs {
namespace {

// In the encodings of the InfiniBand specification.
constexpr std::uint8_t about_one_second = 18;
constexpr std::uint8_t most_retries = 7;
constexpr std::uint8_t retry_for_ever = 7;
constexpr std::uint8_t under_a_millisecond = 12;

std::uint8_t reads_at_once(int device_limit) noexcept {
  return static_cast<std::uint8_t>(std::min(device_limit, 4));
}

/// Numbers of queue pairs are reused, so this keeps an earlier connection's packets out.
std::uint32_t fresh_sequence() noexcept {
  return std::chrono::steady_clock::now().time_since_epoch().count() & 0xffffff;
}

ibv_ah_attr path_to(const calling_card& peer, const port& from) noexcept {
  ibv_ah_attr path{};
  path.dlid = peer.lid;
  path.port_num = from.number;
  if (from.kind != fabric::infiniband || (from.attributes.flags & IBV_QPF_GRH_REQUIRED) != 0) {
    path.is_global = 1;
    path.grh.dgid = peer.gid;
    path.grh.sgid_index = from.gid_index;
    path.grh.hop_limit = 64;
  }
  return path;
}

ibv_sge span_of(const void* data, std::size_t bytes, std::uint32_t key) noexcept {
  return {reinterpret_cast<std::uint64_t>(data), static_cast<std::uint32_t>(bytes), key};
}

} // namespace

queue_pair::queue_pair(device& nic, shard_queues& queues)
    : nic_(nic), queues_(queues), pair_(queues.make_queue_pair(inline_bytes_)),
      first_sequence_(fresh_sequence()),
      packet_share_(std::max<std::size_t>(nic.plan().send_packets / 4, 1)) {
  ibv_qp_attr state{};
  state.qp_state = IBV_QPS_INIT;
  state.port_num = nic.link().number;
  // No memory is ever open to a peer's writes, but `confirm` writes nothing.
  state.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
  check(ibv().modify_qp(pair_.get(), &state,
                        IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
        "set up a queue pair");
}

calling_card queue_pair::card() const noexcept {
  const port& link = nic_.link();
  return {link.gid,
          number(),
          first_sequence_,
          static_cast<std::uint32_t>(nic_.plan().packet_bytes),
          link.attributes.lid,
          static_cast<std::uint8_t>(link.attributes.active_mtu),
          reads_at_once(link.limits.max_qp_rd_atom)};
}

void queue_pair::connect(const calling_card& peer) {
  const calling_card own_card = card();
  packet_bytes_ = std::min(own_card.packet_bytes, peer.packet_bytes);

  ibv_qp_attr state{};
  state.qp_state = IBV_QPS_RTR;
  state.ah_attr = path_to(peer, nic_.link());
  state.path_mtu = static_cast<ibv_mtu>(std::min(own_card.mtu, peer.mtu));
  state.dest_qp_num = peer.number;
  state.rq_psn = peer.first_sequence;
  state.max_dest_rd_atomic = own_card.concurrent_reads;
  state.min_rnr_timer = under_a_millisecond;
  check(ibv().modify_qp(pair_.get(), &state,
                        IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                            IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER),
        "find a path to its device");

  state.qp_state = IBV_QPS_RTS;
  state.sq_psn = first_sequence_;
  state.timeout = about_one_second;
  state.retry_cnt = most_retries;
  // A peer whose receive queue is empty only makes us wait.
  state.rnr_retry = retry_for_ever;
  state.max_rd_atomic =
      std::min(reads_at_once(nic_.link().limits.max_qp_init_rd_atom), peer.concurrent_reads);
  check(ibv().modify_qp(pair_.get(), &state,
                        IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                            IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC),
        "start a queue pair");
}

void queue_pair::post(ibv_send_wr& request, ibv_sge data, bool signalled, receipt held) {
  request.sg_list = &data;
  request.num_sge = data.length != 0 ? 1 : 0;
  ++under_way_;
  if (++unsignalled_ >= queues_.depth() / 4 || signalled) {
    held.requests = std::exchange(unsignalled_, 0);
    request.wr_id = std::bit_cast<std::uint64_t>(held);
    request.send_flags |= IBV_SEND_SIGNALED;
    --queues_.free_signals;
  }
  ibv_send_wr* refused = nullptr;
  if (const int result = ibv_post_send(pair_.get(), &request, &refused)) [[unlikely]]
    check(result, "send");
}

void queue_pair::send_packet(std::size_t bytes) {
  const std::uint16_t index = queues_.free_packets.back();
  queues_.free_packets.pop_back();
  ++packets_held_;
  ibv_send_wr request{};
  request.opcode = IBV_WR_SEND;
  post(request, span_of(queues_.packet(index), bytes, queues_.local_key()), true,
       {0, index, true, false});
}

void queue_pair::send_inline(const std::byte* data, std::size_t bytes, bool signalled) {
  ibv_send_wr request{};
  request.opcode = IBV_WR_SEND;
  request.send_flags = IBV_SEND_INLINE;
  post(request, span_of(data, bytes, 0), signalled);
}

void queue_pair::read(const ibv_mr& to, std::uint64_t address, std::uint32_t key) {
  ibv_send_wr request{};
  request.opcode = IBV_WR_RDMA_READ;
  request.wr.rdma = {address, key};
  post(request, span_of(to.addr, to.length, to.lkey), true, {0, 0, false, true});
}

bool queue_pair::confirm() {
  // An empty write needs neither a key nor one of the peer's packets.
  if (unsignalled_ > 0 && has_room()) {
    ibv_send_wr request{};
    request.opcode = IBV_WR_RDMA_WRITE;
    post(request, {}, true);
  }
  return under_way_ == 0;
}

bool queue_pair::retire(const ibv_wc& completion) noexcept {
  const auto held = std::bit_cast<receipt>(completion.wr_id);
  if (held.requests == 0)
    return false;
  under_way_ -= held.requests;
  ++queues_.free_signals;
  if (held.holds_packet) {
    queues_.free_packets.push_back(held.packet);
    --packets_held_;
  }
  return held.is_read;
}

} // namespace missive::verbs
