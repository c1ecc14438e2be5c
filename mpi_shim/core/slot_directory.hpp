#pragma once

#include "mpi_shim/core/failure.hpp"

#include <traits.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <span>

namespace missive::mpi {

/// The handle that names a slot. A vacant slot holds its next handle with the lowest bit flipped,
/// which nobody can look up there, because that is the index of another slot.
class slot_key {
public:
  [[nodiscard]] abi::handle_bits get() const noexcept {
    return bits_.load(std::memory_order_relaxed);
  }
  void set(abi::handle_bits bits) noexcept { bits_.store(bits, std::memory_order_relaxed); }

  abi::handle_bits occupy() noexcept {
    const abi::handle_bits handle = get() ^ 1;
    set(handle);
    return handle;
  }

  /// Makes `handle`, the slot's current one, stale. The next is of `kind` and a later generation.
  void vacate(abi::handle_bits handle, handle_kind kind) noexcept {
    relabel((handle + (abi::handle_bits{1} << index_bits)) ^ 1, kind);
  }

  /// Stores the bits of `kind` that have the serial number of `handle`.
  void relabel(abi::handle_bits handle, handle_kind kind) noexcept {
    set(abi::dynamic_prefix(kind) | (handle % (abi::handle_bits{1} << serial_bits)));
  }

private:
  std::atomic<abi::handle_bits> bits_;
};

/// Finds slots by handle in two loads. A `Slot` has a `slot_key key`, never moves and is never
/// freed, so any thread may look up any bits. A static one takes no memory until it grows.
template <class Slot>
class slot_directory {
public:
  static constexpr std::size_t chunk_size = 128;

  [[nodiscard]] Slot* find(abi::handle_bits handle) const noexcept {
    const std::size_t index = handle % capacity;
    Slot* const chunk = chunks_[index / chunk_size].load(std::memory_order_acquire);
    if (chunk == nullptr) [[unlikely]]
      return nullptr;
    Slot& slot = chunk[index % chunk_size];
    return slot.key.get() == handle ? &slot : nullptr;
  }

  /// Adds vacant slots, which the caller hands out.
  [[nodiscard]] std::span<Slot> grow(handle_kind kind) {
    const std::size_t number = chunk_count_.fetch_add(1, std::memory_order_relaxed);
    if (number >= chunks_.size())
      reject(MPI_ERR_NO_MEM, "all {} handles of this kind are in use; free some", capacity);
    const std::span<Slot> chunk(new Slot[chunk_size], chunk_size);
    for (std::size_t offset = 0; offset < chunk_size; ++offset)
      chunk[offset].key.relabel(static_cast<abi::handle_bits>(number * chunk_size + offset) ^ 1,
                                kind);
    chunks_[number].store(chunk.data(), std::memory_order_release);
    return chunk;
  }

  /// No other thread may use the directory meanwhile.
  void make_all_stale(handle_kind kind) noexcept {
    for_each([&](Slot& named) { named.key.vacate(named.key.get(), kind); });
  }

  /// Visits the slots that a handle names, under the same rule.
  template <class Visitor>
  void for_each(Visitor visit) {
    for (std::size_t index = 0; index < capacity; ++index) {
      Slot* const chunk = chunks_[index / chunk_size].load(std::memory_order_relaxed);
      if (chunk == nullptr)
        return;
      if (Slot& slot = chunk[index % chunk_size]; slot.key.get() % capacity == index)
        visit(slot);
    }
  }

private:
  static constexpr std::size_t capacity = std::size_t{1} << index_bits;

  std::array<std::atomic<Slot*>, capacity / chunk_size> chunks_{};
  std::atomic<std::size_t> chunk_count_ = 0;
};

} // namespace missive::mpi
