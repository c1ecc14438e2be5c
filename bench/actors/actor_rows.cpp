// Rows of CAF actors. They run on Missive, or, if STOCK_CAF_THREADS is set, on CAF's own scheduler
// with that many threads and on caf::io over loopback. MPI only keeps the ranks in step.

#include "bench/rows/buffer.hpp"
#include "bench/rows/catalog.hpp"

#include <missive/actors.hpp>

#include <caf/io/middleman.hpp>

#include <cstdlib>
#include <optional>

namespace missive::bench {
namespace {

using actors::value_or_throw;
using word = std::uint64_t;
using stock_bulk = std::vector<char>;
using missive_bulk = actors::buffer<char>;

/// An actor system on each rank, and a way to find the other rank's actors.
class stage {
public:
  stage() {
    if (const char* const threads = std::getenv("STOCK_CAF_THREADS")) {
      config_.set("scheduler.max-threads", std::stoi(threads));
      stock_.emplace(config_.load<caf::io::middleman>());
    } else {
      const char* const own = std::getenv("ACTOR_THREADS");
      job_.emplace(config_, own != nullptr ? std::stoi(own) : 1);
    }
  }

  [[nodiscard]] caf::actor_system& system() { return stock_ ? *stock_ : job_->system(); }

  /// Collective. Returns the last rank's `actor` on rank 0.
  [[nodiscard]] caf::actor share(const caf::actor& actor) {
    if (world_size() == 1)
      return actor;
    const bool offers = world_rank() == 1;
    if (job_ && offers)
      job_->publish("partner", actor);
    if (job_)
      return offers ? actor : value_or_throw(job_->lookup("partner"));
    caf::io::middleman& network = stock_->middleman();
    int port = offers ? value_or_throw(network.publish(caf::actor(actor), 0, "127.0.0.1")) : 0;
    MPI_Bcast(&port, 1, MPI_INT, 1, MPI_COMM_WORLD);
    return offers ? actor : value_or_throw(network.remote_actor("127.0.0.1", port));
  }

  /// Each side's fastest type for bytes.
  [[nodiscard]] caf::message make_bulk(std::span<const char> bytes) const {
    return stock_ ? caf::make_message(stock_bulk(bytes.begin(), bytes.end()))
                  : caf::make_message(missive_bulk(bytes));
  }

private:
  caf::actor_system_config config_;
  std::optional<caf::actor_system> stock_;
  std::optional<actors::job> job_;
};

enum class pattern { pingpong, request, stream };

/// What one actor knows. The main thread touches it only while that actor is idle.
struct side {
  word stamp = 0;
  /// Empty if the messages are words.
  caf::message bulk;
  word count = 0;
  word sum = 0;
  caf::message last_bulk;
  caf::actor main;
};

/// Sends `count` messages to `partner` when it is told to.
caf::behavior driver(caf::event_based_actor* self, pattern how, side* own, caf::actor partner) {
  const auto left = std::make_shared<word>();
  const auto send = [=] {
    if (own->bulk.empty())
      self->send(partner, own->stamp + --*left);
    else
      self->send(partner, (--*left, own->bulk));
  };
  const auto go_on = [=](const auto& again) -> void {
    if (*left == 0)
      self->request(partner, caf::infinite, caf::close_atom::value).then([=] {
        self->send(own->main, caf::ok_atom::value);
      });
    else if (how == pattern::request)
      self->request(partner, caf::infinite, own->stamp + --*left).then([&](word) { again(again); });
    else
      send();
  };
  return {[=](caf::tick_atom, word count) {
            for (*left = count; how == pattern::stream && *left > 0;)
              send();
            go_on(go_on);
          },
          [=](word) { go_on(go_on); }, [=](const stock_bulk&) { go_on(go_on); },
          [=](const missive_bulk&) { go_on(go_on); }};
}

caf::behavior partner(caf::event_based_actor* self, pattern how, side* own) {
  const auto take_bulk = [=] {
    ++own->count;
    own->last_bulk = self->current_mailbox_element()->move_content_to_message();
    if (how != pattern::stream)
      self->send(caf::actor_cast<caf::actor>(self->current_sender()), own->last_bulk);
    return caf::delegated<void>{};
  };
  const auto take = [=](word value) {
    ++own->count;
    own->sum += value;
  };
  const caf::message_handler common{
      [=](const stock_bulk&) { return take_bulk(); },
      [=](const missive_bulk&) { return take_bulk(); },
      [=](caf::close_atom) { self->send(own->main, caf::ok_atom::value); }};
  if (how == pattern::stream)
    return caf::message_handler{take}.or_else(common);
  return caf::message_handler{[=](word value) {
           take(value);
           return value;
         }}
      .or_else(common);
}

word sum_from(word first, word count) {
  return count * first + count * (count - 1) / 2;
}

/// Two actors, on two ranks or in one. Messages of 8 bytes are numbers, and others are bulk.
class actor_row : public row {
public:
  actor_row(const parameters& given, pattern how) : size_(given.size), how_(how) {
    if (how == pattern::request && size_ != sizeof(word))
      throw std::invalid_argument("a request carries 8 bytes");
    sender_.main = receiver_.main = self_;
    if (receives())
      actors_.push_back(stage_.system().spawn(partner, how, &receiver_));
    const caf::actor shared = stage_.share(receives() ? actors_.back() : nullptr);
    if (rank() == 0)
      actors_.push_back(stage_.system().spawn(driver, how, &sender_, shared));
  }

  ~actor_row() override {
    for (const caf::actor& each : actors_)
      caf::anon_send_exit(each, caf::exit_reason::kill);
    self_->wait_for(actors_);
  }

  void prepare(std::uint64_t stamp) override {
    sender_.stamp = stamp;
    receiver_.count = receiver_.sum = 0;
    if (rank() == 0 && size_ != sizeof(word)) {
      std::vector<char> bytes(size_);
      fill(std::as_writable_bytes(std::span(bytes)), stamp);
      sender_.bulk = stage_.make_bulk(bytes);
    }
  }

  double run(long iterations) override {
    iterations_ = static_cast<word>(iterations);
    const double seconds = time_each(1, [&] {
      if (rank() == 0)
        caf::anon_send(actors_.back(), caf::tick_atom::value, iterations_);
      for (std::size_t heard = 0; heard < actors_.size(); ++heard)
        self_->receive([](caf::ok_atom) {});
    });
    return seconds / static_cast<double>(iterations) / (how_ == pattern::stream ? 1 : 2);
  }

  bool check(std::uint64_t stamp) override {
    if (!receives() || receiver_.count != iterations_)
      return !receives();
    if (size_ == sizeof(word))
      return receiver_.sum == sum_from(stamp, iterations_);
    const caf::message& last = receiver_.last_bulk;
    const auto bytes = last.match_elements<stock_bulk>()
                           ? std::span<const char>(last.get_as<stock_bulk>(0))
                           : std::span<const char>(last.get_as<missive_bulk>(0));
    return bytes.size() == size_ && holds(std::as_bytes(bytes), stamp);
  }

private:
  [[nodiscard]] bool receives() const { return rank() == ranks() - 1; }

  std::size_t size_;
  pattern how_;
  word iterations_ = 0;
  stage stage_;
  caf::scoped_actor self_{stage_.system()};
  side sender_;
  side receiver_;
  std::vector<caf::actor> actors_;
};

/// Rank 0's main thread sends, and the time includes the wait for quiescence.
class mailbox_stream : public row {
public:
  explicit mailbox_stream(const parameters& given) {
    if (given.size != sizeof(word))
      throw std::invalid_argument("the mailbox's values have 8 bytes");
  }

  void prepare(std::uint64_t stamp) override {
    stamp_ = stamp;
    sum_ = 0;
  }

  double run(long iterations) override {
    iterations_ = static_cast<word>(iterations);
    const double seconds = time_each(1, [&, first = stamp_, count = rank() == 0 ? iterations_ : 0] {
      for (word value = first; value < first + count; ++value)
        values_.send(1, value);
      job_.wait_for_quiescence();
    });
    return seconds / static_cast<double>(iterations);
  }

  bool check(std::uint64_t stamp) override {
    return rank() == 0 || sum_ == sum_from(stamp, iterations_);
  }

private:
  word stamp_ = 0;
  word iterations_ = 0;
  word sum_ = 0;
  actors::job job_;
  actors::mailbox<word> values_{job_, [this](word value) { sum_ += value; }};
};

constexpr auto table = std::to_array<row_kind>({
    {"actor_pingpong", make_row<actor_row, pattern::pingpong>, 8, 2, "send and answer, one way"},
    {"actor_request", make_row<actor_row, pattern::request>, 8, 2, "request().then(), one way"},
    {"actor_stream", make_row<actor_row, pattern::stream>, 8, 2, "sends from one handler"},
    {"local_pingpong", make_row<actor_row, pattern::pingpong>, 8, 1, "the same in one rank"},
    {"local_request", make_row<actor_row, pattern::request>, 8, 1, "the same in one rank"},
    {"local_stream", make_row<actor_row, pattern::stream>, 8, 1, "the same in one rank"},
    {"stream", make_row<mailbox_stream>, 8, 2, "here: values for a typed mailbox"},
});

[[maybe_unused]] const auto& installed = program_rows = table;

} // namespace
} // namespace missive::bench
