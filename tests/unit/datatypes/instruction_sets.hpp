#pragma once

#include "runtime/datatypes/instruction_set.hpp"

#include <vector>

namespace missive::test {

/// Every instruction set that this processor can run.
inline std::vector<instruction_set> instruction_sets() {
  std::vector sets{instruction_set::baseline, instruction_set::avx2, instruction_set::avx512};
  std::erase_if(sets, [](instruction_set set) { return set > best_instruction_set(); });
  return sets;
}

} // namespace missive::test
