#include "runtime/datatypes/datatype.hpp"

#include "runtime/datatypes/checked.hpp"
#include "runtime/datatypes/composition.hpp"
#include "runtime/datatypes/plan.hpp"

#include <algorithm>

namespace missive {
namespace {

using measure = std::size_t datatype::summary::*;

/// Measures the start of the packed stream in `wanted` units, given its length in `given` ones.
/// None if it ends inside a basic element.
std::optional<std::size_t> convert(const datatype* type, std::size_t length, measure given,
                                   measure wanted) noexcept {
  if (length != 0 && type->size() == 0)
    return std::nullopt;
  std::size_t result = 0;
  while (length != 0) {
    result += length / (type->facts().*given) * (type->facts().*wanted);
    length %= type->facts().*given;
    if (length == 0)
      break;
    const composition* parts = type->parts();
    if (parts == nullptr)
      return std::nullopt;
    std::size_t block = 0;
    for (; block + 1 < parts->types.size(); ++block) {
      const datatype::summary& member = parts->type(block).facts();
      if (length < parts->length(block) * (member.*given))
        break;
      length -= parts->length(block) * (member.*given);
      result += parts->length(block) * (member.*wanted);
    }
    type = &parts->type(block);
  }
  return result;
}

} // namespace

datatype::datatype(const summary& facts, std::unique_ptr<const composition> parts) noexcept
    : facts_(facts), parts_(std::move(parts)) {
  facts_.dense = size() == 0 || (is_one_run() && std::cmp_equal(extent(), size()));
}

datatype::~datatype() {
  delete plan_.load(std::memory_order_acquire);
}

datatype::footprint datatype::footprint_of(std::size_t count) const {
  if (count == 0 || size() == 0)
    return {0, 0};
  const std::int64_t last = checked::multiply(count - 1, extent());
  const std::int64_t bytes =
      last < 0 ? checked::subtract(true_extent(), last) : checked::add(true_extent(), last);
  return {checked::add(true_lower_bound(), std::min<std::int64_t>(last, 0)),
          static_cast<std::size_t>(bytes)};
}

void datatype::commit() const {
  if (plan_.load(std::memory_order_acquire) != nullptr)
    return;
  // Threads that race here compile equal plans, and the first one stays.
  const plan* fresh = new plan(compile_plan(*this, best_instruction_set()));
  const plan* none = nullptr;
  if (!plan_.compare_exchange_strong(none, fresh, std::memory_order_acq_rel))
    delete fresh;
}

const plan& datatype::compiled() const {
  if (plan_.load(std::memory_order_acquire) == nullptr) [[unlikely]]
    commit();
  return *plan_.load(std::memory_order_acquire);
}

void datatype::pack(const std::byte* base, std::size_t offset, std::byte* out,
                    std::size_t bytes) const noexcept {
  compiled().pack(base, offset, out, bytes);
}

void datatype::unpack(std::byte* base, std::size_t offset, const std::byte* in,
                      std::size_t bytes) const noexcept {
  compiled().unpack(base, offset, in, bytes);
}

std::optional<std::size_t> datatype::elements_in(std::size_t bytes) const noexcept {
  return convert(this, bytes, &summary::size, &summary::basic_elements);
}

std::size_t datatype::bytes_of_elements(std::size_t elements) const {
  if (size() == 0)
    return 0;
  const std::size_t rest =
      convert(this, elements % facts_.basic_elements, &summary::basic_elements, &summary::size)
          .value_or(0);
  return checked::add(checked::multiply(elements / facts_.basic_elements, size()), rest);
}

} // namespace missive
