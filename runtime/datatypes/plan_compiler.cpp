#include "runtime/datatypes/composition.hpp"
#include "runtime/datatypes/plan.hpp"
#include "runtime/datatypes/windows.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace missive {
namespace {

using step = plan::step;
using enum plan::step_kind;

/// Runs of varying length are cut into equal grains if they average no more than this many:
/// a mispredicted branch on a length costs more than those moves.
constexpr std::size_t most_grains_a_run = 8;

/// A step with its place. It joins the plan only when another step refers to it.
struct shape {
  step top;
  distance place = 0;
  std::size_t index = plan::no_step;
};

/// An entry of a list: a run, or a step of the plan.
struct piece {
  distance place;
  std::size_t bytes;
  std::size_t item = plan::no_step;
};

shape make_run(distance place, std::size_t bytes) {
  return {{.bytes = bytes}, place};
}

/// The length that cuts runs into the fewest equal grains, or 0 if they are better left whole.
std::size_t grain_of(const std::vector<piece>& runs) {
  std::size_t grain = runs[0].bytes;
  std::size_t bytes = 0;
  for (const piece& next : runs) {
    if (next.item != plan::no_step)
      return 0;
    if (next.bytes % grain != 0)
      grain = std::gcd(grain, next.bytes);
    bytes += next.bytes;
  }
  const std::size_t most = runs.size() <= plan::few_runs ? 1 : most_grains_a_run;
  return bytes / grain <= most * runs.size() ? grain : 0;
}

class compiler {
public:
  explicit compiler(plan& target) : plan_(target) {}

  void compile(const datatype& type) {
    find_types(type);
    for (auto& [key, compiled] : shapes_)
      compiled = compose(*key.second);
    const shape array = repeat(shape_of(type), SIZE_MAX / type.size(), type.extent());
    plan_.steps.push_back(array.top);
    plan_.origin = array.place;
    plan_.mean_run = array.top.bytes / array.top.runs;
  }

private:
  /// Sorts a type after those that it is built from, so that compiling needs no recursion.
  using type_key = std::pair<std::size_t, const datatype*>;

  static type_key key_of(const datatype& type) { return {type.facts().depth, &type}; }
  shape& shape_of(const datatype& type) { return shapes_.at(key_of(type)); }

  void find_types(const datatype& root) {
    shapes_.try_emplace(key_of(root));
    for (auto next = shapes_.end(); next != shapes_.begin();) {
      const datatype& type = *(--next)->first.second;
      if (type.is_one_run())
        continue;
      for (const datatype_ref& part : type.parts()->types)
        if (part->size() != 0)
          shapes_.try_emplace(key_of(*part));
    }
  }

  std::size_t add_to_plan(shape& added) {
    if (added.index == plan::no_step) {
      added.index = plan_.steps.size();
      plan_.steps.push_back(added.top);
    }
    return added.index;
  }

  shape compose(const datatype& type) {
    if (type.is_one_run())
      return make_run(type.true_lower_bound(), type.size());
    const composition& parts = *type.parts();
    if (!parts.is_strided())
      return compose_list(parts);
    shape block = repeat(shape_of(parts.type(0)), parts.length(0), parts.type(0).extent());
    return repeat(block, parts.blocks, parts.stride);
  }

  shape repeat(shape& item, std::size_t count, distance stride) {
    if (count == 1)
      return item;
    const step& inner = item.top;
    if (inner.kind == run && stride == inner.bytes)
      return make_run(item.place, count * inner.bytes);
    const bool continues = inner.kind == strided && stride == inner.count * inner.stride;
    return {{.kind = strided,
             .bytes = count * inner.bytes,
             .runs = count * inner.runs,
             .count = continues ? count * inner.count : count,
             .stride = continues ? inner.stride : stride,
             .item = continues ? inner.item : add_to_plan(item)},
            item.place};
  }

  shape compose_list(const composition& parts) {
    std::vector<piece> pieces;
    pieces.reserve(parts.blocks);
    auto add_run = [&](distance place, std::size_t bytes) {
      if (!pieces.empty() && pieces.back().item == plan::no_step &&
          pieces.back().place + pieces.back().bytes == place)
        pieces.back().bytes += bytes;
      else
        pieces.push_back({place, bytes});
    };
    std::map<std::pair<const datatype*, std::size_t>, shape> blocks;
    for (std::size_t index = 0; index < parts.blocks; ++index) {
      const datatype& type = parts.type(index);
      const std::size_t length = parts.length(index);
      const distance place = parts.displacements[index];
      if (length == 0 || type.size() == 0)
        continue;
      if (type.is_dense()) {
        add_run(place + type.true_lower_bound(), length * type.size());
        continue;
      }
      const auto [entry, is_new] = blocks.try_emplace({&type, length});
      shape& block = entry->second;
      if (is_new)
        block = repeat(shape_of(type), length, type.extent());
      // A simple block dissolves into the list, where it can merge with its neighbours.
      if (block.top.runs <= plan::few_runs)
        plan_.for_each_run(block.top, place + block.place, add_run);
      else
        pieces.push_back({place + block.place, block.top.bytes, add_to_plan(block)});
    }
    return arrange(pieces);
  }

  /// Picks the cheapest step for a list.
  shape arrange(const std::vector<piece>& pieces) {
    const piece& first = pieces[0];
    const std::size_t grain = grain_of(pieces);
    const auto is_like_first = [&](const piece& next) { return next.item == first.item; };
    if (grain == 0 && (first.item == plan::no_step || !std::ranges::all_of(pieces, is_like_first)))
      return make_sequence(pieces);

    shape item = grain != 0 ? make_run(0, grain) : shape{plan_.steps[first.item], 0, first.item};
    const std::size_t each = item.top.bytes;
    std::size_t bytes = 0;
    std::int64_t least = 0;
    std::int64_t most = 0;
    for (const piece& next : pieces) {
      bytes += next.bytes;
      least = std::min(least, static_cast<std::int64_t>(next.place - first.place));
      most =
          std::max(most, static_cast<std::int64_t>(next.place + next.bytes - each - first.place));
    }
    const std::size_t count = bytes / each;

    // Neighbouring runs have been merged, so the grains of longer ones can't be evenly spaced.
    const distance stride = pieces.size() > 1 ? pieces[1].place - first.place : 0;
    const auto is_uneven = [&](const piece& left, const piece& right) {
      return right.place - left.place != stride;
    };
    if (count == pieces.size() && std::ranges::adjacent_find(pieces, is_uneven) == pieces.end()) {
      item.place = first.place;
      return repeat(item, count, stride);
    }
    const distance lowest = first.place + least;
    if (first.place + most - lowest > UINT32_MAX)
      return make_sequence(pieces);
    const step list{.kind = listed,
                    .bytes = bytes,
                    .runs = count * item.top.runs,
                    .count = count,
                    .item = add_to_plan(item),
                    .first = plan_.offsets.size()};
    plan_.offsets.resize(list.first + count);
    std::uint32_t* offset = &plan_.offsets[list.first];
    for (const piece& next : pieces)
      for (std::size_t done = 0; done < next.bytes; done += each)
        *offset++ = static_cast<std::uint32_t>(next.place + done - lowest);
    return {list, lowest};
  }

  shape make_sequence(const std::vector<piece>& pieces) {
    step list{.kind = sequence, .runs = 0, .count = pieces.size(), .first = plan_.members.size()};
    const distance origin = pieces[0].place;
    for (const piece& next : pieces) {
      list.bytes += next.bytes;
      list.runs += next.item == plan::no_step ? 1 : plan_.steps[next.item].runs;
      plan_.members.push_back({next.place - origin, list.bytes, next.item});
    }
    return {list, origin};
  }

  plan& plan_;
  std::map<type_key, shape> shapes_;
};

} // namespace

plan compile_plan(const datatype& type, instruction_set instructions) {
  plan result;
  result.instructions = instructions;
  if (type.is_dense()) {
    result.steps.push_back({.bytes = type.size() == 0 ? 0 : SIZE_MAX});
    result.origin = type.true_lower_bound();
    return result;
  }
  compiler(result).compile(type);
  if (instructions == instruction_set::avx512)
    add_windows(result);
  return result;
}

} // namespace missive
