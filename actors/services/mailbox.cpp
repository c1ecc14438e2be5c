// A typed mailbox is an actor with the same alias on every rank, so it shares the order, the
// back-pressure and the quiescence of other actors.

#include <missive/actors/mailbox.hpp>

#include "actors/engine.hpp"
#include "actors/wire/codec.hpp"

#include <caf/actor_registry.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>

namespace missive::actors::detail {
namespace {

/// Tells apart all mailboxes that the process ever had.
constinit std::atomic<std::uint64_t> last_serial{0};

} // namespace

class mailbox_base::state {
public:
  explicit state(engine& parts) : home(parts), alias_(first_alias + ++parts.mailboxes_made) {}

  void close() {
    home.calm.wait_or_halt("the destructor of " + name_, exceptions_before_);
    for (const auto& [thread, lanes] : lanes_)
      home.lanes.remove(lanes);
    caf::anon_send_exit(actor_, caf::exit_reason::kill);
  }

  void open(const std::type_info& type, consumer handler) {
    name_ = "mailbox<" + name_of(type) + ">";
    handler_ = std::move(handler);
    actor_ = home.system->spawn<caf::hidden>([this]() -> caf::behavior {
      return {[this](int source, const buffer<std::byte>& values) { consume(source, values); }};
    });
    home.system->registry().put(alias_, actor_);
    home.calm.meet("the constructor of " + name_);
  }

  [[nodiscard]] lane_set& own_lanes() {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<lane_set>& lanes = lanes_[std::this_thread::get_id()];
    if (!lanes) {
      lanes = std::make_shared<lane_set>(home, alias_);
      home.lanes.add(lanes);
    }
    return *lanes;
  }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  engine& home;

private:
  /// Nobody is there to tell of a failure, and a result that lacks values must not pass for right.
  void consume(int source, byte_view values) const noexcept try {
    if (handler_.of_bytes)
      return handler_.of_bytes(source, values);
    while (!values.empty()) {
      reader value(home.known->context(), take_bytes(values, take<std::uint32_t>(values)));
      if (const caf::error problem = value.verdict(handler_.of_serialized(source, value)))
        fail(errc::invalid_argument, "a value from rank {} is unreadable: {}", source,
             to_string(problem));
    }
  } catch (const std::exception& problem) {
    die(format("rank {}: the handler of {} failed: {}", home.rank, name_, problem.what()));
  }

  caf::actor_id alias_;
  int exceptions_before_ = std::uncaught_exceptions();
  std::string name_;
  consumer handler_;
  caf::actor actor_;
  std::mutex mutex_;
  std::unordered_map<std::thread::id, std::shared_ptr<lane_set>> lanes_;
};

mailbox_base::mailbox_base(job& owner)
    : serial_(++last_serial), ranks_(static_cast<unsigned>(owner.size())) {
  if (worker::in_turn() != nullptr)
    fail(errc::invalid_operation,
         "a mailbox can't be constructed in a handler, since that waits for all ranks");
  state_ = std::make_unique<state>(owner.internals());
}

// Handlers may still send until the state has waited for them.
mailbox_base::~mailbox_base() {
  state_->close();
}

void mailbox_base::open(const std::type_info& type, consumer handler) {
  state_->open(type, std::move(handler));
}

void mailbox_base::flush() {
  state_->own_lanes().flush();
}

void mailbox_base::announce(int rank) {
  state_->own_lanes().announce(rank);
}

void mailbox_base::append_slowly(lane_cache& cache, int rank, byte_view value) {
  state_->home.require_rank(rank, "mailbox::send");
  lane_set& own = state_->own_lanes();
  const lane& way = own.lanes()[rank];
  // While a worker waits for room, its other actors may fill the lane again.
  while (static_cast<std::size_t>(way.limit - way.end.load(std::memory_order_relaxed)) <
         value.size())
    own.make_room(rank, value.size());
  cache = {serial_, own.lanes()};
  append(cache, rank, value.data(), value.size());
}

void mailbox_base::append_serialized(lane_cache& cache, int rank, const void* value,
                                     caf::error (*save)(caf::serializer&, const void*)) {
  writer sink(state_->home.known->context(), nullptr);
  std::uint32_t size = 0;
  if (const caf::error problem = sink.verdict(
          caf::error::eval([&] { return sink(size); }, [&] { return save(sink, value); })))
    fail(errc::invalid_argument, "{} cannot send the value: {}", state_->name(),
         to_string(problem));
  const byte_view bytes = sink.bytes();
  size = static_cast<std::uint32_t>(bytes.size() - sizeof size);
  std::memcpy(const_cast<std::byte*>(bytes.data()), &size, sizeof size);
  append(cache, rank, bytes.data(), bytes.size());
}

} // namespace missive::actors::detail
