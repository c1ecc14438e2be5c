#include "bench/rows/buffer.hpp"

#include <cstdlib>
#include <cstring>

namespace missive::bench {
namespace {

constexpr std::size_t word_size = sizeof(std::uint64_t);

constexpr std::uint64_t pattern_word(std::uint64_t seed, std::size_t offset) {
  return (seed * 0xd1342543de82ef95U) + (offset / word_size * 0x9e3779b97f4a7c15U);
}

} // namespace

void fill(std::span<std::byte> bytes, std::uint64_t seed) {
  std::size_t offset = 0;
  for (; offset + word_size <= bytes.size(); offset += word_size) {
    const auto word = pattern_word(seed, offset);
    std::memcpy(bytes.data() + offset, &word, word_size);
  }
  const auto last = pattern_word(seed, offset);
  std::memcpy(bytes.data() + offset, &last, bytes.size() - offset);
}

bool holds(std::span<const std::byte> bytes, std::uint64_t seed) {
  std::size_t offset = 0;
  for (; offset + word_size <= bytes.size(); offset += word_size) {
    const auto word = pattern_word(seed, offset);
    if (std::memcmp(bytes.data() + offset, &word, word_size) != 0)
      return false;
  }
  const auto last = pattern_word(seed, offset);
  return std::memcmp(bytes.data() + offset, &last, bytes.size() - offset) == 0;
}

buffer::buffer(std::size_t size, const parameters& given, std::size_t misalignment)
    : offset_(given.unaligned ? misalignment : 0), capacity_(round_up(size + offset_, page)),
      memory_(given.memory), fresh_(given.fresh) {
  if (memory_ == memory_kind::shared) {
    mapping_ = std::make_unique<shared_mapping>(capacity_ * static_cast<std::size_t>(world_size()));
    bytes_ = {data_of(world_rank()), size};
    return;
  }
  if (memory_ == memory_kind::mpi)
    MPI_Alloc_mem(static_cast<MPI_Aint>(capacity_), MPI_INFO_NULL,
                  static_cast<void*>(&allocation_));
  else
    allocation_ = std::aligned_alloc(page, capacity_);
  if (allocation_ == nullptr)
    throw std::bad_alloc();
  bytes_ = {static_cast<std::byte*>(allocation_) + offset_, size};
}

buffer::~buffer() {
  if (memory_ == memory_kind::mpi)
    MPI_Free_mem(allocation_);
  else
    std::free(allocation_);
}

void buffer::write_lines() const {
  volatile std::byte* const first = bytes_.data();
  for (std::size_t offset = 0; offset < bytes_.size(); offset += cache_line) {
    const std::byte kept = first[offset];
    first[offset] = kept;
  }
}

void buffer::read_lines() const {
  const volatile std::byte* const first = bytes_.data();
  for (std::size_t offset = 0; offset < bytes_.size(); offset += cache_line) {
    [[maybe_unused]] const std::byte seen = first[offset];
  }
}

} // namespace missive::bench
