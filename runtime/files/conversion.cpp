#include "runtime/files/conversion.hpp"

#include "runtime/device/local.hpp"
#include "runtime/files/scratch.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cstring>

namespace missive::files {
namespace {

static_assert(std::endian::native == std::endian::little);

/// How much of an array with gaps is packed at a time.
constexpr std::int64_t slice_bytes = 1 << 20;

#if LDBL_MANT_DIG == 113
using quadruple = long double;
#else
using quadruple = __float128;
#endif

template <class T>
T load(const std::byte* from) noexcept {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class Word>
void swap_words(std::byte* out, const std::byte* in, std::int64_t bytes, auto swap) noexcept {
  for (std::int64_t done = 0; done < bytes; done += sizeof(Word)) {
    const Word swapped = swap(load<Word>(in + done));
    std::memcpy(out + done, &swapped, sizeof swapped);
  }
}

/// Reverses each `width` bytes.
void reverse(std::byte* out, const std::byte* in, std::int64_t bytes, std::int64_t width) noexcept {
  if (width == 1)
    std::memcpy(out, in, bytes);
  else if (width == 2)
    swap_words<std::uint16_t>(out, in, bytes, [](auto word) { return __builtin_bswap16(word); });
  else if (width == 4)
    swap_words<std::uint32_t>(out, in, bytes, [](auto word) { return __builtin_bswap32(word); });
  else if (width == 8)
    swap_words<std::uint64_t>(out, in, bytes, [](auto word) { return __builtin_bswap64(word); });
  else
    for (std::int64_t done = 0; done < bytes; done += width)
      std::reverse_copy(in + done, in + done + width, out + done);
}

bool is_complex(scalar kind) noexcept {
  return kind >= scalar::complex_float16 && kind <= scalar::complex_float128;
}
bool is_long_double(scalar kind) noexcept {
  return kind == scalar::long_double || kind == scalar::complex_long_double;
}

/// Of a narrow integer in the file.
std::int64_t widen(const item& kind, const std::byte* in) noexcept {
  std::int64_t value = kind.kind <= scalar::int128 && in[0] >= std::byte{0x80} ? -1 : 0;
  std::reverse_copy(in, in + kind.file_bytes, reinterpret_cast<std::byte*>(&value));
  return value;
}

void encode(const item& kind, std::int64_t count, std::byte* out, const std::byte* in) {
  const int parts = is_complex(kind.kind) ? 2 : 1;
  if (is_long_double(kind.kind)) {
    for (count *= parts; count != 0; --count, in += sizeof(long double), out += sizeof(quadruple)) {
      const quadruple value = load<long double>(in);
      reverse(out, reinterpret_cast<const std::byte*>(&value), sizeof value, sizeof value);
    }
  } else if (kind.file_bytes == kind.memory_bytes) {
    reverse(out, in, count * kind.file_bytes, kind.file_bytes / parts);
  } else {
    for (; count != 0; --count, in += kind.memory_bytes, out += kind.file_bytes) {
      std::reverse_copy(in, in + kind.file_bytes, out);
      const std::int64_t kept = widen(kind, out);
      if (std::memcmp(&kept, in, kind.memory_bytes) != 0)
        throw conversion_error(format("an integer of {} bytes has a value that doesn't fit in the "
                                      "{} that external32 gives its type",
                                      kind.memory_bytes, kind.file_bytes));
    }
  }
}

void decode(const item& kind, std::int64_t count, std::byte* out, const std::byte* in) noexcept {
  const int parts = is_complex(kind.kind) ? 2 : 1;
  if (is_long_double(kind.kind)) {
    for (count *= parts; count != 0; --count, in += sizeof(quadruple), out += sizeof(long double)) {
      quadruple wide = 0;
      reverse(reinterpret_cast<std::byte*>(&wide), in, sizeof wide, sizeof wide);
      const auto value = static_cast<long double>(wide);
      // The x87 format fills only 10 of its bytes.
      std::memset(out, 0, sizeof value);
      std::memcpy(out, &value, LDBL_MANT_DIG == 64 ? 10 : sizeof value);
    }
  } else if (kind.file_bytes == kind.memory_bytes) {
    reverse(out, in, count * kind.file_bytes, kind.file_bytes / parts);
  } else {
    for (; count != 0; --count, in += kind.file_bytes, out += kind.memory_bytes) {
      const std::int64_t value = widen(kind, in);
      std::memcpy(out, &value, kind.memory_bytes);
    }
  }
}

bool is_plain(const buffer& data) noexcept {
  return data.layout == nullptr && !device::holds(data);
}

} // namespace

buffer part_of(const collectives::array& whole, std::int64_t first, std::int64_t bytes) {
  const std::size_t count = (bytes + whole.type->size() - 1) / whole.type->size();
  buffer part =
      make_buffer(displace(whole.address, first * whole.type->extent()), count, *whole.type);
  part.bytes = bytes;
  return part;
}

/// Calls `convert(memory, offset in the file's bytes, their length)`.
void external32_converter::in_slices(
    std::int64_t first, std::int64_t file_bytes,
    function_ref<void(const buffer&, std::int64_t, std::int64_t)> convert) const {
  const signature::amount one = element().size();
  for (std::int64_t done = 0; done < file_bytes;) {
    const std::int64_t count = std::max<std::int64_t>(slice_bytes / one.memory_bytes, 1);
    const std::int64_t length = std::min(count * one.file_bytes, file_bytes - done);
    convert(part_of(memory_, first, element().prefix(length).memory_bytes), done, length);
    first += count;
    done += length;
  }
}

void external32_converter::to_file(std::int64_t first, std::byte* out,
                                   std::int64_t file_bytes) const {
  scratch packed;
  in_slices(first, file_bytes, [&](const buffer& data, std::int64_t offset, std::int64_t length) {
    const std::byte* from = data.base;
    if (!is_plain(data)) {
      from = packed.reserve(data.bytes);
      device::copy_and_wait(actor_, make_buffer(from, data.bytes), data);
    }
    element().for_each(length, [&](const item& kind, std::int64_t count) {
      encode(kind, count, out + offset, from);
      offset += count * kind.file_bytes;
      from += count * kind.memory_bytes;
    });
  });
}

void external32_converter::from_file(std::int64_t first, std::byte* in,
                                     std::int64_t file_bytes) const {
  scratch packed;
  in_slices(first, file_bytes, [&](const buffer& data, std::int64_t offset, std::int64_t length) {
    if (data.bytes == 0)
      return;
    std::byte* const start = is_plain(data) ? data.base : packed.reserve(data.bytes);
    std::byte* to = start;
    element().for_each(length, [&](const item& kind, std::int64_t count) {
      decode(kind, count, to, in + offset);
      offset += count * kind.file_bytes;
      to += count * kind.memory_bytes;
    });
    if (start != data.base)
      device::copy_and_wait(actor_, data, make_buffer(start, data.bytes));
  });
}

} // namespace missive::files
