#include "runtime/windows/attachments.hpp"

#include "base/arithmetic.hpp"
#include "runtime/datatypes/plan.hpp"
#include "runtime/windows/access.hpp"

namespace missive::windows {

bool attachments::add(const void* base, std::size_t bytes, bool is_on_device) {
  const auto start = reinterpret_cast<std::uintptr_t>(base);
  if (bytes == 0) {
    empty_.insert(start);
    return true;
  }
  const auto last_before_end = regions_.lower_bound(start + bytes - 1);
  if (last_before_end != regions_.end() && last_before_end->second.end > start)
    return false;
  regions_.emplace(start, region{start + bytes, is_on_device});
  return true;
}

bool attachments::remove(const void* base) {
  const auto start = reinterpret_cast<std::uintptr_t>(base);
  return !empty_.extract(start).empty() || regions_.erase(start) != 0;
}

/// A run may go on into a region that follows without a gap.
whereabouts attachments::find_run(std::uintptr_t start, std::size_t bytes) const noexcept {
  for (;;) {
    const auto found = regions_.lower_bound(start);
    if (found == regions_.end() || found->second.end <= start)
      return whereabouts::outside;
    const std::size_t here = found->second.end - start;
    if (bytes <= here)
      return found->second.is_on_device ? whereabouts::device : whereabouts::host;
    start += here;
    bytes -= here;
  }
}

whereabouts attachments::find(const buffer& data) const {
  const auto [first, bytes] = footprint_of(data);
  whereabouts result =
      find_run(reinterpret_cast<std::uintptr_t>(displace(data.base, first)), bytes);
  if (result != whereabouts::outside || data.layout == nullptr || data.layout->is_dense())
    return result;

  const plan& moves = data.layout->compiled();
  const plan::step& array = moves.steps.back();
  const plan::step& item = moves.steps[array.item];
  bool is_inside = true;
  std::size_t left = data.bytes;
  auto check = [&](distance place, std::size_t length) {
    length = std::min(length, left);
    left -= length;
    if (length != 0)
      is_inside = is_inside && (result = find_run(place, length)) != whereabouts::outside;
  };
  const distance origin = reinterpret_cast<std::uintptr_t>(data.base) + moves.origin;
  const auto is_undecided = [&] { return left != 0 && is_inside; };
  for (std::size_t index = 0; is_undecided(); ++index)
    moves.for_each_run(item, origin + moves.place_of(array, index), check);
  return result;
}

} // namespace missive::windows
