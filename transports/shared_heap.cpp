#include "transports/shared_heap.hpp"

#include "base/error.hpp"

#include <sys/mman.h>

#include <utility>

namespace missive {

mapping::mapping(int file, block_name name) : name_(name) {
  void* const address = ::mmap(nullptr, name.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file,
                               static_cast<off_t>(name.offset));
  if (address == MAP_FAILED)
    fail_with_errno(format("map {} bytes of shared memory", name.bytes));
  data_ = static_cast<std::byte*>(address);
  // A core dump would allocate every page that nobody has touched.
  ::madvise(address, name.bytes, MADV_DONTDUMP);
}

mapping::mapping(mapping&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), name_(other.name_) {}

mapping& mapping::operator=(mapping&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(name_, other.name_);
  return *this;
}

mapping::~mapping() {
  if (data_ != nullptr)
    ::munmap(data_, name_.bytes);
}

void mapping::discard() noexcept {
  ::madvise(data_, name_.bytes, MADV_REMOVE);
}

} // namespace missive
