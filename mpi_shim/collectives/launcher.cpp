#include "mpi_shim/collectives/launcher.hpp"

#include "mpi_shim/requests/request_table.hpp"
#include "runtime/collectives/pool.hpp"

namespace missive::mpi {
namespace {

class collective_operation final : public operation, public collectives::pooled {
public:
  collective_operation(collectives::form how, collectives::operation_ptr work,
                       std::unique_ptr<user_context> context) noexcept
      : context_(std::move(context)), work_(std::move(work)) {
    collective = true;
    persistent = how == collectives::form::persistent;
    active = !persistent;
  }

  [[nodiscard]] const request& promise() const noexcept override { return work_->promise(); }
  void start() override { work_->start(); }

private:
  std::unique_ptr<user_context> context_;
  collectives::operation_ptr work_;
};

} // namespace

MPI_Request make_collective_request(const comm_object& comm, collectives::form how,
                                    collectives::operation_ptr work,
                                    std::unique_ptr<user_context>* context) {
  return make_request(handle_of(comm), std::make_unique<collective_operation>(
                                           how, std::move(work),
                                           context != nullptr ? std::move(*context) : nullptr));
}

void reject_aliased_buffers() {
  reject(MPI_ERR_BUFFER, "sendbuf and recvbuf are the same memory; use MPI_IN_PLACE for that");
}

} // namespace missive::mpi
