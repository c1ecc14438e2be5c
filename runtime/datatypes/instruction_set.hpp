#pragma once

#include <cstdint>

// Vector code is written once, as a struct with an always-inlined `run`, and compiled for each
// instruction set by `compiled_for`. An ifunc would be resolved before a sanitizer has started,
// and would leave tests no way to run the narrower versions.

#if defined(__x86_64__)
#define MISSIVE_AVX2 gnu::target("avx2")
#define MISSIVE_AVX512 gnu::target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi2,popcnt")
#endif

namespace missive {

/// Each includes those before it. Anything but x86-64 has only the baseline.
enum class instruction_set : std::uint8_t { baseline, avx2, avx512 };

[[nodiscard]] instruction_set best_instruction_set() noexcept;

namespace versions {

template <class Code, class... Arguments>
void baseline(Arguments... arguments) noexcept {
  Code::template run<16>(arguments...);
}

#if defined(__x86_64__)
template <class Code, class... Arguments>
[[MISSIVE_AVX2]] void avx2(Arguments... arguments) noexcept {
  Code::template run<32>(arguments...);
}

template <class Code, class... Arguments>
[[MISSIVE_AVX512]] void avx512(Arguments... arguments) noexcept {
  Code::template run<64>(arguments...);
}
#endif

} // namespace versions

/// `Code::run<bytes in a vector register>`, compiled for `wanted` or, if that is less, `Widest`.
template <class Function, class Code, instruction_set Widest = instruction_set::avx512>
[[nodiscard]] constexpr Function compiled_for([[maybe_unused]] instruction_set wanted) noexcept {
#if defined(__x86_64__)
  if constexpr (Widest >= instruction_set::avx512)
    if (wanted >= instruction_set::avx512)
      return versions::avx512<Code>;
  if constexpr (Widest >= instruction_set::avx2)
    if (wanted >= instruction_set::avx2)
      return versions::avx2<Code>;
#endif
  return versions::baseline<Code>;
}

} // namespace missive
