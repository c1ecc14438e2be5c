#include "runtime/files/staging.hpp"

#include "runtime/device/local.hpp"

#include <algorithm>

namespace missive::files {

staging::staging(access& work, std::int64_t limit)
    : work_(work), whole_(work.positions.is_empty() ? buffer{} : work.memory.data()),
      is_on_device_(device::holds(whole_)),
      is_in_place_(whole_.bytes == 0 ||
                   (!work.convert && !is_on_device_ && whole_.layout == nullptr)),
      portion_bytes_(work.positions.size()), rest_(work.positions) {
  if (is_in_place_)
    return;
  if (work.convert)
    element_bytes_ = work.convert->element().size().file_bytes;
  else if (is_on_device_)
    element_bytes_ = static_cast<std::int64_t>(work.memory.type->size());
  // Only a portion is atomic.
  if (!work.target->is_atomic())
    portion_bytes_ = std::max(limit - (limit % element_bytes_), element_bytes_);
}

portion staging::take() {
  if (!has_more())
    return {};
  const std::int64_t bytes = std::min(rest_.size(), portion_bytes_);
  const portion part{{rest_.first, rest_.first + bytes},
                     is_in_place_ ? whole_.base : memory_.reserve(bytes)};
  rest_.first += bytes;
  if (is_in_place_ || work_.direction == way::read)
    return part;
  const std::int64_t first = work_.moved / element_bytes_;
  if (work_.convert)
    work_.convert->to_file(first, part.data, bytes);
  else if (is_on_device_)
    device::copy_and_wait(work_.target->team().actor(), make_buffer(part.data, bytes),
                          part_of(work_.memory, first, bytes));
  else
    whole_.layout->pack(whole_.base, first, part.data, bytes);
  return part;
}

void staging::finish(const portion& part, std::int64_t moved) {
  if (moved < part.positions.size())
    rest_ = {};
  if (!is_in_place_ && work_.direction == way::read && moved != 0) {
    const std::int64_t first = work_.moved / element_bytes_;
    if (work_.convert)
      work_.convert->from_file(first, part.data, moved);
    else if (is_on_device_)
      device::copy_and_wait(work_.target->team().actor(), part_of(work_.memory, first, moved),
                            make_buffer(part.data, moved));
    else
      whole_.layout->unpack(whole_.base, first, part.data, moved);
  }
  work_.moved += moved;
}

} // namespace missive::files
