#include "bench/rows/shared_mapping.hpp"

#include "bench/rows/world.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <string>

namespace missive::bench {

shared_mapping::shared_mapping(std::size_t size) : size_(size) {
  const bool is_owner = world_rank() == 0;
  int descriptor = -1;
  if (is_owner) {
    descriptor = memfd_create("rows", MFD_CLOEXEC);
    require(descriptor >= 0, "memfd_create");
    require(ftruncate(descriptor, static_cast<off_t>(size)) == 0, "ftruncate");
  }
  std::array<int, 2> owner{getpid(), descriptor};
  MPI_Bcast(owner.data(), 2, MPI_INT, 0, MPI_COMM_WORLD);
  if (!is_owner) {
    const auto path = "/proc/" + std::to_string(owner[0]) + "/fd/" + std::to_string(owner[1]);
    descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
    require(descriptor >= 0, "opening rank 0's memory (all ranks must be on one host)");
  }
  void* address =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, 0);
  require(address != MAP_FAILED, "mmap");
  data_ = static_cast<std::byte*>(address);
  MPI_Barrier(MPI_COMM_WORLD);
  close(descriptor);
}

shared_mapping::~shared_mapping() {
  munmap(data_, size_);
}

} // namespace missive::bench
