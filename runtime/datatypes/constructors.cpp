#include "runtime/datatypes/constructors.hpp"

#include "runtime/datatypes/checked.hpp"
#include "runtime/datatypes/composition.hpp"

#include <algorithm>
#include <array>

namespace missive {
namespace {

datatype_ref build(const datatype::summary& facts, composition&& parts) {
  return make_ref<datatype>(facts, std::make_unique<const composition>(std::move(parts)));
}

datatype_ref build(composition&& parts) {
  return build(summarize(parts), std::move(parts));
}

std::int64_t round_up(std::int64_t bytes, std::size_t alignment) {
  return checked::add(bytes, (alignment - static_cast<std::size_t>(bytes) % alignment) % alignment);
}

datatype::summary summarize_padded(const composition& parts) {
  datatype::summary facts = summarize(parts);
  if (!facts.explicit_upper_bound && facts.extent > 0) {
    facts.extent = round_up(facts.extent, facts.alignment);
    (void)checked::add(facts.lower_bound, facts.extent);
  }
  return facts;
}

/// Blocks at `displacements` counted in units of `unit` bytes, without their types.
composition list_blocks(integer_vector&& lengths, integer_vector&& displacements,
                        std::int64_t unit) {
  composition parts{.blocks = displacements.size(),
                    .displacements = std::move(displacements),
                    .lengths = std::move(lengths),
                    .types = {}};
  for (std::size_t block = 0; block < parts.blocks; ++block) {
    // The displacement of an empty block means nothing, so it can't overflow.
    std::int64_t& displacement = parts.displacements[block];
    displacement = parts.length(block) == 0 ? 0 : checked::multiply(displacement, unit);
  }
  return parts;
}

composition list_varying_blocks(integer_vector&& lengths, integer_vector&& displacements,
                                std::int64_t unit) {
  checked::same_length("block_lengths", lengths.size(), "displacements", displacements.size());
  const auto wrong = std::ranges::find_if(lengths, [](std::int64_t length) { return length < 0; });
  if (wrong != lengths.end())
    checked::count(format("block_lengths[{}]", wrong - lengths.begin()), *wrong);
  return list_blocks(std::move(lengths), std::move(displacements), unit);
}

composition list_equal_blocks(std::int64_t length, integer_vector&& displacements,
                              std::int64_t unit) {
  checked::count("block_length", length);
  return list_blocks({length}, std::move(displacements), unit);
}

datatype_ref build_of(const datatype& old, composition&& parts) {
  parts.types.emplace_back(&old);
  return build(std::move(parts));
}

composition list_members(integer_vector&& lengths, integer_vector&& displacements,
                         std::span<const datatype* const> types) {
  checked::same_length("types", types.size(), "displacements", displacements.size());
  composition parts = list_varying_blocks(std::move(lengths), std::move(displacements), 1);
  parts.types.reserve(types.size());
  for (const datatype* type : types) {
    if (type == nullptr)
      fail(errc::invalid_datatype, "types[{}] is null", parts.types.size());
    parts.types.emplace_back(type);
  }
  return parts;
}

datatype_ref make_marker(bool datatype::summary::* bound) {
  datatype::summary facts;
  facts.*bound = true;
  return make_ref<datatype>(facts, nullptr);
}

} // namespace

datatype_ref make_scalar(scalar kind) {
  if (static_cast<std::size_t>(kind) >= scalar_count)
    fail(errc::invalid_argument, "kind is {}, which names no scalar", static_cast<int>(kind));
  const auto bytes = static_cast<std::int64_t>(size_of(kind));
  const datatype::summary facts{.size = size_of(kind),
                                .extent = bytes,
                                .true_extent = bytes,
                                .primitive = true,
                                .uniform_element = element{kind},
                                .basic_elements = 1,
                                .alignment = alignment_of(kind)};
  return make_ref<datatype>(facts, nullptr);
}

datatype_ref make_value_index(scalar value, scalar index) {
  const datatype_ref first = make_scalar(value);
  const datatype_ref second = make_scalar(index);
  composition parts = list_members({1, 1}, {0, round_up(first->extent(), alignment_of(index))},
                                   std::array{first.get(), second.get()});
  datatype::summary facts = summarize_padded(parts);
  facts.primitive = true;
  facts.uniform_element = element{value, index};
  return build(facts, std::move(parts));
}

datatype_ref make_lower_bound_marker() {
  return make_marker(&datatype::summary::explicit_lower_bound);
}

datatype_ref make_upper_bound_marker() {
  return make_marker(&datatype::summary::explicit_upper_bound);
}

datatype_ref make_contiguous(std::int64_t count, const datatype& old) {
  checked::count("count", count);
  return make_hvector(1, count, 0, old);
}

datatype_ref make_vector(std::int64_t count, std::int64_t block_length, std::int64_t stride,
                         const datatype& old) {
  const bool stride_matters = count > 1 && block_length > 0;
  return make_hvector(count, block_length,
                      stride_matters ? checked::multiply(stride, old.extent()) : 0, old);
}

datatype_ref make_hvector(std::int64_t count, std::int64_t block_length, std::int64_t stride,
                          const datatype& old) {
  checked::count("block_length", block_length);
  return build({.blocks = checked::count("count", count),
                .stride = stride,
                .lengths = {block_length},
                .types = {&old}});
}

datatype_ref make_indexed(integer_vector block_lengths, integer_vector displacements,
                          const datatype& old) {
  return build_of(
      old, list_varying_blocks(std::move(block_lengths), std::move(displacements), old.extent()));
}

datatype_ref make_hindexed(integer_vector block_lengths, integer_vector displacements,
                           const datatype& old) {
  return build_of(old, list_varying_blocks(std::move(block_lengths), std::move(displacements), 1));
}

datatype_ref make_indexed_block(std::int64_t block_length, integer_vector displacements,
                                const datatype& old) {
  return build_of(old, list_equal_blocks(block_length, std::move(displacements), old.extent()));
}

datatype_ref make_hindexed_block(std::int64_t block_length, integer_vector displacements,
                                 const datatype& old) {
  return build_of(old, list_equal_blocks(block_length, std::move(displacements), 1));
}

datatype_ref make_struct(integer_vector block_lengths, integer_vector displacements,
                         std::span<const datatype* const> types) {
  composition parts = list_members(std::move(block_lengths), std::move(displacements), types);
  return build(summarize_padded(parts), std::move(parts));
}

datatype_ref make_resized(const datatype& old, std::int64_t lower_bound, std::int64_t extent) {
  (void)checked::add(lower_bound, extent);
  composition parts{.types = {&old}};
  datatype::summary facts = summarize(parts);
  facts.lower_bound = lower_bound;
  facts.extent = extent;
  facts.explicit_lower_bound = facts.explicit_upper_bound = true;
  return build(facts, std::move(parts));
}

} // namespace missive
