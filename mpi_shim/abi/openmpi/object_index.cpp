#include <traits.hpp>

#include <bitset>

namespace missive::mpi::abi {
namespace {

/// Whether the index's multiplier gives every object a place of its own.
bool try_to_fill(object_index& index) noexcept {
  std::bitset<std::size_t{1} << object_index::hash_bits> taken;
  const auto place = [&](handle_bits bits, std::size_t number) {
    const std::size_t hash = index.hash(bits);
    const bool was_free = !taken[hash];
    taken[hash] = true;
    index.numbers[hash] = static_cast<std::uint8_t>(number);
    return was_free;
  };
  index.numbers.fill(0);
  // `predefined_slot` must be the identity on these two.
  if (!place(0, 0) || !place(1, 1))
    return false;
  for (const std::span<const void* const> objects : objects_of_all_kinds)
    for (std::size_t number = 0; number < objects.size(); ++number)
      if (!place(to_bits(objects[number]), number))
        return false;
  return true;
}

} // namespace

// About one multiplier in fifty works.
object_index::object_index() noexcept {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  do
    multiplier *= golden_ratio;
  while (!try_to_fill(*this));
}

const object_index predefined_index;

} // namespace missive::mpi::abi
