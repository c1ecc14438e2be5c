#include "runtime/diagnostics/message_check.hpp"

#include "runtime/diagnostics/inventory.hpp"
#include "runtime/diagnostics/witness.hpp"

namespace missive::diagnostics {

signature signature_of(const request& send) noexcept {
  // Collectives have a check of their own, and may send a part of an element.
  const bool is_collective = send.label.context % 2 != 0;
  return send.data.layout == nullptr || is_collective ? signature{}
                                                      : signature::of(*send.data.layout);
}

void message_check::verify_held(const arrival& message, const request& receive) noexcept {
  if (const auto entry = held_.extract(&message))
    verify(entry.mapped(), receive);
}

void message_check::verify(const signature& sent, const request& receive) const noexcept {
  if (receive.data.layout == nullptr)
    return;
  if (const auto clash = compare(sent, signature::of(*receive.data.layout), receive.bytes))
    report_mistake(format("the datatypes don't match: element {} of the message from rank {} with "
                          "tag {} on {} was sent as {}, but is received as {}",
                          clash->element, sender_, receive.label.tag,
                          name_of_context(receive.label.context), name_of(clash->one),
                          name_of(clash->other)));
}

} // namespace missive::diagnostics
