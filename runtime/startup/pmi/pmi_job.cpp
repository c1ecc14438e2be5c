#include "runtime/startup/pmi/pmi_job.hpp"

#include "base/error.hpp"
#include "runtime/startup/job_client.hpp"
#include "runtime/startup/job_server.hpp"
#include "runtime/startup/pmi/census.hpp"

#include <poll.h>
#include <sys/ioctl.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace missive {
namespace {

/// Hydra drops the output that it hasn't read when it is told to abort.
void let_launcher_read_output() noexcept {
  for (const int file : {STDOUT_FILENO, STDERR_FILENO})
    for (int unread = 0, waited = 0;
         waited < 200 && ::ioctl(file, FIONREAD, &unread) == 0 && unread > 0; ++waited)
      ::poll(nullptr, 0, 1);
}

class pmi_job final : public job {
public:
  explicit pmi_job(std::unique_ptr<process_manager> launcher) : launcher_(std::move(launcher)) {
    const int rank = launcher_->rank;
    try {
      if (rank < 0 || rank >= launcher_->size)
        fail(errc::system, "the launcher calls this process rank {} of {}", rank, launcher_->size);
      const census found = take_census(*launcher_);
      const int host = found.layout.hosts.host_of(rank);
      info() = found.layout.hosts.index_on_host(rank) == 0 ? serve_and_join(found, host)
                                                           : join_first_rank(found.layout, host);
    } catch (const error& failure) {
      // The other ranks are waiting for this one, so the whole job must end.
      info().rank = rank;
      abort(EXIT_FAILURE, failure.what());
    }
    info().app_number = launcher_->app_number;
  }

  ~pmi_job() override {
    if (leaves_at_exit == this)
      leave_at_exit();
  }

  void publish(std::string_view address) override {
    check_address(address);
    const std::scoped_lock lock(asking_);
    is_needed_again_ = true;
    launcher_->put("address", address);
    launcher_->fence();
  }

  std::string address_of(int rank) override {
    const std::scoped_lock lock(asking_);
    return launcher_->get(rank, "address");
  }

  // PMI's goodbye is final, so it waits for the exit if a later session might miss the launcher.
  void leave() override {
    const std::scoped_lock lock(asking_);
    has_left_ = true;
    if (!is_needed_again_)
      say_goodbye();
    else if (std::exchange(leaves_at_exit, this) == nullptr)
      std::atexit(leave_at_exit);
  }

  void rejoin() override {
    const std::scoped_lock lock(asking_);
    has_left_ = false;
    is_needed_again_ = true;
  }

  [[noreturn]] void abort(int code, std::string_view reason) noexcept override {
    announce_abort(info().rank, code, reason);
    let_launcher_read_output();
    if (!has_said_goodbye_)
      launcher_->abort(abort_status(code));
    std::_Exit(abort_status(code));
  }

private:
  void say_goodbye() {
    if (has_left_ && ::getpid() == process_ && !has_said_goodbye_.exchange(true))
      launcher_->finalize();
  }

  static void leave_at_exit() noexcept try {
    if (pmi_job* const leaving = std::exchange(leaves_at_exit, nullptr))
      leaving->say_goodbye();
  } catch (const std::exception& failure) {
    log_line(failure.what());
  }

  job_info serve_and_join(const census& found, int host) {
    job_plan plan{found.layout, host, {}, found.crowded, launcher_->host_launcher};
    for (const int rank : found.layout.hosts.ranks_on(host))
      plan.app_numbers[rank] = 0;
    job_server server(std::move(plan));
    // Before the others can fill the queue of connections, which only this thread empties.
    const unique_fd own = greet_server(server.id(), launcher_->rank);
    launcher_->put("serving", {});
    launcher_->fence();

    // A large layout fills a socket, so this rank's own is read as it comes.
    welcome_reader reader(launcher_->rank);
    for (int absent = found.layout.hosts.count_on(host);
         absent > 0 || server.has_backlog() || !reader.is_done();) {
      std::array<pollfd, 2> work{{{server.descriptor(), POLLIN, 0}, {own.get(), POLLIN, 0}}};
      ::poll(work.data(), work.size(), server.has_backlog() ? 1 : -1);
      for (const rank_event& event : server.serve())
        absent -= event.what == wire::kind::hello ? 1 : 0;
      if (work[1].revents != 0)
        reader.read(own.get());
    }
    return reader.take();
  }

  job_info join_first_rank(const job_layout& layout, int host) {
    launcher_->fence();
    std::ignore = launcher_->get(layout.hosts.rank_at(host, 0), "serving");
    const std::uint64_t server = server_id(layout, host);
    return await_welcome(greet_server(server, launcher_->rank).get(), launcher_->rank);
  }

  pid_t process_ = ::getpid();
  std::unique_ptr<process_manager> launcher_;
  std::mutex asking_;
  bool is_needed_again_ = false;
  std::atomic<bool> has_left_ = false;
  std::atomic<bool> has_said_goodbye_ = false;
  static inline pmi_job* leaves_at_exit = nullptr;
};

} // namespace

std::unique_ptr<job> join_pmi_job(std::unique_ptr<process_manager> launcher) {
  return std::make_unique<pmi_job>(std::move(launcher));
}

} // namespace missive
