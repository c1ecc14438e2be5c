#pragma once

#include "runtime/collectives/algorithms.hpp"

#include <concepts>

namespace missive::diagnostics {

/// A collective call, in terms that its ranks can compare.
struct collective_terms {
  /// Which ranks' data goes to which.
  enum class flow : std::uint8_t { none, from_root, to_root, among_all, combined };

  template <class Call>
  [[nodiscard]] static collective_terms of(const Call& call, int rank);

  /// At most 31 characters.
  std::string_view name = "another collective";
  flow way = flow::none;
  int root = 0;
  /// What this rank sends and receives: one array for all, or else a block for each rank.
  /// Both are empty where data stays in place.
  collectives::array sent;
  collectives::blocks sent_blocks;
  collectives::array received;
  collectives::blocks received_blocks;
  const reduction* operation = nullptr;
};

/// Ends the job unless all ranks of the communicator have made calls that fit together. No rank
/// gets past it before all have been found to.
collectives::task check_collective(collectives::exchange& self, collective_terms own);

template <class Call>
collective_terms collective_terms::of([[maybe_unused]] const Call& call, int rank) {
  using namespace collectives;
  collective_terms terms;
  if constexpr (requires { call.root; })
    terms.root = call.root;
  if constexpr (std::same_as<Call, collectives::barrier>) {
    terms.name = "a barrier";
  } else if constexpr (std::same_as<Call, broadcast>) {
    terms.name = "a broadcast";
    terms.way = flow::from_root;
    terms.sent = terms.received = call.data;
  } else if constexpr (std::same_as<Call, gather> || std::same_as<Call, gatherv>) {
    terms.name = std::same_as<Call, gather> ? "a gather" : "a gatherv";
    terms.way = flow::to_root;
    terms.sent = call.own;
    terms.received_blocks = call.all;
  } else if constexpr (std::same_as<Call, scatter> || std::same_as<Call, scatterv>) {
    terms.name = std::same_as<Call, scatter> ? "a scatter" : "a scatterv";
    terms.way = flow::from_root;
    terms.sent_blocks = call.all;
    terms.received = call.own;
  } else if constexpr (std::same_as<Call, allgather>) {
    terms.name = call.all.is_regular() ? "an allgather" : "an allgatherv";
    terms.way = flow::among_all;
    terms.sent = call.own;
    terms.received_blocks = call.all;
    if (const blocks& all = call.all; !call.own)
      terms.sent = {nullptr, all.is_regular() ? all.count : all.counts[rank], all.type};
  } else if constexpr (std::same_as<Call, alltoall>) {
    terms.name = call.incoming.is_regular() ? "an alltoall" : "an alltoallv";
    terms.way = flow::among_all;
    terms.sent_blocks = call.outgoing ? call.outgoing : call.incoming;
    terms.received_blocks = call.incoming;
  } else if constexpr (std::derived_from<Call, reduction_arguments>) {
    terms.name = std::same_as<Call, reduce>      ? "a reduce"
                 : std::same_as<Call, allreduce> ? "an allreduce"
                 : std::same_as<Call, scan>      ? "a scan"
                 : std::same_as<Call, exscan>    ? "an exscan"
                                                 : "a reduce-scatter";
    terms.way = flow::combined;
    terms.operation = &call.op;
    terms.sent = terms.received = {nullptr, call.count, &call.op.type()};
    if constexpr (std::same_as<Call, reduce_scatter>)
      if (call.counts) {
        terms.way = flow::among_all;
        terms.sent = {};
        terms.sent_blocks = blocks::varying(nullptr, call.counts, call.counts, call.op.type());
        terms.received.count = static_cast<std::size_t>(call.counts[rank]);
      }
  }
  return terms;
}

} // namespace missive::diagnostics
