#include "runtime/files/signature.hpp"

#include "runtime/datatypes/checked.hpp"

#include <algorithm>

namespace missive::files {

signature::signature(const item& only)
    : members_{{1, only}}, size_{1, only.memory_bytes, only.file_bytes} {}

void signature::append(std::int64_t count, const signature& part) {
  if (count == 0 || part.members_.empty())
    return;
  for (const auto total : {&amount::items, &amount::memory_bytes, &amount::file_bytes})
    size_.*total = checked::add(size_.*total, checked::multiply(count, part.size_.*total));
  member added = part.members_.size() == 1 ? part.members_[0] : member{1, {}, &part};
  added.count *= count;
  if (!members_.empty() && members_.back().part == added.part &&
      members_.back().basic == added.basic)
    members_.back().count += added.count;
  else
    members_.push_back(std::move(added));
}

/// Returns false once `file_bytes` has run out.
bool signature::walk(std::int64_t count, std::int64_t& file_bytes,
                     function_ref<void(const item&, std::int64_t)> visit) const {
  const std::int64_t at_once = members_.size() == 1 ? count : 1;
  for (std::int64_t done = 0; done < count; done += at_once) {
    for (const member& next : members_) {
      const std::int64_t wanted = next.count * at_once;
      if (next.part) {
        if (!next.part->walk(wanted, file_bytes, visit))
          return false;
        continue;
      }
      const bool fits = wanted * next.basic.file_bytes <= file_bytes;
      const std::int64_t taken = fits ? wanted : file_bytes / next.basic.file_bytes;
      visit(next.basic, taken);
      file_bytes -= taken * next.basic.file_bytes;
      if (!fits)
        return false;
    }
  }
  return true;
}

void signature::for_each(std::int64_t file_bytes,
                         function_ref<void(const item&, std::int64_t)> visit) const {
  if (file_bytes != 0)
    static_cast<void>(walk(((file_bytes - 1) / size_.file_bytes) + 1, file_bytes, visit));
}

signature::amount signature::prefix(std::int64_t file_bytes) const {
  if (file_bytes == 0)
    return {};
  const std::int64_t whole = file_bytes / size_.file_bytes;
  amount result{whole * size_.items, whole * size_.memory_bytes, whole * size_.file_bytes};
  for_each(file_bytes - result.file_bytes, [&](const item& kind, std::int64_t count) {
    result.items += count;
    result.memory_bytes += count * kind.memory_bytes;
    result.file_bytes += count * kind.file_bytes;
  });
  return result;
}

} // namespace missive::files
