#include "mpi_shim/fortran/hooks.hpp"

#include "mpi_shim/core/process.hpp"
#include "mpi_shim/fortran/boxes.hpp"

#include <atomic>
#include <bit>
#include <map>
#include <memory>
#include <mutex>

namespace missive::mpi {
namespace {

struct box {
  MPI_Aint number;
  int attributes = 0;
};

static_assert(std::endian::native == std::endian::little,
              "C reads an attribute from MPI_ATTR_PUT as an int at the same address");

struct shelf {
  std::mutex lock;
  std::map<void*, std::unique_ptr<box>> boxes;
};

/// Spares programs without Fortran the lock.
constinit std::atomic<bool> has_boxes = false;

/// Removes the box if that leaves it without attributes.
void count_attributes(void* value, int change) noexcept {
  if (!has_boxes.load(std::memory_order_relaxed))
    return;
  auto& [lock, boxes] = process_wide<shelf>();
  const std::lock_guard guard(lock);
  const auto found = boxes.find(value);
  if (found != boxes.end() && (found->second->attributes += change) == 0)
    boxes.erase(found);
}

} // namespace

void retain_box(void* value) noexcept {
  count_attributes(value, 1);
}

void release_box(void* value) noexcept {
  count_attributes(value, -1);
}

} // namespace missive::mpi

namespace missive::fortran {

void* missive_fortran_box(MPI_Aint number) noexcept {
  auto made = std::make_unique<mpi::box>(number);
  void* const address = &made->number;
  auto& [lock, boxes] = mpi::process_wide<mpi::shelf>();
  const std::lock_guard guard(lock);
  boxes.emplace(address, std::move(made));
  mpi::has_boxes.store(true, std::memory_order_relaxed);
  return address;
}

void missive_fortran_discard_box(void* box) noexcept {
  mpi::count_attributes(box, 0);
}

MPI_Aint missive_fortran_unbox(void* value) noexcept {
  auto& [lock, boxes] = mpi::process_wide<mpi::shelf>();
  const std::lock_guard guard(lock);
  const auto found = boxes.find(value);
  return found != boxes.end() ? found->second->number : reinterpret_cast<MPI_Aint>(value);
}

} // namespace missive::fortran
