#include "mpi_shim/fortran/sections/shape.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace missive::fortran {
namespace {

/// A size that the compiler knows makes the usual elements one move each.
void copy_run(std::byte* to, const std::byte* from, std::ptrdiff_t bytes) noexcept {
  if (bytes == 8)
    std::memcpy(to, from, 8);
  else if (bytes == 4)
    std::memcpy(to, from, 4);
  else
    std::memcpy(to, from, bytes);
}

} // namespace

// An array that isn't allocated has no bounds.
shape::shape(const descriptor* array) noexcept
    : first_(static_cast<std::byte*>(address_of(array))), run_(array->element_size),
      is_foreign_(first_ != nullptr && !array->is_from_gfortran()) {
  for (int index = 0; first_ != nullptr && !is_foreign_ && index < array->rank; ++index) {
    const auto& [stride, lower_bound, upper_bound] = array->dimensions[index];
    add({upper_bound - lower_bound + 1, stride * std::max(array->span, array->element_size)});
  }
}

shape::shape(const c_descriptor* array) noexcept
    : first_(static_cast<std::byte*>(address_of(array))), run_(array->element_size) {
  for (int index = 0; first_ != nullptr && index < array->rank; ++index)
    add({array->dimensions[index].extent, array->dimensions[index].byte_stride});
}

void shape::add(level next) noexcept {
  // It is empty, or of assumed size.
  if (next.count <= 0 || run_ == 0)
    run_ = depth_ = 0;
  else if (depth_ == 0 && next.stride == run_)
    run_ *= next.count;
  else if (next.count > 1)
    levels_[depth_++] = next;
}

std::size_t shape::bytes() const noexcept {
  std::ptrdiff_t total = run_;
  for (int index = 0; index < depth_; ++index)
    total *= levels_[index].count;
  return total;
}

template <class Visitor>
void shape::for_each_run(const Visitor& visit) const noexcept {
  std::array<std::ptrdiff_t, descriptor::most_dimensions> position{};
  const auto [count, stride] = levels_[0];
  const std::ptrdiff_t run = run_;
  std::ptrdiff_t row = 0;
  for (std::ptrdiff_t packed = 0;;) {
    for (std::ptrdiff_t index = 0; index < count; ++index, packed += run)
      visit(first_ + row + (index * stride), packed, run);
    int outer = 1;
    for (; outer < depth_ && ++position[outer] == levels_[outer].count; ++outer) {
      row -= (levels_[outer].count - 1) * levels_[outer].stride;
      position[outer] = 0;
    }
    if (outer == depth_)
      return;
    row += levels_[outer].stride;
  }
}

void shape::gather(std::byte* packed) const noexcept {
  for_each_run([=](const std::byte* run, std::ptrdiff_t offset, std::ptrdiff_t length) {
    copy_run(packed + offset, run, length);
  });
}

void shape::scatter(const std::byte* packed) const noexcept {
  for_each_run([=](std::byte* run, std::ptrdiff_t offset, std::ptrdiff_t length) {
    copy_run(run, packed + offset, length);
  });
}

void shape::scatter_changes(const std::byte* packed, const std::byte* original) const noexcept {
  for_each_run([=](std::byte* run, std::ptrdiff_t offset, std::ptrdiff_t length) {
    for (std::ptrdiff_t index = 0; index < length; ++index)
      if (packed[offset + index] != original[offset + index])
        run[index] = packed[offset + index];
  });
}

MPI_Datatype shape::describe(MPI_Count count, MPI_Datatype element, std::ptrdiff_t size) const {
  // The elements fill some whole slices of the outermost level, then some of the next, and so on.
  constexpr std::size_t most = descriptor::most_dimensions + 1;
  std::array<MPI_Datatype, most> slices{element};
  std::array<MPI_Count, most> slice_sizes{1};
  std::array<level, most> all{level{run_ / size, size}};
  std::copy_n(levels_, depth_, all.begin() + 1);
  for (int index = 0; index < depth_; ++index) {
    const auto [repeats, stride] = all[index];
    PMPI_Type_create_hvector_c(repeats, 1, stride, slices[index], &slices[index + 1]);
    slice_sizes[index + 1] = slice_sizes[index] * repeats;
  }

  std::array<MPI_Datatype, most> parts{};
  std::array<MPI_Aint, most> offsets{};
  int part_count = 0;
  MPI_Aint offset = 0;
  for (int index = depth_; count > 0; --index) {
    if (const MPI_Count whole = count / slice_sizes[index]; whole > 0) {
      PMPI_Type_create_hvector_c(whole, 1, all[index].stride, slices[index], &parts[part_count]);
      offsets[part_count++] = offset;
      offset += whole * all[index].stride;
      count %= slice_sizes[index];
    }
  }

  MPI_Datatype result = parts[0];
  if (part_count > 1) {
    std::array<int, most> ones{};
    ones.fill(1);
    PMPI_Type_create_struct(part_count, ones.data(), offsets.data(), parts.data(), &result);
    for (int index = 0; index < part_count; ++index)
      PMPI_Type_free(&parts[index]);
  }
  for (int index = 1; index <= depth_; ++index)
    PMPI_Type_free(&slices[index]);
  PMPI_Type_commit(&result);
  return result;
}

} // namespace missive::fortran
