#include "tests/unit/collectives/model.hpp"

#include "runtime/datatypes/constructors.hpp"

#include <array>
#include <cstring>

namespace missive::test {
namespace {

constexpr std::size_t margin = 64;

item load(const layout& shape, const void* base, std::size_t index) {
  const std::byte* const at = displace(base, static_cast<std::int64_t>(index) * shape.extent);
  item value{};
  std::memcpy(&value.scale, at + shape.scale_at, sizeof value.scale);
  std::memcpy(&value.offset, at + shape.offset_at, sizeof value.offset);
  return value;
}

void save(const layout& shape, void* base, std::size_t index, item value) {
  std::byte* const at = displace(base, static_cast<std::int64_t>(index) * shape.extent);
  std::memcpy(at + shape.scale_at, &value.scale, sizeof value.scale);
  std::memcpy(at + shape.offset_at, &value.offset, sizeof value.offset);
}

item combine(arithmetic kind, item left, item right) {
  if (kind == arithmetic::user_composition)
    return {left.scale * right.scale, (left.scale * right.offset) + left.offset};
  return {left.scale + right.scale, left.offset + right.offset};
}

template <arithmetic Kind>
void user_function(const void* context, const void* in, void* inout, std::size_t count) {
  const auto& shape = *static_cast<const layout*>(context);
  for (std::size_t index = 0; index < count; ++index)
    save(shape, inout, index, combine(Kind, load(shape, in, index), load(shape, inout, index)));
}

} // namespace

items random_items(random_bits& random, std::size_t count) {
  items values(count);
  // An odd scale keeps products from decaying to zero.
  for (item& value : values) {
    const std::uint64_t bits = random();
    value = {static_cast<std::uint32_t>(bits) | 1U, static_cast<std::uint32_t>(bits >> 32)};
  }
  return values;
}

datatype_ref layout::make_type() const {
  const datatype_ref pair =
      make_hindexed_block(1, {scale_at, offset_at}, *make_scalar(scalar::uint32));
  return make_resized(*pair, pair->lower_bound(), extent);
}

const layout& random_layout(random_bits& random) {
  static constexpr std::array<layout, 4> shapes{
      {{0, 4, 8}, {20, 24, 8}, {4, -12, 24}, {0, 8, -12}}};
  return shapes[random() % shapes.size()];
}

memory::memory(const layout& shape, std::size_t count)
    : shape_(&shape), bytes_((count * std::abs(shape.extent)) + (2 * margin), std::byte{0xA5}) {
  origin_ = shape.extent < 0 ? bytes_.size() - margin : margin;
}

memory::memory(const layout& shape, const items& values) : memory(shape, values.size()) {
  store(0, values);
}

void memory::store(std::size_t first, const items& values) {
  for (const item& value : values)
    save(*shape_, base(), first++, value);
}

reduction make_reduction(arithmetic kind, const layout& shape, const datatype& type) {
  if (kind == arithmetic::built_in_sum)
    return {reduce_op::sum, type};
  if (kind == arithmetic::user_sum)
    return {user_function<arithmetic::user_sum>, &shape, true, type};
  return {user_function<arithmetic::user_composition>, &shape, false, type};
}

items reduce_serially(arithmetic kind, const std::vector<items>& inputs, int ranks) {
  items result = inputs.front();
  for (int rank = 1; rank < ranks; ++rank)
    for (std::size_t index = 0; index < result.size(); ++index)
      result[index] = combine(kind, result[index], inputs[rank][index]);
  return result;
}

} // namespace missive::test
