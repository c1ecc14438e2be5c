#include "mpi_shim/windows/creation.hpp"

#include "mpi_shim/environment/environment.hpp"
#include "mpi_shim/windows/attributes.hpp"

#include <climits>

namespace missive::mpi {
namespace {

int constant_of(flavor kind) {
  switch (kind) {
  case flavor::created:
    return MPI_WIN_FLAVOR_CREATE;
  case flavor::allocated:
    return MPI_WIN_FLAVOR_ALLOCATE;
  case flavor::shared:
    return MPI_WIN_FLAVOR_SHARED;
  default:
    return MPI_WIN_FLAVOR_DYNAMIC;
  }
}

window_object& make_window(const windows::contribution& own, hints wishes, comm_object& comm) {
  std::vector<info_entry> settings = first_settings(wishes);
  auto& fatal = to_object<errhandler_object>({MPI_ERRORS_ARE_FATAL, "errhandler"});
  window_object& made =
      handle_table<window_object>::create(std::make_unique<windows::window>(*comm.team, own));
  made.handler = &fatal;
  made.session = comm.session;
  made.settings = std::move(settings);
  made.own = {made.core->part_of(comm.team->rank()).base, static_cast<MPI_Aint>(own.bytes),
              own.unit <= INT_MAX ? static_cast<int>(own.unit) : MPI_UNDEFINED,
              constant_of(own.kind), MPI_WIN_UNIFIED};
  return made;
}

void require_dynamic(const window_object& win) {
  if (win.own.flavor != MPI_WIN_FLAVOR_DYNAMIC)
    reject(MPI_ERR_RMA_FLAVOR, "win was not made by MPI_Win_create_dynamic");
}

} // namespace

void reject_target(argument<int> rank, int ranks) {
  reject(MPI_ERR_RANK, "{} is {}, but the window's ranks go from 0 to {}", rank.name, rank.value,
         ranks - 1);
}

std::int64_t to_unit(integer_argument unit) {
  if (unit.value <= 0)
    reject(MPI_ERR_DISP, "{} is {}, but must be positive", unit.name, unit.value);
  return unit.value;
}

void* to_window_base(argument<void*> base, std::int64_t size) {
  if (base.value == nullptr && size != 0)
    reject(MPI_ERR_ARG, "{} is a null pointer, but should have {} bytes", base.name, size);
  return base.value;
}

MPI_Win win_create(void* base, std::int64_t size, std::int64_t unit, hints wishes,
                   comm_object& comm) {
  return handle_of(
      make_window({flavor::created, base, static_cast<std::size_t>(size), unit}, wishes, comm));
}

MPI_Win win_allocate(flavor kind, std::int64_t size, std::int64_t unit, hints wishes,
                     comm_object& comm, void*& base) {
  if (kind == flavor::shared && !windows::shares_memory(*comm.team))
    reject(MPI_ERR_RMA_SHARED, "the ranks of comm don't all share memory; split it with "
                               "MPI_COMM_TYPE_SHARED first");
  const window_object& made =
      make_window({kind, nullptr, static_cast<std::size_t>(size), unit, wanted_alignment(wishes),
                   wishes.find("alloc_shared_noncontig") == "true"},
                  wishes, comm);
  base = made.own.base;
  return handle_of(made);
}

MPI_Win win_create_dynamic(hints wishes, comm_object& comm) {
  return handle_of(make_window({flavor::dynamic}, wishes, comm));
}

void win_free(const owned<window_object>& win) {
  check_freeable(win.target, win.name, window_object::description);
  win.target.core->check_closable();
  delete_attributes(win.target);
  win.target.core->close();
  free_handle(win);
}

void win_attach(window_object& win, void* base, std::int64_t size) {
  require_dynamic(win);
  if (!win.core->attach(base, static_cast<std::size_t>(size)))
    reject(MPI_ERR_RMA_ATTACH, "some of the {} bytes at {} are attached already", size, base);
}

void win_detach(window_object& win, const void* base) {
  require_dynamic(win);
  if (!win.core->detach(base))
    reject(MPI_ERR_ARG, "base is {}, where no memory was attached", base);
}

void win_shared_query(const window_object& win, int rank, MPI_Aint& size, integer_ref unit,
                      void*& base) {
  if (win.own.flavor == MPI_WIN_FLAVOR_DYNAMIC)
    reject(MPI_ERR_RMA_FLAVOR, "win is dynamic, and so has no memory to share");
  if (rank == MPI_PROC_NULL) {
    rank = 0;
    while (rank + 1 < win.ranks && win.core->part_of(rank).bytes == 0)
      ++rank;
  }
  const windows::part& theirs = win.core->part_of(rank);
  const bool is_reachable = theirs.is_mapped || rank == win.core->team().rank();
  size = is_reachable ? static_cast<MPI_Aint>(theirs.bytes) : 0;
  unit = theirs.unit;
  base = size != 0 || win.own.flavor == MPI_WIN_FLAVOR_SHARED ? theirs.base : nullptr;
}

} // namespace missive::mpi
