#include "runtime/device/port.hpp"

#include "runtime/device/kernels.hpp"

#include <algorithm>
#include <span>

namespace missive::device {
namespace {

/// The least that any GPU gives for CU_DEVICE_ATTRIBUTE_MAX_PITCH is more.
constexpr std::size_t longest_pitch = std::size_t{1} << 30;

template <class Item>
std::size_t bytes_of(const std::vector<Item>& table) noexcept {
  return std::span(table).size_bytes();
}

std::size_t bits_of(const plan& moves) noexcept {
  std::size_t bits = 0;
  for (const plan::step& step : moves.steps) {
    // The last step has no end.
    if (step.kind == plan::step_kind::run && &step != &moves.steps.back())
      bits |= step.bytes;
    bits |= step.stride;
  }
  for (const std::uint32_t offset : moves.offsets)
    bits |= offset;
  for (const plan::member& member : moves.members)
    bits |= member.place | member.end;
  return bits;
}

} // namespace

void port::move(bool packs, std::size_t offset, std::byte* flat, std::size_t bytes) {
  if (bytes == 0 || !lane_.open())
    return;
  if (memory_.is_flat()) {
    std::byte* const own = memory_.data.base + offset;
    lane_.copy(packs ? flat : own, packs ? own : flat, bytes);
  } else if (memory_.has_kernels()) {
    move_by_kernel(packs, offset, flat, bytes);
  } else {
    move_by_rows(packs, offset, flat, bytes);
  }
}

bool port::upload_tables(const plan& moves) {
  const std::size_t bytes =
      bytes_of(moves.steps) + bytes_of(moves.members) + bytes_of(moves.offsets);
  job& user = lane_.user();
  if (!user.check(tables_on_host_.take(lane_.owner(), cuda::resource::pinned_memory, bytes)) ||
      !user.check(tables_.take(lane_.owner(), cuda::resource::device_memory, bytes)))
    return false;
  std::byte* next = tables_on_host_.memory();
  next = std::ranges::copy(std::as_bytes(std::span(moves.steps)), next).out;
  next = std::ranges::copy(std::as_bytes(std::span(moves.members)), next).out;
  std::ranges::copy(std::as_bytes(std::span(moves.offsets)), next);
  lane_.copy(tables_.memory(), tables_on_host_.memory(), bytes);
  bits_ = bits_of(moves);
  return true;
}

void port::move_by_kernel(bool packs, std::size_t offset, std::byte* flat, std::size_t bytes) {
  const plan& moves = memory_.data.layout->compiled();
  if (!tables_ && !upload_tables(moves))
    return;
  const std::byte* const members = tables_.memory() + bytes_of(moves.steps);
  const kernels::layout tables{
      reinterpret_cast<const plan::step*>(tables_.memory()),
      reinterpret_cast<const std::uint32_t*>(members + bytes_of(moves.members)),
      reinterpret_cast<const plan::member*>(members), moves.steps.size() - 1};
  const std::uintptr_t origin = reinterpret_cast<std::uintptr_t>(memory_.data.base) + moves.origin;
  const unsigned unit = 1U << std::countr_zero(bits_ | origin | offset | bytes | 16U |
                                               reinterpret_cast<std::uintptr_t>(flat));
  const kernels::move body{tables, origin, flat, offset, bytes, unit, packs};
  lane_.queue(&cuda::context::launch, kernels::move::name, &body, bytes / unit);
}

// Copying the whole span would be quicker, but its gaps may be another message's, or not be mapped.
void port::move_by_rows(bool packs, std::size_t offset, std::byte* flat, std::size_t bytes) {
  const plan& moves = memory_.data.layout->compiled();
  const kernels::layout tables{moves.steps.data(), moves.offsets.data(), moves.members.data(),
                               moves.steps.size() - 1};
  const auto run_at = [&](std::size_t done) {
    const kernels::run found = kernels::find_run(tables, offset + done);
    return kernels::run{found.place, std::min(found.bytes, bytes - done)};
  };
  for (std::size_t done = 0; done < bytes;) {
    const auto [place, width] = run_at(done);
    const distance pitch = done + width < bytes ? run_at(done + width).place - place : 0;
    std::size_t rows = 1;
    for (; pitch >= width && pitch <= longest_pitch && done + (rows * width) < bytes; ++rows)
      if (const kernels::run next = run_at(done + (rows * width));
          next.bytes != width || next.place != place + (rows * pitch))
        break;
    std::byte* const own =
        displace(memory_.data.base, static_cast<std::int64_t>(moves.origin + place));
    if (rows == 1)
      lane_.copy(packs ? flat + done : own, packs ? own : flat + done, width);
    else if (packs)
      lane_.queue(&cuda::context::copy_rows,
                  cuda::row_copy{flat + done, width, own, pitch, width, rows});
    else
      lane_.queue(&cuda::context::copy_rows,
                  cuda::row_copy{own, pitch, flat + done, width, width, rows});
    done += rows * width;
  }
}

} // namespace missive::device
