#pragma once

#include "mpi_shim/communicators/comm_object.hpp"
#include "mpi_shim/info/info.hpp"
#include "runtime/windows/window.hpp"

namespace missive::mpi {

using windows::flavor;

struct window_object : error_scope {
  using handle_type = MPI_Win;
  static constexpr handle_kind kind = handle_kind::window;
  static constexpr handle_description description{"a window", "MPI_WIN_NULL", MPI_ERR_WIN};
  static MPI_Win null() noexcept { return MPI_WIN_NULL; }

  /// What the predefined attributes point at.
  struct facts {
    void* base;
    MPI_Aint size;
    int disp_unit;
    int flavor;
    int model;
  };

  explicit window_object(std::unique_ptr<windows::window> made) noexcept
      : core(std::move(made)), ranks(core->team().size()) {}

  [[nodiscard]] bool has_rank(int rank) const noexcept {
    if (ranks < 0) // Lets the compiler drop later comparisons with `MPI_PROC_NULL`.
      __builtin_unreachable();
    return static_cast<unsigned>(rank) < static_cast<unsigned>(ranks);
  }

  const std::unique_ptr<windows::window> core;
  const int ranks;
  const kernel_table& kernels = best_kernels();
  facts own{};
  /// Guarded by `lock`.
  std::vector<info_entry> settings;
  std::shared_ptr<session_state> session;
};

[[noreturn, gnu::cold]] void reject_target(argument<int> rank, int ranks);

[[nodiscard]] inline int to_target(argument<int> rank, const window_object& win) {
  if (!win.has_rank(rank.value) && rank.value != MPI_PROC_NULL) [[unlikely]]
    reject_target(rank, win.ranks);
  return rank.value;
}

} // namespace missive::mpi
