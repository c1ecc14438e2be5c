#include "runtime/datatypes/composition.hpp"

#include "runtime/datatypes/checked.hpp"

#include <algorithm>

namespace missive {
namespace {

/// The lowest and highest of the places at which copies of a type start.
struct spread {
  std::int64_t lowest;
  std::int64_t highest;

  [[nodiscard]] spread repeated(std::size_t count, std::int64_t stride) const {
    const std::int64_t last = checked::multiply(static_cast<std::int64_t>(count - 1), stride);
    return last < 0 ? spread{checked::add(lowest, last), highest}
                    : spread{lowest, checked::add(highest, last)};
  }
};

/// The outermost of the candidates for a bound, among which explicit ones beat all others.
template <class Beyond>
struct bound {
  std::int64_t value = 0;
  bool is_set = false;
  bool is_explicit = false;

  void include(std::int64_t candidate, bool candidate_is_explicit = false) {
    if (is_explicit && !candidate_is_explicit)
      return;
    if (!is_set || candidate_is_explicit != is_explicit || Beyond{}(candidate, value))
      *this = {candidate, true, candidate_is_explicit};
  }
};

/// Where the copies of one type lie.
struct placement {
  spread starts{INT64_MAX, INT64_MIN};
  std::int64_t copies = 0;
  /// Whether each starts where the data of the one before it ends.
  bool are_adjacent = true;
};

placement place_strided(const datatype& type, std::size_t length, std::size_t blocks,
                        std::int64_t stride) {
  if (length == 0 || blocks == 0)
    return {};
  return {spread{0, 0}.repeated(length, type.extent()).repeated(blocks, stride),
          type.size() == 0 ? 1 : checked::multiply(length, blocks),
          (length == 1 || type.is_dense()) &&
              (blocks == 1 || stride == checked::multiply(length, type.size()))};
}

/// For the blocks [first, end) of a list, which are all of `type`.
placement place_listed(const datatype& type, const composition& parts, std::size_t first,
                       std::size_t end) {
  placement all;
  const std::int64_t extent = type.extent();
  const std::size_t size = type.size();
  const bool is_dense = type.is_dense();
  std::uint64_t next = 0;
  for (std::size_t block = first; block < end; ++block) {
    const std::size_t length = parts.length(block);
    const std::int64_t start = parts.displacements[block];
    if (length == 0)
      continue;
    const spread starts = spread{start, start}.repeated(length, extent);
    all.starts = {std::min(all.starts.lowest, starts.lowest),
                  std::max(all.starts.highest, starts.highest)};
    all.are_adjacent = all.are_adjacent && (length == 1 || is_dense) &&
                       (all.copies == 0 || static_cast<std::uint64_t>(start) == next);
    all.copies = size == 0 ? 1 : checked::add(all.copies, length);
    next = static_cast<std::uint64_t>(start) + (length * size);
  }
  return all;
}

bool is_blank(const datatype& type) noexcept {
  const datatype::summary& facts = type.facts();
  return facts.size == 0 && !facts.explicit_lower_bound && !facts.explicit_upper_bound;
}

class summarizer {
public:
  void add(const datatype& type, const placement& where) {
    if (where.copies == 0)
      return;
    const datatype::summary& old = type.facts();
    const spread& starts = where.starts;
    lower_.include(checked::add(starts.lowest, old.lower_bound), old.explicit_lower_bound);
    upper_.include(checked::add(starts.highest, type.upper_bound()), old.explicit_upper_bound);
    if (old.size == 0)
      return;

    const std::int64_t first = checked::add(starts.lowest, old.true_lower_bound);
    facts_.one_run = facts_.one_run && old.one_run && where.are_adjacent &&
                     (facts_.size == 0 || first == true_upper_.value);
    true_lower_.include(first);
    true_upper_.include(checked::add(starts.highest, old.true_lower_bound + old.true_extent));
    if (facts_.size == 0)
      facts_.uniform_element = old.uniform_element;
    else if (facts_.uniform_element != old.uniform_element)
      facts_.uniform_element.reset();
    facts_.size = checked::add(facts_.size, checked::multiply(where.copies, old.size));
    facts_.basic_elements += static_cast<std::size_t>(where.copies) * old.basic_elements;
    facts_.alignment = std::max(facts_.alignment, old.alignment);
  }

  [[nodiscard]] datatype::summary finish() {
    facts_.lower_bound = lower_.value;
    facts_.extent = checked::subtract(upper_.value, lower_.value);
    facts_.explicit_lower_bound = lower_.is_explicit;
    facts_.explicit_upper_bound = upper_.is_explicit;
    facts_.true_lower_bound = true_lower_.value;
    facts_.true_extent = checked::subtract(true_upper_.value, true_lower_.value);
    return facts_;
  }

private:
  datatype::summary facts_;
  bound<std::less<>> lower_, true_lower_;
  bound<std::greater<>> upper_, true_upper_;
};

} // namespace

datatype::summary summarize(const composition& parts) {
  std::size_t depth = 0;
  for (const datatype_ref& type : parts.types)
    depth = std::max(depth, type->facts().depth + 1);
  if (depth > datatype::max_depth)
    fail(errc::invalid_datatype, "datatypes can be nested at most {} deep", datatype::max_depth);

  summarizer whole;
  if (parts.is_strided() && parts.blocks != 0 && !is_blank(parts.type(0)))
    whole.add(parts.type(0),
              place_strided(parts.type(0), parts.length(0), parts.blocks, parts.stride));
  const std::size_t blocks_a_type = parts.types.size() == 1 ? parts.blocks : 1;
  for (std::size_t first = 0; first < parts.displacements.size(); first += blocks_a_type)
    if (const datatype& type = parts.type(first); !is_blank(type))
      whole.add(type, place_listed(type, parts, first, first + blocks_a_type));
  datatype::summary facts = whole.finish();
  facts.depth = depth;
  return facts;
}

} // namespace missive
