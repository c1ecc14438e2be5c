#include "runtime/datatypes/scalar.hpp"

#include <array>

namespace missive {
namespace {

struct scalar_facts {
  const char* name;
  std::size_t size;
  std::size_t alignment;
};

constexpr std::array<scalar_facts, scalar_count> scalars{{
    {"int8", 1, 1},
    {"int16", 2, 2},
    {"int32", 4, 4},
    {"int64", 8, 8},
    {"int128", 16, 16},
    {"uint8", 1, 1},
    {"uint16", 2, 2},
    {"uint32", 4, 4},
    {"uint64", 8, 8},
    {"uint128", 16, 16},
    {"float16", 2, 2},
    {"bfloat16", 2, 2},
    {"float32", 4, 4},
    {"float64", 8, 8},
    {"long double", sizeof(long double), alignof(long double)},
    {"float128", 16, 16},
    {"complex float16", 4, 2},
    {"complex bfloat16", 4, 2},
    {"complex float32", 8, 4},
    {"complex float64", 16, 8},
    {"complex long double", 2 * sizeof(long double), alignof(long double)},
    {"complex float128", 32, 16},
    {"bool", 1, 1},
    {"byte", 1, 1},
}};

const scalar_facts& facts_of(scalar kind) {
  return scalars[static_cast<std::size_t>(kind)];
}

} // namespace

std::size_t size_of(scalar kind) noexcept {
  return facts_of(kind).size;
}
std::size_t alignment_of(scalar kind) noexcept {
  return facts_of(kind).alignment;
}
const char* name_of(scalar kind) noexcept {
  return facts_of(kind).name;
}

} // namespace missive
