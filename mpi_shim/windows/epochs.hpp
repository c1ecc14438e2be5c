#pragma once

// The synchronization calls. A rank is a member or `MPI_PROC_NULL`.

#include "mpi_shim/communicators/groups.hpp"
#include "mpi_shim/windows/window_object.hpp"

namespace missive::mpi {

inline constexpr int post_assertions = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT;
// Programs pass MPI_MODE_NOCHECK to a fence too, where it means nothing.
inline constexpr int fence_assertions = post_assertions | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;

[[nodiscard]] inline int to_assertions(argument<int> given, int allowed) {
  if ((given.value & ~allowed) != 0) [[unlikely]]
    reject(MPI_ERR_ASSERT, "{} is {}, which has a mode that this call doesn't take", given.name,
           given.value);
  return given.value;
}

[[nodiscard]] inline bool to_exclusive(argument<int> type) {
  if (type.value != MPI_LOCK_EXCLUSIVE && type.value != MPI_LOCK_SHARED) [[unlikely]]
    reject(MPI_ERR_LOCKTYPE, "{} is {}, not MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE", type.name,
           type.value);
  return type.value == MPI_LOCK_EXCLUSIVE;
}

[[nodiscard]] inline bool is_unchecked(int assertions) noexcept {
  return (assertions & MPI_MODE_NOCHECK) != 0;
}

/// The group's members, all of which have a part in the window.
[[nodiscard]] inline const group& members_in(const window_object& win, const group_object& given) {
  const group& members = *given.members;
  for (int rank = 0; rank < members.size(); ++rank)
    if (!win.core->team().members()->rank_of(members.peer(rank)))
      reject(MPI_ERR_GROUP, "rank {} of group has no part in win", rank);
  return members;
}

inline void win_fence(int assertions, window_object& win) {
  win.core->fence((assertions & MPI_MODE_NOSUCCEED) == 0);
}

inline void win_post(const group_object& origins, int assertions, window_object& win) {
  win.core->post(members_in(win, origins), is_unchecked(assertions));
}

inline void win_start(const group_object& targets, int assertions, window_object& win) {
  win.core->start(members_in(win, targets), is_unchecked(assertions));
}

inline void win_complete(window_object& win) {
  win.core->complete();
}

inline void win_wait(window_object& win) {
  win.core->wait();
}

[[nodiscard]] inline bool win_test(window_object& win) {
  return win.core->test();
}

inline void win_lock(bool exclusive, int rank, int assertions, window_object& win) {
  if (rank != MPI_PROC_NULL)
    win.core->lock(rank, exclusive, is_unchecked(assertions));
}

inline void win_unlock(int rank, window_object& win) {
  if (rank != MPI_PROC_NULL)
    win.core->unlock(rank);
}

inline void win_lock_all(int assertions, window_object& win) {
  win.core->lock_all(is_unchecked(assertions));
}

inline void win_unlock_all(window_object& win) {
  win.core->unlock_all();
}

inline void win_flush(bool remotely, int rank, window_object& win) {
  if (rank != MPI_PROC_NULL)
    win.core->flush(rank, remotely);
}

inline void win_flush_all(bool remotely, window_object& win) {
  win.core->flush_all(remotely);
}

inline void win_sync(window_object& win) {
  win.core->sync();
}

} // namespace missive::mpi
