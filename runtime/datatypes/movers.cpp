#include "runtime/datatypes/movers.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace missive {
namespace {

/// From this length on, the C library's copy repays its call.
constexpr std::size_t long_run = 1024;

template <class Lane, std::size_t Bytes>
struct vector_of {
  using type [[gnu::vector_size(Bytes), gnu::aligned(1), gnu::may_alias]] = Lane;
};

/// Moves `Bytes` bytes through registers of at most `Register` bytes.
template <std::size_t Bytes, std::size_t Register>
[[gnu::always_inline]] inline void move_fixed(std::byte* to, const std::byte* from) {
  if constexpr (Bytes <= 16) {
    std::memcpy(to, from, Bytes);
  } else {
    using chunk = typename vector_of<char, std::min(Bytes, Register)>::type;
    for (std::size_t done = 0; done < Bytes; done += sizeof(chunk))
      *reinterpret_cast<chunk*>(to + done) = *reinterpret_cast<const chunk*>(from + done);
  }
}

enum class fit : std::uint8_t {
  /// One move.
  exact,
  /// Two moves that overlap inside the run.
  twice,
  /// A loop of moves, the last of which overlaps.
  loop,
  library,
};

template <std::size_t Width, fit Fit, std::size_t Register>
[[gnu::always_inline]] inline void move_run(std::byte* to, const std::byte* from,
                                            std::size_t bytes) {
  if constexpr (Fit == fit::library) {
    std::memcpy(to, from, bytes);
  } else {
    move_fixed<Width, Register>(to, from);
    if constexpr (Fit == fit::loop)
      for (std::size_t done = Width; done < bytes - Width; done += Width)
        move_fixed<Width, Register>(to + done, from + done);
    if constexpr (Fit != fit::exact)
      move_fixed<Width, Register>(to + bytes - Width, from + bytes - Width);
  }
}

constexpr std::size_t largest_group = 8;

struct by_stride {
  std::array<distance, largest_group + 1> multiples{};

  explicit by_stride(const run_grid& grid) {
    for (std::size_t index = 1; index < multiples.size(); ++index) {
      distance multiple = index * grid.stride;
      // Hidden from the compiler, which would make each address wait for the sum before it.
      asm("" : "+r"(multiple));
      multiples[index] = multiple;
    }
  }
  [[nodiscard]] distance operator[](std::size_t index) const { return multiples[index]; }
  void skip(address& memory, std::size_t runs) const { memory += multiples[runs]; }
};

struct by_column : by_stride {
  using by_stride::by_stride;
};

struct by_list {
  const std::uint32_t* offsets;

  explicit by_list(const run_grid& grid) : offsets(grid.offsets) {}
  [[nodiscard]] distance operator[](std::size_t index) const { return offsets[index]; }
  void skip(address& /*memory*/, std::size_t runs) { offsets += runs; }
};

template <direction Way, class Places, std::size_t Width, fit Fit>
struct grid_mover {
  static constexpr bool is_column = std::is_same_v<Places, by_column>;
  static constexpr std::size_t group = Fit > fit::twice || Width > 16    ? 1
                                       : Fit == fit::exact && !is_column ? largest_group
                                                                         : 4;

  template <std::size_t Register, std::size_t... Index>
  [[gnu::always_inline]] static void
  move_group(address memory, const Places& places, std::byte* stream, std::size_t bytes,
             std::size_t pitch, std::index_sequence<Index...> /*runs*/) {
    if constexpr (Way == direction::pack)
      (move_run<Width, Fit, Register>(stream + Index * pitch, pointer_to(memory + places[Index]),
                                      bytes),
       ...);
    else
      (move_run<Width, Fit, Register>(pointer_to(memory + places[Index]), stream + Index * pitch,
                                      bytes),
       ...);
  }

  template <std::size_t Register>
  [[gnu::always_inline]] static void run(const run_grid* shared, address row, std::byte* stream) {
    // A copy, since a store to bytes could change the original for all that the compiler knows.
    const run_grid grid = *shared;
    const std::size_t bytes = Fit == fit::exact ? Width : grid.bytes;
    const std::size_t pitch = is_column ? grid.pitch : bytes;
    const Places first_places(grid);
    for (std::size_t rows = grid.rows; rows != 0; --rows, row += grid.row_stride) {
      Places places = first_places;
      address memory = row;
      std::size_t left = grid.count;
      for (; left >= group; left -= group, stream += group * pitch, places.skip(memory, group))
        move_group<Register>(memory, places, stream, bytes, pitch,
                             std::make_index_sequence<group>{});
      for (; left != 0; --left, stream += pitch, places.skip(memory, 1))
        move_group<Register>(memory, places, stream, bytes, pitch, std::index_sequence<0>{});
    }
  }
};

using grid_function = void (*)(const run_grid*, address, std::byte*) noexcept;

template <direction Way, class Places, std::size_t Width, fit Fit>
grid_function version_of(instruction_set instructions) {
  constexpr instruction_set widest = Width == 64   ? instruction_set::avx512
                                     : Width == 32 ? instruction_set::avx2
                                                   : instruction_set::baseline;
  return compiled_for<grid_function, grid_mover<Way, Places, Width, Fit>, widest>(instructions);
}

template <direction Way, class Places, std::size_t Width = 1>
grid_function choose_mover(instruction_set instructions, std::size_t bytes) {
  if (bytes == Width)
    return version_of<Way, Places, Width, fit::exact>(instructions);
  if constexpr (Width > 1)
    if (bytes < 2 * Width)
      return version_of<Way, Places, Width, fit::twice>(instructions);
  if constexpr (Width < 64)
    return choose_mover<Way, Places, 2 * Width>(instructions, bytes);
  else
    return bytes < long_run ? version_of<Way, Places, Width, fit::loop>(instructions)
                            : version_of<Way, Places, 1, fit::library>(instructions);
}

} // namespace

template <direction Way>
void move_grid(instruction_set instructions, const run_grid& grid, address memory,
               std::byte* stream) noexcept {
  const auto choose = grid.offsets != nullptr ? choose_mover<Way, by_list>
                      : grid.pitch != 0       ? choose_mover<Way, by_column>
                                              : choose_mover<Way, by_stride>;
  choose(instructions, grid.bytes)(&grid, memory, stream);
}

template void move_grid<direction::pack>(instruction_set, const run_grid&, address,
                                         std::byte*) noexcept;
template void move_grid<direction::unpack>(instruction_set, const run_grid&, address,
                                           std::byte*) noexcept;

} // namespace missive
