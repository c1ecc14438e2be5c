#include "tests/unit/datatypes/model.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <numeric>

namespace missive::test {

integers dice::list(std::size_t count, std::int64_t lowest, std::int64_t highest) {
  integers result(count);
  std::ranges::generate(result, [&] { return between(lowest, highest); });
  return result;
}

bytes dice::noise(std::size_t count) {
  bytes result(count);
  for (std::size_t at = 0; at < count; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = engine_();
    std::memcpy(&result[at], &word, std::min(sizeof word, count - at));
  }
  return result;
}

std::int64_t model::lower_bound() const {
  if (!lower_markers.empty())
    return std::ranges::min(lower_markers);
  integers starts = upper_markers;
  for (const entry& next : entries)
    starts.push_back(next.place);
  return starts.empty() ? 0 : std::ranges::min(starts);
}

std::int64_t model::upper_bound() const {
  if (!upper_markers.empty())
    return std::ranges::max(upper_markers);
  return ends.empty() ? 0 : std::ranges::max(ends);
}

integers model::stream(std::int64_t count) const {
  integers places;
  const std::int64_t spacing = extent();
  for (std::int64_t copy = 0; copy < count; ++copy)
    for (const entry& next : entries)
      for (std::size_t byte = 0; byte < size_of(next.kind); ++byte)
        places.push_back(copy * spacing + next.place + static_cast<std::int64_t>(byte));
  return places;
}

void model::add(const model& old, std::int64_t length, std::int64_t place) {
  const std::int64_t spacing = old.extent();
  for (std::int64_t copy = 0; copy < length; ++copy, place += spacing) {
    for (const entry& next : old.entries)
      entries.push_back({place + next.place, next.kind});
    for (const auto list : {&model::lower_markers, &model::upper_markers, &model::ends})
      for (const std::int64_t marker : old.*list)
        (this->*list).push_back(place + marker);
  }
}

void model::resize(std::int64_t lower, std::int64_t new_extent) {
  lower_markers = {lower};
  upper_markers = {lower + new_extent};
  ends.clear();
}

model scalar_model(scalar kind) {
  return {.type = make_scalar(kind),
          .entries = {{0, kind}},
          .ends = {static_cast<std::int64_t>(size_of(kind))}};
}

namespace {

void pad(model& padded) {
  std::int64_t alignment = 1;
  for (const model::entry& next : padded.entries)
    alignment = std::max(alignment, static_cast<std::int64_t>(alignment_of(next.kind)));
  while (padded.upper_markers.empty() && padded.extent() % alignment != 0)
    padded.ends.push_back(padded.upper_bound() + 1);
}

scalar random_scalar(dice& random) {
  return static_cast<scalar>(random.between(0, scalar_count - 1));
}

model random_leaf(dice& random) {
  model value = scalar_model(random_scalar(random));
  if (!random.one_in(6))
    return value;
  model pair{make_value_index(value.entries[0].kind, scalar::int32)};
  pair.add(value, 1, 0);
  pair.add(scalar_model(scalar::int32), 1, std::max<std::int64_t>(value.extent(), 4));
  pad(pair);
  return pair;
}

/// How many copies of `old` keep the typemap short.
std::int64_t room_for(const model& old) {
  const std::size_t written = old.entries.size() + old.lower_markers.size() + 1;
  return std::max<std::int64_t>(2, 600 / static_cast<std::int64_t>(written));
}

std::int64_t random_count(dice& random, std::int64_t most) {
  if (random.one_in(25))
    return 0;
  return random.between(1, std::clamp<std::int64_t>(most, 1, random.one_in(2) ? 4 : 150));
}

model random_vector(dice& random, const model& old) {
  const std::int64_t count = random_count(random, room_for(old));
  const std::int64_t length = random_count(random, room_for(old) / (count + 1));
  const bool in_bytes = random.one_in(2);
  const std::int64_t unit = in_bytes ? 1 : old.extent();
  std::int64_t stride =
      length * (in_bytes ? old.extent() : 1) + random.between(0, in_bytes ? 70 : 3);
  if (random.one_in(4))
    stride = random.one_in(2) ? -stride : random.between(-2, 2);
  model result{(in_bytes ? make_hvector : make_vector)(count, length, stride, *old.type)};
  for (std::int64_t block = 0; block < count; ++block)
    result.add(old, length, block * stride * unit);
  return result;
}

model random_indexed(dice& random, const model& old) {
  const std::int64_t count = random_count(random, room_for(old));
  const std::int64_t longest = random_count(random, room_for(old) / (count + 1));
  const bool in_bytes = random.one_in(2);
  const bool equal = random.one_in(2);
  const integers lengths = random.list(count, equal ? longest : 0, longest);
  integers places = random.list(count, -200, 200);
  if (!random.one_in(3)) {
    const std::int64_t widest_gap = random.between(0, 5);
    for (std::size_t block = 1; block < places.size(); ++block)
      places[block] = places[block - 1] + lengths[block - 1] * (in_bytes ? old.extent() : 1) +
                      random.between(widest_gap / 4, widest_gap);
  }
  model result{
      equal ? (in_bytes ? make_hindexed_block : make_indexed_block)(longest, places, *old.type)
            : (in_bytes ? make_hindexed : make_indexed)(lengths, places, *old.type)};
  for (std::size_t block = 0; block < places.size(); ++block)
    result.add(old, lengths[block], places[block] * (in_bytes ? 1 : old.extent()));
  return result;
}

model random_struct(dice& random, int depth) {
  const integers lengths = random.list(random.between(0, 5), random.one_in(4) ? 0 : 1, 3);
  integers places;
  std::vector<datatype_ref> kept;
  std::vector<const datatype*> types;
  model result;
  std::int64_t place = random.between(-8, 8);
  for (const std::int64_t length : lengths) {
    model member = random_model(random, random.one_in(2) ? 0 : depth - 1);
    if (random.one_in(20))
      member = {.type = make_lower_bound_marker(), .lower_markers = {0}, .ends = {0}};
    else if (random.one_in(20))
      member = {.type = make_upper_bound_marker(), .upper_markers = {0}};
    result.add(member, length, place);
    places.push_back(place);
    types.push_back(kept.emplace_back(member.type).get());
    place += length * member.extent() + (random.one_in(2) ? 0 : random.between(-4, 12));
  }
  result.type = make_struct(lengths, places, types);
  pad(result);
  return result;
}

/// Takes each element of an array whose index, in every dimension, `is_chosen`.
model select(datatype_ref type, const model& old, const integers& sizes, array_order order,
             const std::function<bool(std::size_t, std::int64_t)>& is_chosen) {
  model result{std::move(type)};
  const std::int64_t total = std::reduce(sizes.begin(), sizes.end(), 1L, std::multiplies{});
  for (std::int64_t linear = 0; linear < total; ++linear) {
    bool chosen = true;
    std::int64_t rest = linear;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const std::size_t dimension = order == array_order::c ? sizes.size() - 1 - i : i;
      chosen = chosen && is_chosen(dimension, rest % sizes[dimension]);
      rest /= sizes[dimension];
    }
    if (chosen)
      result.add(old, 1, linear * old.extent());
  }
  result.resize(0, total * old.extent());
  return result;
}

model random_subarray(dice& random, const model& old, const integers& sizes, array_order order) {
  integers subsizes;
  integers starts;
  for (const std::int64_t size : sizes) {
    subsizes.push_back(random.one_in(3) ? size : random_count(random, size));
    starts.push_back(random.between(0, size - subsizes.back()));
  }
  return select(make_subarray(sizes, subsizes, starts, order, *old.type), old, sizes, order,
                [&](std::size_t i, std::int64_t index) {
                  return index >= starts[i] && index < starts[i] + subsizes[i];
                });
}

model random_darray(dice& random, const model& old, const integers& sizes, array_order order) {
  std::vector<distributed_dimension> dimensions;
  integers coordinates;
  integers lengths;
  std::int64_t processes = 1;
  std::int64_t rank = 0;
  for (const std::int64_t size : sizes) {
    const auto kind = static_cast<distribution>(random.between(0, 2));
    const std::int64_t width = kind == distribution::none ? 1 : random.between(1, 4);
    const std::int64_t usual = kind == distribution::cyclic ? 1 : (size + width - 1) / width;
    lengths.push_back(usual + (random.one_in(2) ? 0 : random.between(1, 3)));
    dimensions.push_back({size, kind, lengths.back(), width});
    if (lengths.back() == usual)
      dimensions.back().block_length.reset();
    coordinates.push_back(random.between(0, width - 1));
    processes *= width;
    rank = rank * width + coordinates.back();
  }
  return select(make_darray(processes, rank, dimensions, order, *old.type), old, sizes, order,
                [&](std::size_t i, std::int64_t index) {
                  return index / lengths[i] % dimensions[i].processes == coordinates[i];
                });
}

model random_array(dice& random, const model& old) {
  const integers sizes = random.list(random.between(1, 3), 1, room_for(old) > 100 ? 12 : 3);
  const array_order order = random.one_in(2) ? array_order::c : array_order::fortran;
  return (random.one_in(2) ? random_subarray : random_darray)(random, old, sizes, order);
}

model random_contiguous(dice& random, const model& old) {
  const std::int64_t count = random_count(random, room_for(old));
  model result{make_contiguous(count, *old.type)};
  result.add(old, count, 0);
  return result;
}

model random_resized(dice& random, const model& old) {
  const std::int64_t lower = random.between(-9, 9);
  const std::int64_t extent = std::array{
      random.between(-40, 40), old.extent() + random.between(0, 9), -old.extent(),
      static_cast<std::int64_t>(old.type->size()), std::int64_t{0}}[random.between(0, 4)];
  model result = old;
  result.type = make_resized(*old.type, lower, extent);
  result.resize(lower, extent);
  return result;
}

} // namespace

model random_model(dice& random, int depth) {
  if (depth == 0)
    return random_leaf(random);
  if (random.one_in(5))
    return random_struct(random, depth);
  constexpr std::array builders{random_contiguous, random_vector, random_vector, random_indexed,
                                random_indexed,    random_array,  random_resized};
  const model old = random_model(random, depth - 1);
  return builders[random.between(0, builders.size() - 1)](random, old);
}

} // namespace missive::test
