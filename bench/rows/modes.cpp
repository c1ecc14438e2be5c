// Rows of the other ways to send, to receive and to wait, between two ranks.

#include "bench/rows/buffer.hpp"
#include "bench/rows/catalog.hpp"

#include <algorithm>
#include <array>
#include <vector>

namespace missive::bench {
namespace {

enum class manner : std::uint8_t { synchronous, buffered, ready, wildcard, probed, matched };

class mannered_pingpong : public transfer_row {
public:
  mannered_pingpong(const parameters& given, manner chosen) : transfer_row(given), manner_(chosen) {
    if (manner_ != manner::buffered)
      return;
    // A library may not yet know that the last message has arrived.
    attached_.resize(4 * (size() + MPI_BSEND_OVERHEAD));
    MPI_Buffer_attach(attached_.data(), static_cast<int>(attached_.size()));
  }
  ~mannered_pingpong() override {
    void* address = nullptr;
    int bytes = 0;
    if (manner_ == manner::buffered)
      MPI_Buffer_detach(static_cast<void*>(&address), &bytes);
  }

  double run(long iterations) override {
    if (manner_ == manner::ready)
      return time_ready(iterations);
    const auto send = manner_ == manner::synchronous ? MPI_Ssend
                      : manner_ == manner::buffered  ? MPI_Bsend
                                                     : MPI_Send;
    return time_pingpong(
        iterations, [&] { send(out().data(), count(), MPI_BYTE, peer(), 0, MPI_COMM_WORLD); },
        [&] { receive(); });
  }

private:
  void receive() const {
    MPI_Status status;
    int source = peer();
    int tag = 0;
    int length = count();
    if (manner_ == manner::wildcard) {
      source = MPI_ANY_SOURCE;
      tag = MPI_ANY_TAG;
    } else if (manner_ == manner::probed) {
      MPI_Probe(source, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &length);
    } else if (manner_ == manner::matched) {
      MPI_Message message = MPI_MESSAGE_NULL;
      MPI_Mprobe(source, MPI_ANY_TAG, MPI_COMM_WORLD, &message, &status);
      MPI_Get_count(&status, MPI_BYTE, &length);
      MPI_Mrecv(in().data(), length, MPI_BYTE, &message, &status);
      return;
    }
    MPI_Recv(in().data(), length, MPI_BYTE, source, tag, MPI_COMM_WORLD, &status);
  }

  /// A rank posts its next receive before it sends what that will answer.
  double time_ready(long iterations) {
    MPI_Request request = MPI_REQUEST_NULL;
    const auto post = [&] {
      MPI_Irecv(in().data(), count(), MPI_BYTE, peer(), 0, MPI_COMM_WORLD, &request);
    };
    long posts = iterations - rank();
    if (rank() == 1)
      post();
    MPI_Barrier(MPI_COMM_WORLD);
    const auto send = [&] {
      if (posts-- > 0)
        post();
      MPI_Rsend(out().data(), count(), MPI_BYTE, peer(), 0, MPI_COMM_WORLD);
    };
    return time_pingpong(iterations, send, [&] { MPI_Wait(&request, MPI_STATUS_IGNORE); });
  }

  manner manner_;
  std::vector<std::byte> attached_;
};

/// With no partitions, an ordinary persistent send and receive.
class persistent_pingpong : public transfer_row {
public:
  persistent_pingpong(const parameters& given, int partitions)
      : transfer_row(given, 1, static_cast<std::size_t>(std::max(partitions, 1))),
        partitions_(partitions) {
    if (partitions_ == 0) {
      MPI_Send_init(out().data(), count(), MPI_BYTE, peer(), 0, MPI_COMM_WORLD, &send_);
      MPI_Recv_init(in().data(), count(), MPI_BYTE, peer(), 0, MPI_COMM_WORLD, &receive_);
      return;
    }
    const int each = count() / partitions_;
    MPI_Psend_init(out().data(), partitions_, each, MPI_BYTE, peer(), 0, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &send_);
    MPI_Precv_init(in().data(), partitions_, each, MPI_BYTE, peer(), 0, MPI_COMM_WORLD,
                   MPI_INFO_NULL, &receive_);
  }
  ~persistent_pingpong() override {
    MPI_Request_free(&send_);
    MPI_Request_free(&receive_);
  }

  double run(long iterations) override {
    const auto send = [&] {
      MPI_Start(&send_);
      for (int partition = 0; partition < partitions_; ++partition)
        MPI_Pready(partition, send_);
      MPI_Wait(&send_, MPI_STATUS_IGNORE);
    };
    const auto receive = [&] {
      MPI_Start(&receive_);
      MPI_Wait(&receive_, MPI_STATUS_IGNORE);
    };
    return time_pingpong(iterations, send, receive);
  }

private:
  int partitions_;
  MPI_Request send_ = MPI_REQUEST_NULL;
  MPI_Request receive_ = MPI_REQUEST_NULL;
};

enum class harvest : bool { wait_any, test_some };

/// Rank 1 posts many receives, and completes them as rank 0's messages come, in a scattered order.
class many_requests : public one_way_row {
public:
  many_requests(const parameters& given, harvest way)
      : one_way_row({.size = sizeof(double)}, given.size), way_(way),
        total_(static_cast<int>(given.size)), requests_(given.size), indices_(given.size) {}

  double run(long iterations) override {
    return time_each(iterations, [&] { rank() == 0 ? send_all() : receive_all(); }) / total_;
  }

private:
  /// A prime, so that its multiples reach every tag.
  static constexpr long stride = 1'000'003;

  void send_all() const {
    MPI_Barrier(MPI_COMM_WORLD);
    for (long turn = 0; turn < total_; ++turn) {
      const long tag = turn * stride % total_;
      MPI_Send(out().data() + (tag * count()), count(), MPI_BYTE, 1, static_cast<int>(tag),
               MPI_COMM_WORLD);
    }
  }

  void receive_all() {
    for (int tag = 0; MPI_Request & request : requests_) {
      MPI_Irecv(in().data() + (static_cast<long>(tag) * count()), count(), MPI_BYTE, 0, tag,
                MPI_COMM_WORLD, &request);
      ++tag;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int left = total_, done = 1; left > 0; left -= done)
      if (way_ == harvest::wait_any)
        MPI_Waitany(total_, requests_.data(), indices_.data(), MPI_STATUS_IGNORE);
      else
        MPI_Testsome(total_, requests_.data(), &done, indices_.data(), MPI_STATUSES_IGNORE);
  }

  harvest way_;
  int total_;
  std::vector<MPI_Request> requests_;
  std::vector<int> indices_;
};

} // namespace

std::span<const row_kind> mode_rows() {
  using enum manner;
  static constexpr auto table = std::to_array<row_kind>({
      {"ssend", make_row<mannered_pingpong, synchronous>, 8, 2, "ping-pong with Ssend"},
      {"bsend", make_row<mannered_pingpong, buffered>, 8, 2, "with Bsend"},
      {"rsend", make_row<mannered_pingpong, ready>, 8, 2, "with Irecv and Rsend"},
      {"wildcard", make_row<mannered_pingpong, wildcard>, 8, 2, "from any source, with any tag"},
      {"probe", make_row<mannered_pingpong, probed>, 8, 2, "with Probe and Recv"},
      {"mprobe", make_row<mannered_pingpong, matched>, 8, 2, "with Mprobe and Mrecv"},
      {"persistent", make_row<persistent_pingpong, 0>, 8, 2, "with persistent requests"},
      {"partitioned", make_row<persistent_pingpong, 8>, 8, 2, "in 8 partitions"},
      {"waitany", make_row<many_requests, harvest::wait_any>, 3000, 2,
       "a message among SIZE receives that Waitany completes"},
      {"testsome", make_row<many_requests, harvest::test_some>, 3000, 2, "the same with Testsome"},
  });
  return table;
}

} // namespace missive::bench
