#include "mpi_shim/requests/request_table.hpp"

#include "runtime/rank_actor.hpp"

namespace missive::mpi {
namespace {

constexpr int batch_size = slot_directory<request_object>::chunk_size;
/// A thread that frees more than this passes some on to the threads that allocate.
constexpr int thread_limit = 16 * batch_size;

/// Vacant objects that no thread holds.
struct common_pool {
  std::mutex lock;
  request_object* first = nullptr;
};

constinit common_pool pool;

/// Moves up to `count` objects between two lists, and returns how many it moved.
int transfer(request_object*& from, request_object*& to, int count) noexcept {
  int moved = 0;
  for (; moved < count && from != nullptr; ++moved) {
    request_object* const object = std::exchange(from, from->next_vacant);
    object->next_vacant = std::exchange(to, object);
  }
  return moved;
}

/// Pending requests that the program has freed.
struct orphanage {
  std::mutex lock;
  std::vector<request_object*> orphans;
  /// Grows with the survivors of a sweep, which keeps the cost for each orphan constant.
  std::size_t next_sweep = 0;
};

using orphanages = std::array<orphanage, shard_count>;

} // namespace

/// Gives a thread room for vacant objects, and takes them back when it ends.
struct request_table::thread_lease {
  thread_lease() noexcept { vacant_.room += thread_limit; }

  ~thread_lease() {
    const std::lock_guard guard(pool.lock);
    vacant_.room += transfer(vacant_.first, pool.first, thread_limit);
  }

  static void ensure() noexcept { static thread_local const thread_lease lease; }
};

void request_table::refill() {
  thread_lease::ensure();
  {
    const std::lock_guard guard(pool.lock);
    vacant_.room -= transfer(pool.first, vacant_.first, batch_size);
  }
  if (vacant_.first != nullptr)
    return;
  // Backwards, so that they are handed out in the order of their addresses.
  const std::span<request_object> fresh = directory_.grow(handle_kind::request);
  for (auto object = fresh.rbegin(); object != fresh.rend(); ++object)
    give_back(*object);
}

void request_table::spill() noexcept {
  thread_lease::ensure();
  if (vacant_.room >= 0)
    return;
  const std::lock_guard guard(pool.lock);
  vacant_.room += transfer(vacant_.first, pool.first, batch_size);
}

void request_table::abandon(request_object& pending) {
  orphanage& home = process_wide<orphanages>()[std::countr_zero(pending.shards())];
  const std::lock_guard guard(home.lock);
  if (home.orphans.size() >= home.next_sweep) {
    std::erase_if(home.orphans, [](request_object* orphan) {
      const bool finished = orphan->is_done();
      if (finished)
        destroy(*orphan);
      return finished;
    });
    home.next_sweep = 2 * home.orphans.size() + 1;
  }
  home.orphans.push_back(&pending);
  withdraw(pending);
}

std::vector<request_object*> request_table::take_abandoned() {
  std::vector<request_object*> all;
  for (orphanage& home : process_wide<orphanages>()) {
    const std::lock_guard guard(home.lock);
    all.insert(all.end(), home.orphans.begin(), home.orphans.end());
    home.orphans.clear();
  }
  return all;
}

void request_table::await_abandoned(MPI_Comm comm) {
  std::vector<request_object*> awaited;
  for (orphanage& home : process_wide<std::array<orphanage, shard_count>>()) {
    const std::lock_guard guard(home.lock);
    std::erase_if(home.orphans, [&](request_object* orphan) {
      if (orphan->comm == comm)
        awaited.push_back(orphan);
      return orphan->comm == comm;
    });
  }
  for (request_object* const orphan : awaited) {
    process.actor->wait_until(orphan->shards(), [&] { return orphan->is_done(); });
    destroy(*orphan);
  }
}

MPI_Request make_request(MPI_Comm comm, std::unique_ptr<operation> extra) {
  // If no object is left, an operation that is under way must leak: the runtime still uses it.
  operation* const owned_by_request = extra.release();
  request_object& made = request_table::take();
  made.kind = request_kind::extended;
  made.comm = comm;
  made.extra = owned_by_request;
  return request_table::publish(made);
}

} // namespace missive::mpi
