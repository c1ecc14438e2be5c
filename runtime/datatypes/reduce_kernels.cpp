#include "runtime/datatypes/reduce_kernels.hpp"

#include "runtime/datatypes/numbers.hpp"

#include <functional>

namespace missive {
namespace {

using numbers::native;

struct larger {
  auto operator()(auto left, auto right) const { return right > left ? right : left; }
};

struct smaller {
  auto operator()(auto left, auto right) const { return right < left ? right : left; }
};

/// Narrow unsigned operands would be promoted to `int`, whose product can overflow.
struct wrapping_product {
  auto operator()(auto left, auto right) const { return 1U * left * right; }
};

template <class Bitwise>
struct logical {
  auto operator()(auto left, auto right) const { return Bitwise{}(left != 0, right != 0); }
};

template <class Number, class Operator>
struct combine {
  static constexpr std::size_t size = Number::size;

  [[gnu::always_inline]] static void one(std::byte* out, const std::byte* left,
                                         const std::byte* right) {
    Number::store(out, Operator{}(Number::load(left), Number::load(right)));
  }
};

template <class Part, class Operator>
struct combine_complex {
  static constexpr std::size_t size = 2 * Part::size;

  [[gnu::always_inline]] static void one(std::byte* out, const std::byte* left,
                                         const std::byte* right) {
    const auto a = Part::load(left);
    const auto b = Part::load(left + Part::size);
    const auto c = Part::load(right);
    const auto d = Part::load(right + Part::size);
    constexpr bool is_sum = std::is_same_v<Operator, std::plus<>>;
    Part::store(out, is_sum ? a + c : a * c - b * d);
    Part::store(out + Part::size, is_sum ? b + d : a * d + b * c);
  }
};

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
class row_filler {
public:
  row_filler(std::array<sized_kernel, reduce_op_count>& row, instruction_set instructions)
      : row_(row), instructions_(instructions) {}

  /// Only ordering depends on the sign, so signed integers share the rest, and wrap.
  template <class Integer, class Unsigned = Integer>
  void integer() {
    truth<Unsigned>();
    ordered<native<Integer>>();
    set<native<Unsigned>, std::plus<>>(reduce_op::sum);
    set<native<Unsigned>, wrapping_product>(reduce_op::product);
  }

  template <class Unsigned>
  void truth() {
    set<native<Unsigned>, logical<std::bit_and<>>>(reduce_op::logical_and);
    set<native<Unsigned>, logical<std::bit_or<>>>(reduce_op::logical_or);
    set<native<Unsigned>, logical<std::bit_xor<>>>(reduce_op::logical_xor);
    set<native<Unsigned>, std::bit_and<>>(reduce_op::bitwise_and);
    set<native<Unsigned>, std::bit_or<>>(reduce_op::bitwise_or);
    set<native<Unsigned>, std::bit_xor<>>(reduce_op::bitwise_xor);
  }

  template <class Number>
  void real() {
    ordered<Number>();
    set<Number, std::plus<>>(reduce_op::sum);
    set<Number, std::multiplies<>>(reduce_op::product);
  }

  template <class Part>
  void complex() {
    install<combine_complex<Part, std::plus<>>, widest<Part>>(reduce_op::sum);
    // With AVX-512 the compiler would fuse multiplies and adds, and hosts would disagree.
    constexpr instruction_set unfused = std::min(widest<Part>, instruction_set::avx2);
    install<combine_complex<Part, std::multiplies<>>, unfused>(reduce_op::product);
  }

  void copies() {
    row_[static_cast<std::size_t>(reduce_op::replace)] = {take_operand<true>, 1};
    row_[static_cast<std::size_t>(reduce_op::no_op)] = {take_operand<false>, 1};
  }

private:
  template <class Number>
  static constexpr instruction_set widest =
      Number::size <= 8 ? instruction_set::avx512 : instruction_set::baseline;

  template <class Number>
  void ordered() {
    set<Number, larger>(reduce_op::max);
    set<Number, smaller>(reduce_op::min);
  }

  template <class Number, class Operator>
  void set(reduce_op op) {
    install<combine<Number, Operator>, widest<Number>>(op);
  }

  template <class Combine, instruction_set Widest>
  void install(reduce_op op) {
    row_[static_cast<std::size_t>(op)] = {
        compiled_for<reduce_kernel, each<Combine>, Widest>(instructions_), Combine::size};
  }

  std::array<sized_kernel, reduce_op_count>& row_;
  instruction_set instructions_;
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
  const auto row = [&](scalar kind) {
    row_filler filler(kernels_[static_cast<std::size_t>(kind)], instructions);
    filler.copies();
    return filler;
  };
  row(scalar::int8).integer<std::int8_t, std::uint8_t>();
  row(scalar::int16).integer<std::int16_t, std::uint16_t>();
  row(scalar::int32).integer<std::int32_t, std::uint32_t>();
  row(scalar::int64).integer<std::int64_t, std::uint64_t>();
  row(scalar::int128).integer<numbers::int128, numbers::uint128>();
  row(scalar::uint8).integer<std::uint8_t>();
  row(scalar::uint16).integer<std::uint16_t>();
  row(scalar::uint32).integer<std::uint32_t>();
  row(scalar::uint64).integer<std::uint64_t>();
  row(scalar::uint128).integer<numbers::uint128>();
  row(scalar::float16).real<numbers::float16>();
  row(scalar::bfloat16).real<numbers::bfloat16>();
  row(scalar::float32).real<native<float>>();
  row(scalar::float64).real<native<double>>();
  row(scalar::long_double).real<native<long double>>();
  row(scalar::float128).real<native<numbers::float128>>();
  row(scalar::complex_float16).complex<numbers::float16>();
  row(scalar::complex_bfloat16).complex<numbers::bfloat16>();
  row(scalar::complex_float32).complex<native<float>>();
  row(scalar::complex_float64).complex<native<double>>();
  row(scalar::complex_long_double).complex<native<long double>>();
  row(scalar::complex_float128).complex<native<numbers::float128>>();
  row(scalar::boolean).truth<std::uint8_t>();
  row(scalar::byte).integer<std::uint8_t>();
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
