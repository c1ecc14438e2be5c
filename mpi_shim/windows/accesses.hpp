#pragma once

// Puts, gets and atomic calls. The usual ones on mapped memory are inline, so that they become part
// of their entry points. A rank is a member or `MPI_PROC_NULL`.

#include "mpi_shim/windows/operands.hpp"

namespace missive::mpi {

using windows::access;
using windows::access_kind;

// These check the rest of the arguments, and take any access.
void start_access(window_object& win, access&& what, bool has_result);
[[nodiscard]] MPI_Request start_request(window_object& win, access&& what, bool has_result);

[[nodiscard]] inline access as_put(const buffer& origin, int rank, const place& target) noexcept {
  return {access_kind::plain, {reduce_op::replace}, rank, target, origin, {}};
}

[[nodiscard]] inline access as_get(const buffer& origin, int rank, const place& target) noexcept {
  return {access_kind::plain, {reduce_op::no_op}, rank, target, {}, origin};
}

inline void put(const buffer& origin, int rank, const place& target, window_object& win) {
  if (rank != MPI_PROC_NULL && !win.core->try_put(origin, rank, target))
    start_access(win, as_put(origin, rank, target), false);
}

inline void get(const buffer& origin, int rank, const place& target, window_object& win) {
  if (rank != MPI_PROC_NULL && !win.core->try_get(origin, rank, target))
    start_access(win, as_get(origin, rank, target), true);
}

[[nodiscard]] inline MPI_Request rput(const buffer& origin, int rank, const place& target,
                                      window_object& win) {
  if (rank == MPI_PROC_NULL || win.core->try_put(origin, rank, target))
    return abi::completed_request;
  return start_request(win, as_put(origin, rank, target), false);
}

[[nodiscard]] inline MPI_Request rget(const buffer& origin, int rank, const place& target,
                                      window_object& win) {
  if (rank == MPI_PROC_NULL || win.core->try_get(origin, rank, target))
    return abi::completed_request;
  return start_request(win, as_get(origin, rank, target), true);
}

/// Returns whether nothing is left to do. `result` is null if the call has none.
[[nodiscard]] inline bool try_accumulate(const buffer& origin, const buffer* result, int rank,
                                         const place& target, const action& how,
                                         window_object& win) {
  if (rank == MPI_PROC_NULL)
    return true;
  const buffer own = result != nullptr ? *result : origin;
  if (how.writes() && (origin.layout != nullptr || origin.bytes != own.bytes))
    return false;
  return win.core->try_update(own, rank, target, [&](std::byte* word) {
    windows::combine_word(how, word, origin.base, result != nullptr ? own.base : nullptr,
                          own.bytes);
  });
}

inline void accumulate(const buffer& origin, int rank, const place& target, const action& how,
                       window_object& win) {
  if (!try_accumulate(origin, nullptr, rank, target, how, win))
    start_access(win, {access_kind::atomic, how, rank, target, origin, {}}, false);
}

inline void get_accumulate(const buffer& origin, const buffer& result, int rank,
                           const place& target, const action& how, window_object& win) {
  if (!try_accumulate(origin, &result, rank, target, how, win))
    start_access(win, {access_kind::atomic, how, rank, target, origin, result}, true);
}

[[nodiscard]] inline MPI_Request raccumulate(const buffer& origin, int rank, const place& target,
                                             const action& how, window_object& win) {
  if (try_accumulate(origin, nullptr, rank, target, how, win))
    return abi::completed_request;
  return start_request(win, {access_kind::atomic, how, rank, target, origin, {}}, false);
}

[[nodiscard]] inline MPI_Request rget_accumulate(const buffer& origin, const buffer& result,
                                                 int rank, const place& target, const action& how,
                                                 window_object& win) {
  if (try_accumulate(origin, &result, rank, target, how, win))
    return abi::completed_request;
  return start_request(win, {access_kind::atomic, how, rank, target, origin, result}, true);
}

inline void fetch_and_op(const buffer& origin, const buffer& result, int rank,
                         MPI_Aint displacement, const action& how, window_object& win) {
  get_accumulate(origin, result, rank, {displacement, {nullptr, result.bytes, result.layout}}, how,
                 win);
}

inline void compare_and_swap(const buffer& origin, const buffer& expected, const buffer& result,
                             int rank, MPI_Aint displacement, window_object& win) {
  const std::size_t bytes = result.bytes;
  const place target{displacement, {nullptr, bytes}};
  const auto swap = [&](std::byte* word) {
    windows::swap_word(word, origin.base, expected.base, result.base, bytes);
  };
  if (rank == MPI_PROC_NULL || win.core->try_update(result, rank, target, swap))
    return;
  const auto values = win.core->pair_for_swap(buffer{origin}, buffer{expected});
  start_access(win,
               {access_kind::swap,
                {reduce_op::replace},
                rank,
                target,
                make_buffer(values.data(), 2 * bytes),
                result},
               true);
}

} // namespace missive::mpi
