#include "mpi_shim/survival/wildcards.hpp"

#include "mpi_shim/point_to_point/transfers.hpp"

#include <list>
#include <mutex>

namespace missive::mpi {
namespace {

class wildcard_receive;

struct wildcard_list {
  std::mutex mutex;
  /// In the order of their last start.
  std::list<wildcard_receive*> all;
};

/// The runtime fails an interrupted receive like any other, and this posts it again.
class wildcard_receive final : public operation {
public:
  wildcard_receive(const buffer& data, const selector& from)
      : data_(data), layout_(data.layout), from_(from) {
    receives = interruptible = true;
    finish_with_nobody(promise_);
    const std::scoped_lock lock(list_.mutex);
    place_ = list_.all.insert(list_.all.end(), this);
  }
  ~wildcard_receive() override {
    const std::scoped_lock lock(list_.mutex);
    list_.all.erase(place_);
  }

  [[nodiscard]] const request& promise() const noexcept override { return promise_; }

  void start() override {
    const std::scoped_lock lock(list_.mutex);
    list_.all.splice(list_.all.end(), list_.all, place_);
    start_receive(promise_, from_, data_);
  }

  void cancel() override {
    const std::scoped_lock lock(list_.mutex);
    cancel_if_pending(promise_);
    if (is_interrupted()) {
      promise_.outcome = errc::ok;
      promise_.cancelled = true;
    }
  }

  // These need the list's lock.

  [[nodiscard]] context_id context() const noexcept { return from_.label.context; }
  [[nodiscard]] bool is_interrupted() const noexcept {
    return promise_.is_done() && promise_.outcome == errc::rank_failed &&
           promise_.label.source == any_source;
  }
  void resume() {
    if (is_interrupted())
      start_receive(promise_, from_, data_);
  }

private:
  wildcard_list& list_ = process_wide<wildcard_list>();
  std::list<wildcard_receive*>::iterator place_;
  request promise_;
  buffer data_;
  datatype_ref layout_;
  selector from_;
};

} // namespace

MPI_Request receive_from_anyone(const buffer& data, int tag, const comm_object& comm,
                                bool is_persistent) {
  auto made = std::make_unique<wildcard_receive>(data, comm.team->from(any_source, tag));
  made->persistent = is_persistent;
  made->active = !is_persistent;
  if (!is_persistent)
    made->start();
  return make_request(handle_of(comm), std::move(made));
}

bool stays_pending(operation& receive) {
  auto& wildcard = static_cast<wildcard_receive&>(receive);
  for (;; await_operation(wildcard)) {
    const std::scoped_lock lock(process_wide<wildcard_list>().mutex);
    // A message may have come meanwhile.
    wildcard.resume();
    if (wildcard.is_done())
      return wildcard.is_interrupted();
  }
}

void resume_wildcard_receives(const comm_object& comm) {
  auto& list = process_wide<wildcard_list>();
  const std::scoped_lock lock(list.mutex);
  for (wildcard_receive* const receive : list.all)
    if (receive->context() == comm.team->identity().context)
      receive->resume();
}

} // namespace missive::mpi
