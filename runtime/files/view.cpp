#include "runtime/files/view.hpp"

#include "runtime/datatypes/plan.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace missive::files {
namespace {

using step = plan::step;
using enum plan::step_kind;

std::int64_t to_signed(std::uint64_t number) noexcept {
  return static_cast<std::int64_t>(number);
}

/// From a step's first byte to its last, relative to its place.
struct reach {
  range bytes;
  bool is_ordered = true;

  void append(std::int64_t place, const reach& next) noexcept {
    const bool is_first = bytes.first == 0 && bytes.end == 0;
    is_ordered &= next.is_ordered && (is_first || place + next.bytes.first >= bytes.end);
    bytes = {is_first ? place + next.bytes.first : bytes.first, place + next.bytes.end};
  }
};

reach measure(const plan& whole, const step& next, const std::vector<reach>& earlier) {
  if (next.kind == run)
    return {{0, to_signed(next.bytes)}};
  reach result;
  if (next.kind == sequence) {
    std::size_t start = 0;
    for (const plan::member& member : std::span(&whole.members[next.first], next.count)) {
      const reach plain{{0, to_signed(member.end - std::exchange(start, member.end))}};
      result.append(to_signed(member.place),
                    member.item == plan::no_step ? plain : earlier[member.item]);
    }
  } else if (next.kind == listed) {
    for (std::size_t index = 0; index < next.count; ++index)
      result.append(to_signed(whole.place_of(next, index)), earlier[next.item]);
  } else {
    result = earlier[next.item];
    result.is_ordered &= to_signed(next.stride) >= result.bytes.size();
    result.bytes.end += to_signed(whole.place_of(next, next.count - 1));
  }
  return result;
}

/// The member of a sequence that holds its byte `position`, which becomes one of the member.
const plan::member* find_member(const plan& whole, const step& list, std::size_t& position) {
  const std::span members(&whole.members[list.first], list.count);
  const auto found = std::ranges::upper_bound(members, position, {}, &plan::member::end);
  position -= found == members.begin() ? 0 : found[-1].end;
  return &*found;
}

/// Walks a plan, joining adjacent runs and then evenly spaced ones.
class stripe_finder {
public:
  stripe_finder(const plan& walked, function_ref<void(const stripe&)> visit) noexcept
      : plan_(walked), visit_(visit) {}

  void walk(const step& next, distance place, std::size_t skipped, std::size_t bytes) {
    if (next.kind == run)
      add_run(place + skipped, bytes);
    else if (next.kind == sequence)
      walk_members(next, place, skipped, bytes);
    else
      walk_items(next, place, skipped, bytes);
  }

  void flush() {
    end_run();
    end_stripe();
  }

private:
  void walk_members(const step& list, distance place, std::size_t start, std::size_t bytes) {
    std::size_t skipped = start;
    const plan::member* member = find_member(plan_, list, skipped);
    for (const std::size_t end = start + bytes; start != end; ++member, skipped = 0) {
      const std::size_t length = std::min(member->end, end) - start;
      if (member->item == plan::no_step)
        add_run(place + member->place + skipped, length);
      else
        walk(plan_.steps[member->item], place + member->place, skipped, length);
      start += length;
    }
  }

  void walk_items(const step& parent, distance place, std::size_t skipped, std::size_t bytes) {
    const step& item = plan_.steps[parent.item];
    const bool is_stripe = parent.kind == strided && item.kind == run;
    std::size_t index = skipped / item.bytes;
    for (skipped %= item.bytes; bytes != 0; skipped = 0) {
      const distance start = place + plan_.place_of(parent, index);
      if (is_stripe && skipped == 0 && bytes >= 2 * item.bytes) {
        const std::size_t count = bytes / item.bytes;
        flush();
        visit_(
            {to_signed(start), to_signed(item.bytes), to_signed(count), to_signed(parent.stride)});
        index += count;
        bytes -= count * item.bytes;
      } else {
        const std::size_t length = std::min(bytes, item.bytes - skipped);
        walk(item, start, skipped, length);
        ++index;
        bytes -= length;
      }
    }
  }

  void add_run(distance place, std::size_t bytes) {
    if (to_signed(place) != run_.end) {
      end_run();
      run_.first = to_signed(place);
    }
    run_.end = to_signed(place + bytes);
  }

  void end_run() {
    const range ended = std::exchange(run_, {});
    if (ended.is_empty())
      return;
    if (stripe_.count == 1 && ended.size() == stripe_.length)
      stripe_.stride = ended.first - stripe_.offset;
    if (ended.size() == stripe_.length &&
        ended.first - stripe_.offset == stripe_.count * stripe_.stride) {
      ++stripe_.count;
    } else {
      end_stripe();
      stripe_ = {ended.first, ended.size(), 1, ended.size()};
    }
  }

  void end_stripe() {
    if (stripe_.count != 0)
      visit_(std::exchange(stripe_, {}));
  }

  const plan& plan_;
  function_ref<void(const stripe&)> visit_;
  range run_;
  stripe stripe_;
};

} // namespace

view::view(std::int64_t displacement, datatype_ref tile)
    : displacement_(displacement), tile_(std::move(tile)), plan_(tile_->compiled()) {
  const step& array = plan_.steps.back();
  if (array.kind == run)
    return;
  std::vector<reach> reaches;
  for (const step& next : std::span(plan_.steps).first(plan_.steps.size() - 1))
    reaches.push_back(measure(plan_, next, reaches));
  // The array's item is a tile, or a part of one that the next tile continues.
  const reach& item = reaches[array.item];
  has_ordered_tiles_ = item.is_ordered && to_signed(array.stride) >= item.bytes.size();
  has_ordered_tile_ =
      has_ordered_tiles_ || (item.is_ordered && plan_.steps[array.item].bytes == tile_->size());
}

bool view::is_ordered(range positions) const noexcept {
  const std::int64_t size = to_signed(tile_->size());
  return has_ordered_tiles_ ||
         (has_ordered_tile_ && positions.first / size == (positions.end - 1) / size);
}

bool view::reaches(std::int64_t last) const noexcept {
  std::int64_t offset = 0;
  if (tile_->is_dense())
    return !is_empty() && !__builtin_add_overflow(last, displacement_, &offset) &&
           offset < INT64_MAX - tile_->true_lower_bound();
  return !__builtin_mul_overflow(last / to_signed(tile_->size()), tile_->extent(), &offset) &&
         !__builtin_add_overflow(offset, displacement_, &offset) &&
         offset <= INT64_MAX - tile_->true_lower_bound() - tile_->true_extent();
}

std::int64_t view::offset_of(std::int64_t position) const noexcept {
  auto rest = static_cast<std::size_t>(position);
  distance place = displacement_ + plan_.origin;
  for (const step* next = &plan_.steps.back(); next->kind != run;) {
    if (next->kind == sequence) {
      const plan::member* const member = find_member(plan_, *next, rest);
      place += member->place;
      if (member->item == plan::no_step)
        break;
      next = &plan_.steps[member->item];
    } else {
      const step& item = plan_.steps[next->item];
      place += plan_.place_of(*next, rest / item.bytes);
      rest %= item.bytes;
      next = &item;
    }
  }
  return to_signed(place + rest);
}

std::int64_t view::runs_in(range positions) const noexcept {
  return positions.is_empty() ? 0 : 1 + to_signed((positions.size() - 1) / plan_.mean_run);
}

void view::for_each_stripe(range positions, function_ref<void(const stripe&)> visit) const {
  stripe_finder finder(plan_, visit);
  finder.walk(plan_.steps.back(), displacement_ + plan_.origin, positions.first, positions.size());
  finder.flush();
}

range view::offsets_of(range positions) const noexcept {
  return positions.is_empty() ? range{}
                              : range{offset_of(positions.first), offset_of(positions.end - 1) + 1};
}

std::int64_t view::position_at(std::int64_t offset, range positions) const noexcept {
  if (positions.is_empty() || offset_of(positions.end - 1) < offset)
    return positions.end;
  const std::int64_t ahead = offset - offset_of(positions.first);
  positions.end = positions.first + std::clamp<std::int64_t>(ahead, 0, positions.size());
  while (!positions.is_empty()) {
    const std::int64_t middle = positions.first + (positions.size() / 2);
    if (offset_of(middle) < offset)
      positions.first = middle + 1;
    else
      positions.end = middle;
  }
  return positions.first;
}

std::int64_t view::position_at(std::int64_t offset) const noexcept {
  if (is_empty() || offset <= displacement_)
    return 0;
  const std::int64_t tiles =
      has_ordered_tiles_ ? ((offset - displacement_) / tile_->extent()) + 1 : 1;
  return position_at(offset, {0, tiles * to_signed(tile_->size())});
}

std::byte* view::base_of(const std::byte* image, std::int64_t position) const noexcept {
  return displace(image, displacement_ - offset_of(position));
}

void view::gather(range positions, const std::byte* image, std::byte* stream) const noexcept {
  plan_.pack(base_of(image, positions.first), positions.first, stream, positions.size());
}

void view::scatter(range positions, std::byte* image, const std::byte* stream) const noexcept {
  plan_.unpack(base_of(image, positions.first), positions.first, stream, positions.size());
}

} // namespace missive::files
