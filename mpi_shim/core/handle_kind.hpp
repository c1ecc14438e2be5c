#pragma once

#include <cstdint>

namespace missive::mpi {

enum class handle_kind : std::uint8_t {
  comm,
  group,
  datatype,
  errhandler,
  op,
  info,
  keyval,
  request,
  stream,
  window,
  file,
  session,
};

/// A handle that isn't predefined ends in this many bits: a generation, then its slot's index.
inline constexpr unsigned serial_bits = 26;
inline constexpr unsigned index_bits = 23;

} // namespace missive::mpi
