#pragma once

#include "runtime/datatypes/combinations.hpp"
#include "runtime/datatypes/plan.hpp"

// The bodies of the GPU's kernels. They compile for the host too. Of `threads` in all, each does
// the items from its own number on, `threads` apart, so that neighbours touch neighbouring memory.

namespace missive::device::kernels {

/// The tables of a `plan`, wherever they are.
struct layout {
  const plan::step* steps;
  const std::uint32_t* offsets;
  const plan::member* members;
  std::size_t last_step;
};

struct run {
  distance place;
  std::size_t bytes;
};

/// Where byte `offset` of the packed stream lies, and how many follow it without a gap.
MISSIVE_ANYWHERE inline run find_run(const layout& tables, std::size_t offset) {
  const plan::step* step = &tables.steps[tables.last_step];
  distance place = 0;
  while (step->kind != plan::step_kind::run) {
    if (step->kind == plan::step_kind::sequence) {
      const plan::member* const first = &tables.members[step->first];
      std::size_t low = 0;
      for (std::size_t high = step->count - 1; low < high;) {
        const std::size_t middle = (low + high) / 2;
        if (first[middle].end <= offset)
          low = middle + 1;
        else
          high = middle;
      }
      const std::size_t start = low == 0 ? 0 : first[low - 1].end;
      place += first[low].place;
      if (first[low].item == plan::no_step)
        return {place + (offset - start), first[low].end - offset};
      offset -= start;
      step = &tables.steps[first[low].item];
    } else {
      const plan::step* const item = &tables.steps[step->item];
      const std::size_t index = offset / item->bytes;
      place += step->kind == plan::step_kind::strided ? index * step->stride
                                                      : tables.offsets[step->first + index];
      offset -= index * item->bytes;
      step = item;
    }
  }
  return {place + offset, step->bytes - offset};
}

template <std::size_t Bytes>
struct alignas(Bytes) word {
  std::byte bytes[Bytes]; // NOLINT(modernize-avoid-c-arrays)
};

/// Packs or unpacks bytes [offset, offset + bytes) of a stream, to or from `flat`.
struct move {
  static constexpr const char* name = "missive_move";

  layout tables;
  /// The plan's origin in the array.
  std::uintptr_t memory;
  std::byte* flat;
  std::size_t offset;
  std::size_t bytes;
  /// A power of two up to 16 that divides every address and length involved.
  unsigned unit;
  bool packs;

  MISSIVE_ANYWHERE void operator()(std::size_t thread, std::size_t threads) const {
    switch (unit) {
    case 16:
      return in_words<16>(thread, threads);
    case 8:
      return in_words<8>(thread, threads);
    case 4:
      return in_words<4>(thread, threads);
    case 2:
      return in_words<2>(thread, threads);
    default:
      return in_words<1>(thread, threads);
    }
  }

  template <std::size_t Unit>
  MISSIVE_ANYWHERE void in_words(std::size_t thread, std::size_t threads) const {
    for (std::size_t at = thread * Unit; at < bytes; at += threads * Unit) {
      auto& laid_out = *reinterpret_cast<word<Unit>*>(memory + find_run(tables, offset + at).place);
      auto& packed = *reinterpret_cast<word<Unit>*>(flat + at);
      if (packs)
        packed = laid_out;
      else
        laid_out = packed;
    }
  }
};

/// out[i] = left[i] op right[i], for arrays that are aligned to the size of their scalar.
struct reduce {
  static constexpr const char* name = "missive_reduce";

  void* out;
  const void* left;
  const void* right;
  std::size_t count;
  scalar kind;
  reduce_op op;

  /// Returns whether there is such an operation.
  MISSIVE_ANYWHERE bool operator()(std::size_t thread, std::size_t threads) const {
    share own{*this, thread, threads, false};
    combinations::catalog<share>{own}.list(kind);
    return own.is_done;
  }

  struct share {
    static constexpr bool takes_wide_numbers = false;

    template <class Combine, instruction_set>
    MISSIVE_ANYWHERE void add(reduce_op candidate) {
      using item = word<Combine::size>;
      if (candidate != whole.op)
        return;
      for (std::size_t index = thread; index < whole.count; index += threads) {
        const item one = static_cast<const item*>(whole.left)[index];
        const item other = static_cast<const item*>(whole.right)[index];
        item result;
        Combine::one(result.bytes, one.bytes, other.bytes);
        static_cast<item*>(whole.out)[index] = result;
      }
      is_done = true;
    }

    const reduce& whole;
    std::size_t thread;
    std::size_t threads;
    bool is_done;
  };
};

} // namespace missive::device::kernels
