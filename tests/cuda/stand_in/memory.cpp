// Allocations and IPC. Device memory has an address that faults, and is a file that the stand-in
// maps one arena further up, as can another process. The lowest free address is always used next.

#include "base/arithmetic.hpp"
#include "tests/cuda/stand_in/machine.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <cstring>

namespace stand_in {
namespace {

constexpr std::size_t arena_bytes = std::size_t{8} << 30;
constexpr std::size_t granularity = std::size_t{2} << 20;
constexpr int reserving = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct ticket {
  pid_t process;
  int file;
  ino_t inode;
  CUdeviceptr start;
  std::size_t bytes;
  char unused[32];
};

CUdeviceptr arena() {
  static const auto start =
      missive::round_up(reinterpret_cast<CUdeviceptr>(::mmap(
                            nullptr, (2 * arena_bytes) + granularity, PROT_NONE, reserving, -1, 0)),
                        granularity);
  return start;
}

void map_at(CUdeviceptr address, std::size_t bytes, int file) {
  if (::mmap(reinterpret_cast<void*>(address), bytes,
             file >= 0 ? PROT_READ | PROT_WRITE : PROT_NONE,
             MAP_FIXED | (file >= 0 ? MAP_SHARED : reserving), file, 0) == MAP_FAILED)
    violation("it has run out of mappings");
}

int make_file(std::size_t bytes) {
  const int file = ::memfd_create("stand-in", MFD_CLOEXEC);
  if (::ftruncate(file, static_cast<off_t>(bytes)) != 0)
    violation("it has run out of files");
  return file;
}

void attach(allocation& memory, int file) {
  memory.file = file;
  map_at(memory.start + arena_bytes, memory.bytes, file);
  // Soft-RoCE reaches whatever the host does.
  const bool is_peer_memory =
      memory.what == kind::device && std::getenv("STAND_IN_PEER_MEMORY") != nullptr;
  if (memory.what == kind::pinned || memory.what == kind::managed || is_peer_memory)
    map_at(memory.start, memory.bytes, file);
}

/// A gap follows each, so that an overrun faults.
allocation* reserve(kind what, std::size_t bytes) {
  machine& all = the_machine();
  CUdeviceptr start = arena();
  for (const auto& [address, taken] : all.allocations) {
    if (start + bytes + granularity <= address)
      break;
    start = address + missive::round_up(taken.bytes, granularity) + granularity;
  }
  if (bytes == 0 || start + bytes > arena() + arena_bytes)
    return nullptr;
  CUcontext context = current_context();
  const bool has_owner = what != kind::pool && what != kind::virtual_memory;
  const allocation made{what,         start, bytes, has_owner ? context : nullptr, context->device,
                        ++all.last_id};
  return &all.allocations.emplace(start, made).first->second;
}

CUresult allocate(const char* function, kind what, CUdeviceptr* address, std::size_t bytes) {
  return enter(function, needs::context, [&] {
    allocation* const made = reserve(what, bytes);
    if (made == nullptr)
      return bytes == 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_OUT_OF_MEMORY;
    if (what != kind::virtual_memory)
      attach(*made, make_file(bytes));
    *address = made->start;
    return CUDA_SUCCESS;
  });
}

void discard(const allocation& memory) {
  const CUdeviceptr start = memory.start;
  map_at(start, memory.bytes, -1);
  map_at(start + arena_bytes, memory.bytes, -1);
  ::close(memory.file);
  the_machine().allocations.erase(start);
}

CUresult release(const char* function, CUdeviceptr address, const std::set<kind>& allowed) {
  const auto body = [&] {
    allocation* const memory = find_allocation(address);
    if (memory == nullptr || memory->start != address || !allowed.contains(memory->what))
      violation("memory must be freed once, by its start, with the call for its kind");
    // The header says that these calls may synchronize, so here they do where that is fatal.
    for (CUstream stream : the_machine().streams)
      for (const work& next : stream->queue)
        if (stream->owner == memory->owner && next.gate != nullptr && *next.gate < next.gate_value)
          violation("freeing memory may wait for a stream that waits for the host");
    if (--memory->references <= 0)
      discard(*memory);
    return CUDA_SUCCESS;
  };
  return enter(function, needs::initialisation, body, effect::releases);
}

template <class Value>
void store(void* result, Value value) {
  std::memcpy(result, &value, sizeof value);
}

bool answer(CUpointer_attribute attribute, void* result, const allocation& memory) {
  const bool exists = memory.bytes != 0;
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return store<void*>(result, memory.owner), true;
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return store<unsigned>(result, !exists                       ? 0
                                   : memory.what == kind::pinned ? CU_MEMORYTYPE_HOST
                                                                 : CU_MEMORYTYPE_DEVICE),
           true;
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return store<unsigned>(result, memory.what == kind::managed), true;
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return store(result, memory.device), true;
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    return store(result, memory.id), true;
  case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    return store<unsigned>(result, exists && memory.what == kind::device), true;
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return store(result, memory.start), true;
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return store(result, memory.bytes), true;
  default:
    return false;
  }
}

CUresult import(CUdeviceptr* address, const CUipcMemHandle& handle) {
  const auto wanted = std::bit_cast<ticket>(handle);
  if (wanted.process == ::getpid())
    return CUDA_ERROR_INVALID_CONTEXT;
  for (auto& [start, memory] : the_machine().allocations) {
    const auto known = std::bit_cast<ticket>(memory.handle);
    if (memory.what != kind::imported || memory.owner != current_context() ||
        known.process != wanted.process || known.start >= wanted.start + wanted.bytes ||
        wanted.start >= known.start + known.bytes)
      continue;
    if (known.inode != wanted.inode)
      return CUDA_ERROR_ALREADY_MAPPED;
    ++memory.references;
    *address = start;
    return CUDA_SUCCESS;
  }
  if (refuses("ipc"))
    return CUDA_ERROR_MAP_FAILED;
  const std::string path =
      "/proc/" + std::to_string(wanted.process) + "/fd/" + std::to_string(wanted.file);
  const int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (struct stat facts{}; ::fstat(file, &facts) != 0 || facts.st_ino != wanted.inode)
    violation("a handle was opened after its memory had been freed");
  allocation& made = *reserve(kind::imported, wanted.bytes);
  attach(made, file);
  made.handle = handle;
  made.references = 1;
  *address = made.start;
  return CUDA_SUCCESS;
}

} // namespace

allocation* find_allocation(CUdeviceptr address, std::size_t bytes) {
  auto next = the_machine().allocations.upper_bound(address);
  if (next == the_machine().allocations.begin())
    return nullptr;
  allocation& memory = (--next)->second;
  return address + bytes <= memory.start + memory.bytes ? &memory : nullptr;
}

std::byte* reach(CUdeviceptr address) {
  return reinterpret_cast<std::byte*>(address + arena_bytes);
}

void free_allocations_of(CUcontext context) {
  for (const auto& [start, memory] : std::map(the_machine().allocations))
    if (memory.owner == context)
      discard(memory);
}

} // namespace stand_in

using namespace stand_in;

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return allocate(__func__, kind::device, address, bytes);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return allocate(__func__, kind::managed, address, bytes);
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream /*stream*/) {
  return allocate(__func__, kind::pool, address, bytes);
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return allocate(__func__, kind::pinned, reinterpret_cast<CUdeviceptr*>(address), bytes);
}

CUresult cuMemFree(CUdeviceptr address) {
  return release(__func__, address, {kind::device, kind::managed, kind::pool});
}

CUresult cuMemFreeHost(void* address) {
  return release(__func__, reinterpret_cast<CUdeviceptr>(address), {kind::pinned});
}

// Virtual memory, as far as one mapping for each reservation. A handle is a file.

CUresult cuMemGetAllocationGranularity(std::size_t* bytes, const CUmemAllocationProp* /*wishes*/,
                                       CUmemAllocationGranularity_flags /*which*/) {
  *bytes = granularity;
  return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr* address, std::size_t bytes, std::size_t /*alignment*/,
                             CUdeviceptr /*hint*/, unsigned long long /*flags*/) {
  return allocate(__func__, kind::virtual_memory, address, bytes);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp* /*wishes*/, unsigned long long /*flags*/) {
  *handle = make_file(bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, std::size_t bytes, std::size_t /*offset*/,
                  CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
  return enter(__func__, needs::initialisation, [&] {
    attach(*find_allocation(address, bytes), ::dup(static_cast<int>(handle)));
    return CUDA_SUCCESS;
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* /*access*/,
                        std::size_t /*count*/) {
  return enter(__func__, needs::initialisation, [&] {
    return find_allocation(address, bytes) != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return ::close(static_cast<int>(handle)) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemUnmap(CUdeviceptr address, std::size_t bytes) {
  map_at(address + arena_bytes, bytes, -1);
  return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, std::size_t /*bytes*/) {
  return release(__func__, address, {kind::virtual_memory});
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results,
                                CUdeviceptr address) {
  return enter(__func__, needs::initialisation, [&] {
    const allocation* const found = find_allocation(address);
    const allocation none{kind::device, 0, 0, nullptr, 0, 0};
    for (unsigned index = 0; index < count; ++index)
      if (!answer(attributes[index], results[index], found != nullptr ? *found : none))
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
  });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr address) {
  return enter(__func__, needs::context, [&] {
    const allocation* const memory = find_allocation(address);
    struct stat facts{};
    if (memory == nullptr || memory->what != kind::device || memory->start != address ||
        ::fstat(memory->file, &facts) != 0)
      return CUDA_ERROR_INVALID_VALUE;
    *handle = std::bit_cast<CUipcMemHandle>(
        ticket{::getpid(), memory->file, facts.st_ino, address, memory->bytes, {}});
    return CUDA_SUCCESS;
  });
}

CUresult cuIpcOpenMemHandle(CUdeviceptr* address, CUipcMemHandle handle, unsigned flags) {
  return enter(__func__, needs::context, [&] {
    return flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS ? import(address, handle)
                                                       : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return release(__func__, address, {kind::imported});
}
