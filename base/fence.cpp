#include "base/fence.hpp"

#include "base/error.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace missive {
namespace {

bool membarrier(membarrier_cmd command) noexcept {
  return ::syscall(SYS_membarrier, command, 0, 0) == 0;
}

} // namespace

std::atomic<bool> light_fences_enabled{false};

void enable_light_fences() noexcept {
  if (membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED) &&
      membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED))
    light_fences_enabled.store(true);
}

void fence_threads() noexcept {
  if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
    die("membarrier was allowed when this rank started, but is denied now");
}

void fence_processes() noexcept {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  // A sandbox may deny the call to us but not to a peer. Then outwait the peer's store buffer.
  if (!membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED))
    ::usleep(50);
}

} // namespace missive
