#include "transports/verbs/device.hpp"

#include "base/arithmetic.hpp"
#include "base/error.hpp"
#include "transports/cuda/gpu.hpp"

#include <sys/resource.h>
#include <unistd.h>

namespace missive::verbs {
namespace {

/// An older kernel may leave a pinned page to the child of a `fork`, and give the parent a copy
/// that the device knows nothing of. The cure, hiding such pages from the child, suits only pages
/// that hold nothing of the program's. Must come before a device is opened.
const char* prepare_for_fork() {
  const auto status = ibv().is_fork_initialized;
  if (status != nullptr && status() == IBV_FORK_UNNEEDED)
    return nullptr;
  // Fails only if the program already uses the library, and then its choice stands.
  ibv().fork_init();
  return status == nullptr ? "libibverbs lacks ibv_is_fork_initialized (rdma-core 35 has it)"
                           : "the kernel doesn't copy pinned pages on fork (Linux 5.12 does)";
}

std::size_t pinnable_bytes(const settings& tuning) {
  rlimit locked{};
  if (::getrlimit(RLIMIT_MEMLOCK, &locked) != 0)
    fail_with_errno("read the locked-memory limit");
  const auto wanted = static_cast<rlim_t>(tuning.pinned_limit);
  return wanted != 0 ? std::min(wanted, locked.rlim_cur) : locked.rlim_cur;
}

/// The kernel counts whole pages, and each registration's anew.
std::size_t pages_spanned(const void* data, std::size_t bytes) noexcept {
  const auto page = static_cast<std::size_t>(::getpagesize());
  return round_up(reinterpret_cast<std::uintptr_t>(data) % page + bytes, page);
}

std::string describe_limit(std::size_t bytes) {
  return format("the locked-memory limit is {} KiB (raise it with `ulimit -l unlimited`)",
                bytes >> 10);
}

} // namespace

void unpinner::operator()(ibv_mr* region) const noexcept {
  const std::size_t cost = pages_spanned(region->addr, region->length);
  if (ibv().dereg_mr(region) != 0)
    die(format("{} refuses to unpin a buffer", owner->port_.device_name));
  owner->pinned_bytes_ -= cost;
}

device::device(net::network_home& home)
    : home_(home), fork_hazard_(prepare_for_fork()), port_(open_port(home.tuning())),
      plan_(pinnable_bytes(home.tuning())),
      domain_(own(ibv().alloc_pd(context()), ibv().dealloc_pd, "make a protection domain")) {
  check_limit();
  say_what_is_lost();
}

void device::check_limit() const {
  // A queue pair that the driver can't pin would end the job halfway, so that risk is taken only
  // on request.
  const bool is_requested = !home_.tuning().transports.empty();
  if (plan_.limit >= pin_plan::smallest_limit &&
      (is_requested || plan_.queue_pairs >= home_.job_size()))
    return;
  const std::string reason =
      format("{}, too little for {} ranks", describe_limit(plan_.limit), home_.job_size());
  home_.say_once(format("using TCP instead of {}: {}", port_.device_name, reason));
  fail(errc::out_of_memory, "{}", reason);
}

void device::say_what_is_lost() {
  std::string losses;
  if (fork_hazard_ != nullptr)
    losses =
        format("copies large messages instead of using RDMA, to keep fork safe: {}", fork_hazard_);
  // Whoever set the limit in Missive's own setting knows of it.
  limit_is_known_ = plan_.limit == static_cast<std::size_t>(home_.tuning().pinned_limit);
  if (plan_.limit < pin_plan::ample_limit && !limit_is_known_.exchange(true))
    losses +=
        format("{}has {} KiB of buffers instead of {}, and copies messages over {} KiB: {}",
               losses.empty() ? "" : "; it ", plan_.pool_bytes >> 10, pin_plan::largest_pool >> 10,
               plan_.message_bytes >> 10, describe_limit(plan_.limit));
  if (!losses.empty())
    home_.say_once(format("{} {}", port_.device_name, losses));
}

void device::fail_connection(peer_id peer, std::string_view reason) const noexcept {
  home_.report_failure(peer, format("{}: {}. MISSIVE_TRANSPORTS=shm,tcp does without RDMA",
                                    port_.device_name, reason));
}

bool device::reaches_gpu(const std::byte* data) noexcept {
  if (home_.tuning().cuda_rdma == 0 || !cuda::is_fixed_on_device(data))
    return false;
  // It takes the kernel's nvidia-peermem module, and only a registration tells whether that serves
  // this device. It must ask to write: for reading alone, the kernel would pin the blank pages
  // that only reserve the GPU's addresses.
  std::call_once(gpu_is_tried_, [&] {
    ibv_mr* const trial =
        ibv().reg_mr(domain(), const_cast<std::byte*>(data), 1, IBV_ACCESS_LOCAL_WRITE);
    takes_gpu_memory_ = trial != nullptr && ibv().dereg_mr(trial) == 0;
  });
  return takes_gpu_memory_;
}

pinned device::pin(const std::byte* data, std::size_t bytes, int access) noexcept {
  if (fork_hazard_ != nullptr)
    return {};
  const std::size_t cost = pages_spanned(data, bytes);
  if (cost > plan_.message_bytes && !limit_is_known_.exchange(true))
    log_line(format("rank {}: {} copies messages over {} KiB: {}", home_.self(), port_.device_name,
                    plan_.message_bytes >> 10, describe_limit(plan_.limit)));
  ibv_mr* const region = (pinned_bytes_ += cost) <= plan_.message_bytes
                             ? ibv().reg_mr(domain(), const_cast<std::byte*>(data), bytes, access)
                             : nullptr;
  if (region == nullptr)
    pinned_bytes_ -= cost;
  return {region, {this}};
}

} // namespace missive::verbs
