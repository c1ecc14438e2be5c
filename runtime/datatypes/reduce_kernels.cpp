#include "runtime/datatypes/reduce_kernels.hpp"

#include "runtime/datatypes/combinations.hpp"

#include <functional>

namespace missive {
namespace {

using numbers::native;

template <class Combine>
struct each {
  template <std::size_t Register>
  [[gnu::always_inline]] static void run(void* out, const void* left, const void* right,
                                         std::size_t count) {
    // The arrays are the same or apart, so no iteration depends on another.
#if !defined(__clang__)
#pragma GCC ivdep
#endif
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t at = index * Combine::size;
      Combine::one(static_cast<std::byte*>(out) + at, static_cast<const std::byte*>(left) + at,
                   static_cast<const std::byte*>(right) + at);
    }
  }
};

template <bool Right>
void take_operand(void* out, const void* left, const void* right, std::size_t bytes) noexcept {
  const void* taken = Right ? right : left;
  if (out != taken && bytes != 0)
    std::memcpy(out, taken, bytes);
}

/// Fills in the kernels of one scalar.
struct row_filler {
  static constexpr bool takes_wide_numbers = true;

  template <class Combine, instruction_set Widest>
  void add(reduce_op op) {
    row[static_cast<std::size_t>(op)] = {
        compiled_for<reduce_kernel, each<Combine>, Widest>(instructions), Combine::size};
  }

  std::array<sized_kernel, reduce_op_count>& row;
  instruction_set instructions;
};

/// `minloc` or `maxloc`. Of equal values, the one with the lower index wins.
template <class Value, class Index, class Better, bool Padded>
struct locate {
  struct pair {
    Value value;
    Index index;
  };
  static constexpr std::size_t index_at = Padded ? offsetof(pair, index) : sizeof(Value);
  static constexpr std::size_t size = Padded ? sizeof(pair) : sizeof(Value) + sizeof(Index);

  [[gnu::always_inline]] static void one(std::byte* out, const std::byte* left,
                                         const std::byte* right) {
    const pair a{native<Value>::load(left), native<Index>::load(left + index_at)};
    const pair b{native<Value>::load(right), native<Index>::load(right + index_at)};
    const bool right_wins =
        Better{}(b.value, a.value) | ((b.value == a.value) & (b.index < a.index));
    // Indexing, since data would make a branch unpredictable.
    const std::byte* winner = std::array{left, right}[right_wins];
    std::memmove(out, winner, sizeof(Value));
    std::memmove(out + index_at, winner + index_at, sizeof(Index));
  }
};

template <class Value, class Index, class Better>
reduce_kernel locator(bool padded) {
  if (padded)
    return versions::baseline<each<locate<Value, Index, Better, true>>>;
  return versions::baseline<each<locate<Value, Index, Better, false>>>;
}

template <class Value, class Index>
sized_kernel pair_kernel(reduce_op op, bool padded) {
  return {op == reduce_op::minloc ? locator<Value, Index, std::less<>>(padded)
                                  : locator<Value, Index, std::greater<>>(padded),
          sizeof(Value) + sizeof(Index)};
}

struct known_pair {
  element kind;
  sized_kernel (*find)(reduce_op op, bool padded);
};

constexpr std::array known_pairs{
    known_pair{{scalar::float64, scalar::int32}, pair_kernel<double, std::int32_t>},
    known_pair{{scalar::float32, scalar::int32}, pair_kernel<float, std::int32_t>},
    known_pair{{scalar::int32, scalar::int32}, pair_kernel<std::int32_t, std::int32_t>},
    known_pair{{scalar::int64, scalar::int32}, pair_kernel<std::int64_t, std::int32_t>},
    known_pair{{scalar::int16, scalar::int32}, pair_kernel<std::int16_t, std::int32_t>},
    known_pair{{scalar::long_double, scalar::int32}, pair_kernel<long double, std::int32_t>},
    known_pair{{scalar::float32, scalar::float32}, pair_kernel<float, float>},
    known_pair{{scalar::float64, scalar::float64}, pair_kernel<double, double>},
    known_pair{{scalar::float64, scalar::int64}, pair_kernel<double, std::int64_t>},
    known_pair{{scalar::int64, scalar::int64}, pair_kernel<std::int64_t, std::int64_t>},
};

} // namespace

kernel_table::kernel_table(instruction_set instructions) noexcept {
  for (std::size_t kind = 0; kind < scalar_count; ++kind) {
    row_filler filler{kernels_[kind], instructions};
    filler.row[static_cast<std::size_t>(reduce_op::replace)] = {take_operand<true>, 1};
    filler.row[static_cast<std::size_t>(reduce_op::no_op)] = {take_operand<false>, 1};
    combinations::catalog<row_filler>{filler}.list(static_cast<scalar>(kind));
  }
}

sized_kernel kernel_table::find_for_pairs(reduce_op op, const element& operand,
                                          bool padded) noexcept {
  if (op == reduce_op::minloc || op == reduce_op::maxloc)
    for (const known_pair& known : known_pairs)
      if (known.kind == operand)
        return known.find(op, padded);
  return {};
}

} // namespace missive
