#include "base/helper_thread.hpp"

#include "base/error.hpp"

#include <pthread.h>

#include <csignal>

namespace missive {

std::thread start_helper_thread(const char* name, std::function<void()> body) {
  struct blocked_signals {
    blocked_signals() noexcept {
      sigset_t all;
      ::sigfillset(&all);
      ::pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~blocked_signals() { ::pthread_sigmask(SIG_SETMASK, &previous, nullptr); }

    sigset_t previous;
  } const inherited;
  try {
    return std::thread([name, run = std::move(body)] {
      ::pthread_setname_np(::pthread_self(), name);
      prepare_to_throw();
      run();
    });
  } catch (const std::system_error& failure) {
    fail(errc::system, "cannot start a background thread: {}. Check `ulimit -u`", failure.what());
  }
}

} // namespace missive
