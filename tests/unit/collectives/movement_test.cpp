#include "tests/support/catch.hpp"
#include "tests/unit/collectives/trials.hpp"

#include <algorithm>
#include <numeric>

// The collectives that only move data. Each rank lays its data out in its own way.

namespace missive::test {
namespace {

using namespace collectives;

enum class spacing : std::uint8_t { regular, varying, mixed };

std::size_t draw_count(const occasion& when, spacing kind) {
  return kind == spacing::regular ? when.count : when.random() % (when.count + 1);
}

std::vector<items> draw_blocks(const occasion& when, spacing kind) {
  std::vector<items> values(when.ranks);
  for (items& block : values)
    block = random_items(when.random, draw_count(when, kind));
  return values;
}

/// Where a rank keeps a block for each rank. Blocks that may vary lie apart and in any order.
class arrangement {
public:
  arrangement(random_bits& random, spacing kind, const std::vector<items>& values)
      : shape_(&random_layout(random)), kind_(kind), counts_(values.size()),
        places_(values.size()) {
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    if (kind != spacing::regular)
      std::ranges::shuffle(order, random);
    for (const std::size_t rank : order) {
      counts_[rank] = static_cast<int>(values[rank].size());
      places_[rank] = static_cast<std::int64_t>(room_);
      room_ += values[rank].size() + (kind == spacing::regular ? 0 : random() % 3);
    }
  }

  /// Memory with all of `values`, or with only the block of the rank `only`.
  [[nodiscard]] memory filled(const std::vector<items>& values, int only = -1) const {
    memory result = blank();
    for (int rank = 0; rank < std::ssize(values); ++rank)
      if (only < 0 || rank == only)
        result.store(places_[rank], values[rank]);
    return result;
  }
  [[nodiscard]] memory blank() const { return {*shape_, room_}; }

  /// The result refers to this object.
  [[nodiscard]] blocks describe(memory& data) {
    const datatype& type = *types_.emplace_back(shape_->make_type());
    if (kind_ == spacing::regular)
      return blocks::regular(data.base(), counts_.front(), type);
    if (kind_ == spacing::varying)
      return blocks::varying(data.base(), counts_.data(), places_.data(), type);
    for (std::size_t rank = 0; rank < counts_.size(); ++rank) {
      places_[rank] *= shape_->extent;
      type_list_.push_back(counts_[rank] == 0 ? nullptr
                                              : types_.emplace_back(shape_->make_type()).get());
    }
    return blocks::mixed(data.base(), counts_.data(), places_.data(), type_list_.data());
  }

private:
  const layout* shape_;
  spacing kind_;
  std::size_t room_ = 0;
  std::vector<int> counts_;
  std::vector<std::int64_t> places_;
  std::vector<datatype_ref> types_;
  std::vector<const datatype*> type_list_;
};

void check_broadcast(algorithm<broadcast> chosen) {
  check_trials([&](const occasion& when) {
    const items values = random_items(when.random, when.count);
    trial parts;
    for (int rank = 0; rank < when.ranks; ++rank) {
      const layout& shape = random_layout(when.random);
      const memory full(shape, values);
      parts.push_back({{},
                       rank == when.root ? full : memory(shape, when.count),
                       full,
                       [=](part& own, form how, communicator& team) {
                         const datatype_ref type = shape.make_type();
                         const array data{own.output.base(), when.count, type.get()};
                         return launch_with(chosen, how, team, broadcast{data, when.root});
                       }});
    }
    return parts;
  });
}

/// Gathers, scatters and allgathers all pair each rank's own block with an array of all blocks.
template <class Call, class Arguments>
void check_blocks(algorithm<Arguments> chosen, spacing kind) {
  constexpr bool scatters = std::same_as<Call, scatter> || std::same_as<Call, scatterv>;
  constexpr bool is_rooted = !std::same_as<Call, allgather>;
  check_trials([&](const occasion& when) {
    const std::vector<items> values = draw_blocks(when, kind);
    trial parts(when.ranks);
    for (int rank = 0; rank < when.ranks; ++rank) {
      const bool has_all = !is_rooted || rank == when.root;
      const bool has_own = !has_all || !when.in_place;
      const layout& shape = random_layout(when.random);
      const arrangement places(when.random, kind, values);
      const std::size_t count = values[rank].size();
      part& share = parts[rank];
      if (scatters) {
        share.input = has_all ? places.filled(values) : memory();
        share.output = memory(shape, count);
        share.expected = has_own ? memory(shape, values[rank]) : share.output;
      } else {
        share.input = memory(shape, values[rank]);
        share.output = has_own ? places.blank() : places.filled(values, rank);
        share.expected = has_all ? places.filled(values) : share.output;
      }
      share.launch = [=](part& own, form how, communicator& team) {
        const datatype_ref type = shape.make_type();
        arrangement lists = places;
        Call call{};
        if (has_own)
          call.own = {(scatters ? own.output : own.input).base(), count, type.get()};
        if (has_all)
          call.all = lists.describe(scatters ? own.input : own.output);
        if constexpr (is_rooted)
          call.root = when.root;
        return launch_with(chosen, how, team, call);
      };
    }
    return parts;
  });
}

/// `in_place` overrides the occasion's, for an algorithm that serves only one of the two.
void check_alltoall(algorithm<alltoall> chosen, spacing kind, std::optional<bool> in_place = {}) {
  check_trials([&](const occasion& when) {
    const bool overwrites = in_place.value_or(when.in_place);
    std::vector<std::vector<items>> sent(when.ranks, std::vector<items>(when.ranks));
    std::vector<std::vector<items>> received = sent;
    for (int from = 0; from < when.ranks; ++from)
      for (int to = 0; to < when.ranks; ++to)
        received[to][from] = sent[from][to] = random_items(
            when.random, overwrites && to < from ? sent[to][from].size() : draw_count(when, kind));

    trial parts;
    for (int rank = 0; rank < when.ranks; ++rank) {
      const arrangement outgoing(when.random, kind, sent[rank]);
      const arrangement incoming(when.random, kind, received[rank]);
      parts.push_back(
          {outgoing.filled(sent[rank]), overwrites ? incoming.filled(sent[rank]) : incoming.blank(),
           incoming.filled(received[rank]), [=](part& own, form how, communicator& team) {
             arrangement from = outgoing;
             arrangement to = incoming;
             const alltoall call{overwrites ? blocks{} : from.describe(own.input),
                                 to.describe(own.output)};
             return launch_with(chosen, how, team, call);
           }});
    }
    return parts;
  });
}

} // namespace

TEST_CASE("broadcast") {
  SECTION("by tree") {
    check_broadcast(broadcast_by_tree);
  }
  SECTION("by scatter and ring") {
    check_broadcast(broadcast_by_scatter_and_ring);
  }
  SECTION("as chosen") {
    check_broadcast(nullptr);
  }
}

TEST_CASE("gather") {
  SECTION("directly") {
    check_blocks<gather>(gather_directly, spacing::regular);
  }
  SECTION("by tree") {
    check_blocks<gather>(gather_by_tree, spacing::regular);
  }
  SECTION("as chosen") {
    check_blocks<gather, gather>(nullptr, spacing::regular);
  }
  SECTION("varying") {
    check_blocks<gatherv, gatherv>(nullptr, spacing::varying);
  }
}

TEST_CASE("scatter") {
  SECTION("directly") {
    check_blocks<scatter>(scatter_directly, spacing::regular);
  }
  SECTION("by tree") {
    check_blocks<scatter>(scatter_by_tree, spacing::regular);
  }
  SECTION("as chosen") {
    check_blocks<scatter, scatter>(nullptr, spacing::regular);
  }
  SECTION("varying") {
    check_blocks<scatterv, scatterv>(nullptr, spacing::varying);
  }
}

TEST_CASE("allgather") {
  const spacing kind = GENERATE(spacing::regular, spacing::varying);
  SECTION("directly") {
    check_blocks<allgather>(allgather_directly, kind);
  }
  SECTION("by Bruck") {
    check_blocks<allgather>(allgather_by_bruck, kind);
  }
  SECTION("by a hub") {
    if (kind == spacing::regular)
      check_blocks<allgather>(allgather_by_hub, kind);
  }
  SECTION("by ring") {
    check_blocks<allgather>(allgather_by_ring, kind);
  }
  SECTION("as chosen") {
    check_blocks<allgather, allgather>(nullptr, kind);
  }
}

TEST_CASE("alltoall") {
  SECTION("directly") {
    check_alltoall(alltoall_directly, spacing::varying, false);
  }
  SECTION("by swaps") {
    check_alltoall(alltoall_by_swaps, spacing::varying, true);
  }
  SECTION("by Bruck") {
    check_alltoall(alltoall_by_bruck, spacing::regular);
  }
  SECTION("as chosen") {
    check_alltoall(nullptr, spacing::regular);
  }
  SECTION("by a hub") {
    check_alltoall(alltoall_by_hub, spacing::regular);
  }
  SECTION("with mixed types") {
    check_alltoall(nullptr, spacing::mixed);
  }
}

} // namespace missive::test
