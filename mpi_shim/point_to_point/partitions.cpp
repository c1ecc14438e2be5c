#include "mpi_shim/point_to_point/partitions.hpp"

#include "mpi_shim/point_to_point/transfers.hpp"
#include "runtime/partitions/partitioned.hpp"

#include <optional>
#include <typeinfo>

namespace missive::mpi {
namespace {

template <class Transfer>
class partitioned final : public operation {
public:
  partitioned(const collectives::array& partition, std::int64_t partitions, int peer, int tag,
              const comm_object& comm)
      : partitions_(partitions), comm_(handle_of(comm)) {
    persistent = true;
    active = false;
    receives = std::is_same_v<Transfer, partitioned_receive>;
    finish_with_nobody(with_nobody_);
    if (peer != MPI_PROC_NULL)
      transfer.emplace(*comm.team, peer, tag, partition, partitions);
  }

  [[nodiscard]] bool is_done() const noexcept override { return !transfer || transfer->is_done(); }
  [[nodiscard]] const request& promise() const noexcept override {
    return transfer ? transfer->promise() : with_nobody_;
  }

  void start() override {
    if (transfer)
      transfer->start();
  }
  void cancel() override { refuse(MPI_ERR_REQUEST, "a partitioned request can't be cancelled"); }

  void check(int partition) const {
    if (partition < 0 || partition >= partitions_) [[unlikely]]
      refuse_partition(partition);
  }

  [[noreturn]] void refuse(int error_class, const std::string& why) const {
    throw failure(error_class, why, find_scope<comm_object>(comm_));
  }

  /// Empty if the peer is `MPI_PROC_NULL`.
  std::optional<Transfer> transfer;

private:
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_partition(int partition) const {
    refuse(MPI_ERR_ARG,
           format("there is no partition {}: the request has {}", partition, partitions_));
  }

  std::int64_t partitions_;
  MPI_Comm comm_;
  request with_nobody_;
};

using sender = partitioned<partitioned_send>;
using receiver = partitioned<partitioned_receive>;

[[noreturn, gnu::cold, gnu::noinline]] void reject_other(MPI_Request handle, const char* maker) {
  const request_object* const object = request_table::find(handle);
  if (object == nullptr && handle != abi::completed_request)
    reject_request(handle, no_index);
  throw failure(MPI_ERR_REQUEST, format("request is not from {}", maker),
                object != nullptr ? find_scope<comm_object>(object->comm) : nullptr);
}

template <class Operation>
Operation& to_partitioned(MPI_Request handle, const char* maker) {
  const request_object* const object = request_table::find(handle);
  operation* const extra = object != nullptr && object->is_extended() ? object->extra : nullptr;
  if (extra == nullptr || typeid(*extra) != typeid(Operation)) [[unlikely]]
    reject_other(handle, maker);
  return static_cast<Operation&>(*extra);
}

sender& to_sender(MPI_Request handle) {
  return to_partitioned<sender>(handle, "MPI_Psend_init");
}

void mark_ready(sender& send, std::size_t lowest, std::size_t highest) try {
  if (send.transfer)
    send.transfer->mark_ready(lowest, highest + 1);
} catch (const error& cause) {
  send.refuse(class_of(cause.code()), cause.what());
}

} // namespace

MPI_Request psend_init(const collectives::array& partition, std::int64_t partitions,
                       int destination, int tag, const comm_object& comm, hints /*unused*/) {
  return make_request(handle_of(comm),
                      std::make_unique<sender>(partition, partitions, destination, tag, comm));
}

MPI_Request precv_init(const collectives::array& partition, std::int64_t partitions, int source,
                       int tag, const comm_object& comm, hints /*unused*/) {
  return make_request(handle_of(comm),
                      std::make_unique<receiver>(partition, partitions, source, tag, comm));
}

[[gnu::flatten]] void pready(int partition, MPI_Request handle) {
  pready_list({&partition, 1}, handle);
}

void pready_range(int lowest, int highest, MPI_Request handle) {
  sender& send = to_sender(handle);
  send.check(lowest);
  send.check(highest);
  if (lowest > highest)
    send.refuse(MPI_ERR_ARG,
                format("partition_low is {}, above partition_high, {}", lowest, highest));
  mark_ready(send, lowest, highest);
}

void pready_list(std::span<const int> partitions, MPI_Request handle) {
  sender& send = to_sender(handle);
  for (const int partition : partitions)
    send.check(partition);
  for (const int partition : partitions)
    mark_ready(send, partition, partition);
}

bool parrived(MPI_Request handle, int partition) {
  if (handle == MPI_REQUEST_NULL)
    return true;
  auto& receive = to_partitioned<receiver>(handle, "MPI_Precv_init");
  receive.check(partition);
  return !receive.transfer || receive.transfer->has_arrived(partition);
}

} // namespace missive::mpi
