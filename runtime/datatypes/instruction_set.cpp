#include "runtime/datatypes/instruction_set.hpp"

namespace missive {

instruction_set best_instruction_set() noexcept {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi2") &&
      __builtin_cpu_supports("bmi2"))
    return instruction_set::avx512;
  if (__builtin_cpu_supports("avx2"))
    return instruction_set::avx2;
#endif
  return instruction_set::baseline;
}

} // namespace missive
