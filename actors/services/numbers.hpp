#pragma once

#include "runtime/datatypes/scalar.hpp"

#include <missive/actors/buffer.hpp>

#include <caf/message.hpp>

#include <optional>

// The element types that need no `add_message_type`, and that collectives and MPI understand.

namespace missive::actors {

/// Names the buffers and vectors of each, unless the user has.
void add_number_types(caf::actor_system_config& config);

/// One number, or a buffer of them, from a message.
struct numbers {
  /// None if the element is anything else.
  [[nodiscard]] static std::optional<numbers> from(const caf::type_erased_tuple& content,
                                                   std::size_t index);

  /// `(label, bytes)`, with `bytes` as the type that `from` found.
  [[nodiscard]] caf::message to_message(caf::atom_value label) const {
    return wrap(label, bytes, is_single);
  }

  scalar kind;
  bool is_single;
  detail::shared_bytes bytes;
  caf::message (*wrap)(caf::atom_value, const detail::shared_bytes&, bool is_single);
};

} // namespace missive::actors
