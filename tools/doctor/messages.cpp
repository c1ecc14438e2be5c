// The ranks' side of a trial job.

#include "runtime/instance.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "tools/doctor/checks.hpp"
#include "transports/transport.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <numeric>

namespace missive::doctor {
namespace {

/// Sends to the rank `shift` places up, and receives from the one as far down.
void shift_data(communicator& world, int shift, const void* sent, void* received,
                std::size_t bytes) {
  request receive;
  request send;
  start_receive(receive, world.from((world.rank() + world.size() - shift) % world.size(), 0),
                make_buffer(received, bytes));
  start_send(send, world.to((world.rank() + shift) % world.size(), 0), make_buffer(sent, bytes));
  world.actor().wait(send);
  world.actor().wait(receive);
}

void exchange_numbers(communicator& world, int shift, std::size_t count) {
  const auto numbers_of = [&](int rank) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), rank);
    return numbers;
  };
  const int source = (world.rank() + world.size() - shift) % world.size();
  std::vector<int> received(count, -1);
  shift_data(world, shift, numbers_of(world.rank()).data(), received.data(), count * sizeof(int));
  if (received != numbers_of(source))
    fail(errc::peer_failed, "a message from rank {} arrived damaged", source);
}

finding check_kernel_copy(communicator& world) {
  struct card {
    std::int64_t process = ::getpid();
    void* address = this;
  } own, other;
  shift_data(world, 1, &own, &other, sizeof own);
  card copy;
  const iovec to{&copy, sizeof copy};
  const iovec from{other.address, sizeof copy};
  const bool works = ::process_vm_readv(static_cast<pid_t>(other.process), &to, 1, &from, 1, 0) > 0;
  const std::string cause = std::generic_category().message(errno);
  // The other rank may not have read ours yet.
  shift_data(world, 1, &own, &other, sizeof own);
  if (works)
    return {"kernel copy", verdict::ok, "ranks may read each other's memory"};
  const std::string yama = read_kernel_file("/proc/sys/kernel/yama/ptrace_scope");
  return {"kernel copy", verdict::warning,
          format("{}, so large messages are slower with over 32 ranks a host", cause),
          yama > "1" ? "have root run `sysctl kernel.yama.ptrace_scope=1`"
                     : "allow process_vm_readv and process_vm_writev, for Docker with "
                       "`--cap-add SYS_PTRACE`"};
}

} // namespace

findings exchange_messages() {
  instance& runtime = instance::acquire(false);
  communicator& world = *runtime.world();
  for (int shift = 1; shift < world.size(); ++shift)
    exchange_numbers(world, shift, 2);
  exchange_numbers(world, 1, 1 << 18);
  findings learnt;
  const settings& tuning = runtime.actor().options().tuning;
  if (!runtime.actor().carrier().spans_hosts() && tuning.allows_transport("shm"))
    learnt.push_back(check_kernel_copy(world));
  if (world.rank() != 0)
    learnt.clear();
  runtime.release();
  return learnt;
}

} // namespace missive::doctor
