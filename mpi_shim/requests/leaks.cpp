#include "mpi_shim/requests/leaks.hpp"

#include "mpi_shim/requests/request_table.hpp"
#include "runtime/diagnostics/inventory.hpp"
#include "runtime/diagnostics/witness.hpp"

namespace missive::mpi {
namespace {

constexpr int most_described = 3;

std::string describe(const request_object& leaked) {
  if (leaked.kind == request_kind::message)
    return "a message from a matched probe";
  if (!leaked.is_extended())
    return diagnostics::describe_transfer(*process.actor, leaked.promise,
                                          leaked.kind == request_kind::receive);
  return leaked.extra->collective   ? "a collective"
         : leaked.extra->persistent ? "a persistent request that was started"
                                    : "a request";
}

} // namespace

void check_for_leaked_requests() {
  int count = 0;
  std::string examples;
  request_table::for_each([&](const request_object& held) {
    if ((!held.is_extended() || held.extra->active) && count++ < most_described)
      examples += (examples.empty() ? "" : "; ") + describe(held);
  });
  if (count != 0)
    diagnostics::report_mistake(
        format("{} neither completed nor freed: {}{}",
               count == 1 ? "a request was" : format("{} requests were", count), examples,
               count > most_described ? "; and more" : ""));
}

} // namespace missive::mpi
