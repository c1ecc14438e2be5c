#include "runtime/dynamic/ties.hpp"

#include "runtime/dynamic/embassy.hpp"
#include "runtime/dynamic/home.hpp"

namespace missive {

void count_ties(const group& members, const group& addressed, int change) noexcept {
  embassy* const abroad = embassy::find();
  if (abroad == nullptr) [[likely]]
    return;
  for (const group* side : {&members, &addressed})
    for (int rank = 0; rank < side->size(); ++rank)
      if (side->peer(rank) >= own_home.actor->options().job_size)
        abroad->known().add_ties(side->peer(rank), change);
}

void take_leave_of_other_jobs() {
  if (embassy* const abroad = embassy::find())
    abroad->take_leave();
}

} // namespace missive
