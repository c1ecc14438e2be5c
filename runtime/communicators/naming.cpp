#include "runtime/communicators/naming.hpp"

#include <mutex>
#include <unordered_map>

namespace missive {

std::uint64_t mix_name(std::uint64_t digest, const process_name& name) noexcept {
  return mix(mix(digest, name.job), name.rank);
}

std::uint64_t mix_text(std::uint64_t digest, std::string_view text) noexcept {
  for (const char letter : text)
    digest = mix(digest, static_cast<unsigned char>(letter));
  return mix(digest, text.size());
}

std::uint64_t digest_of_names(const group& members) {
  std::uint64_t digest = 0;
  for (int rank = 0; rank < members.size(); ++rank)
    digest = mix_name(digest, name_of(members.peer(rank)));
  return digest;
}

std::uint64_t count_use_in_process(std::uint64_t key) {
  static std::mutex mutex;
  // Never destroyed, since an exit handler may still make a communicator.
  static auto& count_by_key = *new std::unordered_map<std::uint64_t, std::uint64_t>;
  const std::scoped_lock lock(mutex);
  return ++count_by_key[key];
}

bool is_of_one_job(const communicator& team) {
  for (int rank = 0; rank < team.size(); ++rank)
    if (team.members()->peer(rank) >= team.actor().options().job_size)
      return false;
  return true;
}

} // namespace missive
