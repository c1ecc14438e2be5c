#include "actors/services/collectives.hpp"

#include "actors/engine.hpp"
#include "actors/services/numbers.hpp"
#include "actors/services/service.hpp"
#include "runtime/collectives/collectives.hpp"
#include "runtime/datatypes/constructors.hpp"

#include <missive/actors/atoms.hpp>

#include <caf/sec.hpp>

namespace missive::actors {
namespace {

namespace calls = missive::collectives;

constexpr caf::atom_value not_understood = caf::atom("");

std::optional<reduce_op> reduction_named(caf::atom_value name) {
  if (name == sum_atom::value)
    return reduce_op::sum;
  if (name == product_atom::value)
    return reduce_op::product;
  if (name == min_atom::value)
    return reduce_op::min;
  if (name == max_atom::value)
    return reduce_op::max;
  return std::nullopt;
}

/// What a rank asked for. The ranks exchange these first, which tells them each other's sizes, and
/// turns a disagreement into an error on all of them instead of a hang.
struct terms {
  [[nodiscard]] bool agree_with(const terms& other) const noexcept {
    return what == other.what && root == other.root && kind == other.kind &&
           (bytes == other.bytes || !reduction_named(what));
  }

  [[nodiscard]] std::string text() const {
    if (what == not_understood)
      return "something that isn't a collective";
    if (what == barrier_atom::value)
      return "barrier";
    const auto element = static_cast<scalar>(kind);
    return format("{} of {} {}{}", to_string(what), bytes / size_of(element), name_of(element),
                  what == broadcast_atom::value ? format(" from rank {}", root) : "");
  }

  caf::atom_value what = not_understood;
  std::uint64_t bytes = 0;
  std::int32_t root = 0;
  std::int32_t kind = 0;
};

/// All that the runtime reads and writes for one collective.
struct operands {
  terms own;
  std::vector<terms> all;
  std::optional<numbers> input;
  detail::shared_bytes output;
  calls::operation_ptr operation;
};

void parse(const caf::type_erased_tuple& content, int ranks, operands& parsed) {
  if (content.empty() || !content.match_element<caf::atom_value>(0))
    return;
  const auto what = content.get_as<caf::atom_value>(0);
  terms& own = parsed.own;
  if (what == barrier_atom::value && content.size() == 1) {
    own.what = what;
  } else if (what == broadcast_atom::value && content.size() == 3 &&
             content.match_element<int>(1)) {
    own.root = content.get_as<int>(1);
    if (own.root >= 0 && own.root < ranks)
      parsed.input = numbers::from(content, 2);
  } else if ((what == gather_atom::value || reduction_named(what)) && content.size() == 2) {
    parsed.input = numbers::from(content, 1);
  }
  if (parsed.input && !(reduction_named(what) && parsed.input->kind == scalar::byte))
    own = {what, parsed.input->bytes.view().size(), own.root,
           static_cast<std::int32_t>(parsed.input->kind)};
}

/// Runs one collective at a time, in the order in which they were asked for.
class collective_service final : public service {
public:
  collective_service(caf::actor_config& config, engine& home) : service(config, home) {}

  ~collective_service() override {
    if (current_ && current_->operation)
      leave_to_runtime(std::move(current_));
  }

  void enqueue(caf::mailbox_element_ptr question, caf::execution_unit* /*host*/) override {
    if (has_ended(*this))
      return bounce(question);
    std::unique_lock lock(mutex_);
    engine_.collectives_asked.add();
    questions_.push_back(std::move(question));
    if (questions_.size() == 1)
      exchange_terms();
  }

  void on_cleanup(const caf::error& /*reason*/) override { questions_.clear(); }

private:
  // The steps run under the lock.

  template <class Call>
  void start(const Call& call, void (collective_service::*next)()) {
    current_->operation = calls::make_operation(calls::form::nonblocking, *engine_.team, call);
    engine_.pending.when_done(current_->operation->promise(), [this, next] {
      const std::scoped_lock lock(mutex_);
      if (std::exchange(current_->operation, nullptr)->promise().outcome != errc::ok)
        return finish(caf::make_message(
            failure(caf::sec::runtime_error, "the collective {} failed", current_->own.text())));
      (this->*next)();
    });
  }

  void exchange_terms() {
    current_ = std::make_unique<operands>();
    parse(questions_.front()->content(), engine_.size, *current_);
    current_->all.resize(static_cast<std::size_t>(engine_.size));
    start(calls::allgather{{&current_->own, sizeof(terms), byte_.get()},
                           calls::blocks::regular(current_->all.data(), sizeof(terms), *byte_)},
          &collective_service::move_data);
  }

  [[nodiscard]] caf::error find_disagreement() const {
    const terms& own = current_->own;
    if (own.what == not_understood)
      return failure(caf::sec::invalid_argument,
                     "{} is not a collective in a job of {}: see missive/actors/atoms.hpp",
                     questions_.front()->content().stringify(), engine_.size);
    for (std::size_t rank = 0; const terms& other : current_->all) {
      if (!own.agree_with(other))
        return failure(caf::sec::invalid_argument, "rank {} asked for {}, but rank {} for {}",
                       engine_.rank, own.text(), rank, other.text());
      ++rank;
    }
    return {};
  }

  void move_data() {
    if (caf::error problem = find_disagreement())
      return finish(caf::make_message(std::move(problem)));
    auto& [own, all, input, output, operation] = *current_;
    if (own.what == barrier_atom::value)
      return finish(caf::make_message(own.what));
    const void* const data = input->bytes.view().data();
    constexpr auto next = &collective_service::deliver_output;
    if (const std::optional<reduce_op> op = reduction_named(own.what)) {
      const datatype_ref type = make_scalar(input->kind);
      output = detail::shared_bytes(own.bytes);
      start(calls::allreduce{{data, output.view().data(), own.bytes / type->size(), {*op, *type}}},
            next);
    } else if (own.what == broadcast_atom::value) {
      output = own.root == engine_.rank
                   ? input->bytes
                   : detail::shared_bytes(all[static_cast<std::size_t>(own.root)].bytes);
      input->is_single &= output.view().size() == own.bytes;
      start(calls::broadcast{{output.view().data(), output.view().size(), byte_.get()}, own.root},
            next);
    } else {
      std::vector<std::int64_t> sizes;
      std::vector<std::int64_t> offsets{0};
      for (const terms& each : all)
        offsets.push_back(offsets.back() + sizes.emplace_back(each.bytes));
      output = detail::shared_bytes(static_cast<std::size_t>(offsets.back()));
      input->is_single = false;
      start(calls::allgather{{data, own.bytes, byte_.get()},
                             calls::blocks::varying(output.view().data(), sizes.data(),
                                                    offsets.data(), *byte_)},
            next);
    }
  }

  void deliver_output() {
    current_->input->bytes = std::move(current_->output);
    finish(current_->input->to_message(current_->own.what));
  }

  void finish(caf::message result) {
    current_.reset();
    answer(*questions_.front(), std::move(result));
    questions_.pop_front();
    engine_.collectives_answered.add();
    if (!questions_.empty())
      exchange_terms();
  }

  const datatype_ref byte_ = make_scalar(scalar::byte);
  std::mutex mutex_;
  /// The first is under way.
  std::deque<caf::mailbox_element_ptr> questions_;
  std::unique_ptr<operands> current_;
};

} // namespace

caf::actor make_collectives(engine& home) {
  return home.make_service<collective_service>();
}

} // namespace missive::actors
