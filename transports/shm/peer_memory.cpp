#include "transports/shm/peer_memory.hpp"

#include "base/error.hpp"
#include "base/random.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstring>

namespace missive::shm {
namespace {

// Every mapping counts against the kernel's limit of 65,530 for a process.
constexpr std::size_t mappings_in_all = 2048;

/// `transfer` is `process_vm_readv` or `process_vm_writev`, which move at most 2 GiB a call.
bool kernel_copy(decltype(::process_vm_readv) transfer, pid_t process, const void* local,
                 std::uint64_t remote, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const iovec here{const_cast<char*>(static_cast<const char*>(local)) + done, bytes - done};
    const iovec there{reinterpret_cast<void*>(remote + done), bytes - done};
    const ssize_t moved = transfer(process, &here, 1, &there, 1, 0);
    if (moved <= 0)
      return false;
    done += static_cast<std::size_t>(moved);
  }
  return true;
}

} // namespace

peer_memory::peer_memory(arena& shared, peer_id peer, bool kernel_allowed) noexcept
    : arena_(shared), peer_(shared.slot(peer)) {
  if (!kernel_allowed)
    kernel_works_ = false;
}

reach peer_memory::reaches(const remote_memory& remote) {
  if (mapped(remote) != nullptr)
    return reach::mapped;
  return remote.block.bytes == 0 && kernel_works() ? reach::through_kernel : reach::none;
}

bool peer_memory::get(std::byte* to, const remote_memory& from, std::size_t offset,
                      std::size_t bytes) {
  if (const std::byte* const source = mapped(from)) {
    std::memcpy(to, source + offset, bytes);
    return true;
  }
  return reaches(from) != reach::none &&
         kernel_copy(::process_vm_readv, peer_.process, to, from.address + offset, bytes);
}

bool peer_memory::put(const std::byte* from, const remote_memory& to, std::size_t offset,
                      std::size_t bytes) {
  if (std::byte* const target = mapped(to)) {
    std::memcpy(target + offset, from, bytes);
    return true;
  }
  return reaches(to) != reach::none &&
         kernel_copy(::process_vm_writev, peer_.process, from, to.address + offset, bytes);
}

std::byte* peer_memory::mapped(const remote_memory& remote) {
  if (remote.block.bytes == 0)
    return nullptr;
  const auto found = std::find_if(mappings_.rbegin(), mappings_.rend(), [&](const mapping& entry) {
    return entry.name().offset == remote.block.offset;
  });
  if (found != mappings_.rend()) {
    std::rotate(found.base() - 1, found.base(), mappings_.end());
  } else {
    if (mappings_.size() >= std::clamp<std::size_t>(mappings_in_all / arena_.ranks(), 4, 256))
      mappings_.erase(mappings_.begin());
    try {
      mappings_.push_back(arena_.attach(remote.block));
    } catch (const error&) {
      return nullptr; // Out of address space; the channel still works.
    }
  }
  return mappings_.back().data() + remote.address;
}

bool peer_memory::kernel_works() {
  if (!kernel_works_) {
    std::uint64_t seen = 0;
    kernel_works_ = kernel_copy(::process_vm_readv, peer_.process, &seen, peer_.identity_address,
                                sizeof seen) &&
                    seen == peer_.identity;
  }
  return *kernel_works_;
}

void admit_kernel_copies(rank_slot& own, pid_t host_launcher) {
  // Under Yama only the named process and its descendants may; without Yama this fails harmlessly.
  if (host_launcher != 0)
    ::prctl(PR_SET_PTRACER, host_launcher, 0, 0, 0);
  // Private memory: another rank might map the slot itself at the same address.
  static const auto identity = draw_random<std::uint64_t>();
  own.process = ::getpid();
  own.identity = identity;
  own.identity_address = reinterpret_cast<std::uint64_t>(&identity);
}

} // namespace missive::shm
