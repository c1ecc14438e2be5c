#include "runtime/diagnostics/collective_check.hpp"

#include "runtime/collectives/vote.hpp"
#include "runtime/diagnostics/inventory.hpp"
#include "runtime/diagnostics/signature.hpp"
#include "runtime/diagnostics/witness.hpp"

#include <vector>

namespace missive::diagnostics {
namespace {

using namespace collectives;
using flow = collective_terms::flow;
using short_text = std::array<char, 48>;

short_text shorten(std::string_view text) noexcept {
  short_text result{};
  text.copy(result.data(), result.size() - 1);
  return result;
}

std::string_view name_operation(const reduction* operation) noexcept {
  constexpr std::array names{"max",         "min",         "sum",         "product",
                             "logical and", "logical or",  "logical xor", "bitwise and",
                             "bitwise or",  "bitwise xor", "minloc",      "maxloc",
                             "replace",     "no-op"};
  if (operation == nullptr)
    return "none";
  if (operation->is_user_defined())
    return operation->is_commutative() ? "a commutative function" : "a non-commutative function";
  return names[static_cast<std::size_t>(operation->built_in())];
}

/// What must be the same on all ranks.
struct heading {
  heading() = default;
  heading(const collective_terms& terms, form how) noexcept
      : call(shorten(format("{}{}", terms.name,
                            how == form::blocking      ? ""
                            : how == form::nonblocking ? " (nonblocking)"
                                                       : " (persistent)"))),
        operation(shorten(name_operation(terms.operation))), root(terms.root) {}

  short_text call{};
  short_text operation{};
  int root = 0;
};

/// The data that one rank has for another, or expects of it.
struct shipment {
  shipment() = default;
  shipment(const array& whole, const blocks& each, int peer) noexcept {
    const datatype* type = whole.type;
    count = whole.count;
    if (each) {
      type = each.types != nullptr ? each.types[peer] : each.type;
      count = each.is_regular() ? each.count : static_cast<std::uint64_t>(each.counts[peer]);
    }
    is_given = whole || each;
    if (type != nullptr && count != 0) {
      bytes = count * type->size();
      elements = signature::of(*type);
    }
  }

  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  signature elements;
  bool is_given = false;
};

[[noreturn]] void report(const exchange& self, std::string_view what, std::string_view how) {
  report_mistake(format("the {} don't match in a collective on {}: {}", what,
                        name_of_context(self.team().identity().context), how));
}

void verify(const exchange& self, const heading& own, const heading& first) {
  const int rank = self.rank();
  if (own.call != first.call)
    report(self, "calls",
           format("its rank {} makes {}, but its rank 0 {}", rank, own.call.data(),
                  first.call.data()));
  if (own.root != first.root)
    report(self, "roots",
           format("its rank {} names {}, but its rank 0 names {}", rank, own.root, first.root));
  if (own.operation != first.operation)
    report(self, "operations",
           format("its rank {} gives {}, but its rank 0 gives {}", rank, own.operation.data(),
                  first.operation.data()));
}

void verify(const exchange& self, int sender, const shipment& sent, const shipment& expected) {
  if (!sent.is_given || !expected.is_given)
    return;
  if (const auto clash =
          compare(sent.elements, expected.elements, std::min(sent.bytes, expected.bytes)))
    report(self, "datatypes",
           format("element {} is {} on its rank {}, but {} on its rank {}", clash->element,
                  name_of(clash->one), sender, name_of(clash->other), self.rank()));
  if (sent.bytes != expected.bytes)
    report(self, "counts",
           format("its rank {} gives {} ({} bytes), but its rank {} expects {} ({} bytes)", sender,
                  sent.count, sent.bytes, self.rank(), expected.count, expected.bytes));
}

bool sends_to(const collective_terms& terms, int sender, int receiver) noexcept {
  switch (terms.way) {
  case flow::none:
    return false;
  case flow::to_root:
    return receiver == terms.root;
  case flow::among_all:
    return true;
  default:
    // All ranks of a reduction have the same, so any one can stand for the others.
    return sender == terms.root;
  }
}

task check_shipments(exchange& self, const collective_terms& own) {
  const int rank = self.rank();
  // The exchange owns it, and so keeps it for as long as a message may use it.
  const auto new_shipment = [&] { return new (self.scratch(sizeof(shipment))) shipment; };
  std::vector<std::pair<int, const shipment*>> announced;
  for (int peer = 0; peer < self.size(); ++peer) {
    if (sends_to(own, rank, peer)) {
      shipment* const outgoing = new_shipment();
      *outgoing = {own.sent, own.sent_blocks, peer};
      self.send(peer, make_buffer(outgoing, sizeof(shipment)));
    }
    if (sends_to(own, peer, rank)) {
      announced.emplace_back(peer, new_shipment());
      self.receive(peer, make_buffer(announced.back().second, sizeof(shipment)));
    }
  }
  co_await self.settle();
  for (const auto& [peer, incoming] : announced)
    verify(self, peer, *incoming, {own.received, own.received_blocks, peer});
}

} // namespace

task check_collective(exchange& self, collective_terms own) {
  const collectives::barrier all_agree;
  const heading ours(own, self.how());
  heading first = ours;
  const broadcast announcement{{&first, sizeof first, &byte_type()}, 0};
  co_await broadcast_by_tree(self, announcement);
  verify(self, ours, first);
  co_await barrier_by_dissemination(self, all_agree);
  if (own.way == flow::none)
    co_return;
  co_await check_shipments(self, own);
  co_await barrier_by_dissemination(self, all_agree);
}

} // namespace missive::diagnostics
