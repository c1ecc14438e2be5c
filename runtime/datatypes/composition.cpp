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
    const std::int64_t last = checked::multiply(count - 1, stride);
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

class summarizer {
public:
  /// Adds `blocks` arrays of `length` of `type`, `stride` apart from `start` on.
  void add(const datatype& type, std::size_t length, std::int64_t start, std::size_t blocks,
           std::int64_t stride) {
    const datatype::summary& old = type.facts();
    const bool is_blank = old.size == 0 && !old.explicit_lower_bound && !old.explicit_upper_bound;
    if (length == 0 || blocks == 0 || is_blank)
      return;
    const spread starts =
        spread{start, start}.repeated(length, old.extent).repeated(blocks, stride);
    lower_.include(checked::add(starts.lowest, old.lower_bound), old.explicit_lower_bound);
    upper_.include(checked::add(starts.highest, type.upper_bound()), old.explicit_upper_bound);
    if (old.size == 0)
      return;

    const std::int64_t first = checked::add(starts.lowest, old.true_lower_bound);
    const std::int64_t block_bytes = checked::multiply(length, old.size);
    facts_.one_run = facts_.one_run && (length == 1 ? old.one_run : old.dense) &&
                     (blocks == 1 || stride == block_bytes) &&
                     (facts_.size == 0 || first == true_upper_.value);
    true_lower_.include(first);
    true_upper_.include(checked::add(starts.highest, old.true_lower_bound + old.true_extent));
    if (facts_.size == 0)
      facts_.uniform_element = old.uniform_element;
    else if (facts_.uniform_element != old.uniform_element)
      facts_.uniform_element.reset();
    facts_.size = checked::add(facts_.size, checked::multiply(blocks, block_bytes));
    facts_.basic_elements += blocks * length * old.basic_elements;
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
  if (parts.is_strided() && parts.blocks != 0)
    whole.add(parts.type(0), parts.length(0), 0, parts.blocks, parts.stride);
  for (std::size_t block = 0; block < parts.displacements.size(); ++block)
    whole.add(parts.type(block), parts.length(block), parts.displacements[block], 1, 0);
  datatype::summary facts = whole.finish();
  facts.depth = depth;
  return facts;
}

} // namespace missive
