#include "mpi_shim/requests/generalized.hpp"

#include "mpi_shim/requests/completion.hpp"
#include "runtime/rank_actor.hpp"

namespace missive::mpi {
namespace {

void check_callback(const char* name, int code) {
  if (code != MPI_SUCCESS)
    reject(code, "the {} callback of a generalized request returned {}", name, code);
}

class generalized_request final : public operation {
public:
  /// What must both happen, in any order and in any threads, before the request ends.
  enum event : std::uint8_t { completed = 1, freed = 2 };

  generalized_request(MPI_Grequest_query_function* on_query, MPI_Grequest_free_function* on_free,
                      MPI_Grequest_cancel_function* on_cancel, void* state) noexcept
      : on_query_(on_query), on_free_(on_free), on_cancel_(on_cancel), state_(state) {
    generalized = true;
    unused_.begin(0);
  }

  [[nodiscard]] bool is_done() const noexcept override { return (events_.load() & completed) != 0; }
  [[nodiscard]] const request& promise() const noexcept override { return unused_; }

  void report(status_ref status, MPI_Comm /*comm*/) const override {
    MPI_Status filled{};
    status_ref(&filled).set_empty();
    const int code = on_query_ != nullptr ? on_query_(state_, &filled) : MPI_SUCCESS;
    status.set(filled.MPI_SOURCE, filled.MPI_TAG, abi::status_bytes(filled),
               abi::status_cancelled(filled));
    check_callback("query", code);
  }

  void cancel() override {
    if (on_cancel_ != nullptr)
      check_callback("cancel", on_cancel_(state_, is_done() ? 1 : 0));
  }

  /// After the first event, another thread may destroy `owner` at any moment.
  static void record(request_object& owner, event happened) {
    auto& self = static_cast<generalized_request&>(*owner.extra);
    // The second event has nobody to tell, so it needs no locked instruction.
    unsigned earlier = self.events_.load();
    if (earlier == 0)
      earlier = self.events_.fetch_or(happened);
    if ((earlier & happened) != 0)
      reject(MPI_ERR_REQUEST, "request has already been {}",
             happened == freed ? "freed" : "completed");
    if (earlier == 0)
      return;
    request_table::withdraw(owner);
    const int code = self.on_free_ != nullptr ? self.on_free_(self.state_) : MPI_SUCCESS;
    request_table::destroy(owner);
    check_callback("free", code);
  }

private:
  MPI_Grequest_query_function* on_query_;
  MPI_Grequest_free_function* on_free_;
  MPI_Grequest_cancel_function* on_cancel_;
  void* state_;
  std::atomic<unsigned> events_ = 0;
  /// Only names the shard on which a waiter sleeps.
  request unused_;
};

} // namespace

MPI_Request grequest_start(MPI_Grequest_query_function* on_query,
                           MPI_Grequest_free_function* on_free,
                           MPI_Grequest_cancel_function* on_cancel, void* state) {
  return make_request(MPI_COMM_NULL,
                      std::make_unique<generalized_request>(on_query, on_free, on_cancel, state));
}

void grequest_complete(MPI_Request handle) {
  request_object* const object = request_table::find(handle);
  if (object == nullptr && handle != abi::completed_request)
    reject_request(handle, no_index);
  if (object == nullptr || !object->is_extended() || !object->extra->generalized)
    reject(MPI_ERR_REQUEST, "request is not from MPI_Grequest_start");
  generalized_request::record(*object, generalized_request::completed);
  process.actor->wake_satisfied();
}

void free_generalized(request_object& freed) {
  generalized_request::record(freed, generalized_request::freed);
}

} // namespace missive::mpi
