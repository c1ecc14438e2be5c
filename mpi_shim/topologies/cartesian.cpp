#include "mpi_shim/topologies/cartesian.hpp"

#include "runtime/communicators/factors.hpp"

#include <algorithm>

namespace missive::mpi {
namespace {

const grid& grid_of(const comm_object& comm) {
  return form_of<grid>(comm, "a Cartesian");
}

grid to_grid(const comm_object& parent, std::span<const int> extents,
             std::span<const int> periods) {
  std::vector<grid::axis> axes;
  std::int64_t points = 1;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    if (extents[index] < 1)
      reject(MPI_ERR_DIMS, "dims[{}] is {}, but must be positive", index, extents[index]);
    points *= extents[index];
    if (points > parent.peers)
      reject(MPI_ERR_ARG, "the grid has more points than the communicator's {} ranks",
             parent.peers);
    axes.push_back({extents[index], periods[index] != 0});
  }
  return grid(std::move(axes));
}

} // namespace

void dims_create(int nodes, std::span<int> extents) {
  if (nodes < 1)
    reject(MPI_ERR_ARG, "nnodes is {}, but must be positive", nodes);
  int rest = nodes;
  for (std::size_t index = 0; index < extents.size(); ++index) {
    if (extents[index] < 0)
      reject(MPI_ERR_DIMS, "dims[{}] is {}, but must not be negative", index, extents[index]);
    const int fixed = std::max(extents[index], 1);
    if (rest % fixed != 0)
      reject(MPI_ERR_DIMS, "nnodes is {}, which the product of the given dims doesn't divide",
             nodes);
    rest /= fixed;
  }
  const auto open = static_cast<int>(std::ranges::count(extents, 0));
  if (open == 0) {
    if (rest != 1)
      reject(MPI_ERR_DIMS, "nnodes is {}, but dims has no zero and its product is {}", nodes,
             nodes / rest);
    return;
  }
  const std::vector<int> factors = balanced_factors(rest, open);
  auto factor = factors.begin();
  for (int& extent : extents)
    if (extent == 0)
      extent = *factor++;
}

MPI_Comm cart_create(comm_object& parent, std::span<const int> extents,
                     std::span<const int> periods, int reorder) {
  return make_child_or_null(
      parent, make_grid(*parent.team, to_grid(parent, extents, periods), reorder != 0));
}

int cart_map(const comm_object& parent, std::span<const int> extents,
             std::span<const int> periods) {
  const std::vector<int> ranks = place_on_grid(*parent.team, to_grid(parent, extents, periods));
  const auto own = std::ranges::find(ranks, parent.team->rank());
  return own == ranks.end() ? MPI_UNDEFINED : static_cast<int>(own - ranks.begin());
}

MPI_Comm cart_sub(comm_object& parent, unsized_list kept) {
  ref<communicator> slice = make_slice(*parent.team, to_span(kept, cartdim_get(parent)));
  // Where no dimension remains, programs built for MPICH expect a single point, on rank 0.
  if (std::string_view(abi::name) == "MPICH" && parent.team->rank() != 0 &&
      std::get<grid>(slice->shape()->form).dimensions() == 0)
    return MPI_COMM_NULL;
  return handle_of(make_child(parent, std::move(slice)));
}

int cartdim_get(const comm_object& comm) {
  return grid_of(comm).dimensions();
}

void cart_get(const comm_object& comm, std::span<int> extents, std::span<int> periods,
              std::span<int> coordinates) {
  cart_coords(comm, comm.team->rank(), coordinates);
  std::ranges::transform(grid_of(comm).axes(), extents.begin(), &grid::axis::extent);
  std::ranges::transform(grid_of(comm).axes(), periods.begin(), &grid::axis::is_periodic);
}

int cart_rank(const comm_object& comm, unsized_list coordinates) {
  const grid& points = grid_of(comm);
  const std::span<const int> wanted = to_span(coordinates, points.dimensions());
  int rank = 0;
  for (int dimension = 0; dimension < points.dimensions(); ++dimension) {
    const std::optional<int> next = points.shifted(rank, dimension, wanted[dimension]);
    if (!next)
      reject(MPI_ERR_ARG,
             "coords[{}] is {}, but that dimension goes from 0 to {} and isn't periodic", dimension,
             wanted[dimension], points.axes()[dimension].extent - 1);
    rank = *next;
  }
  return rank;
}

void cart_coords(const comm_object& comm, int rank, std::span<int> coordinates) {
  const grid& points = grid_of(comm);
  if (!comm.has_peer(rank))
    reject_rank({rank, "rank"}, comm.peers, MPI_ERR_RANK);
  if (std::ssize(coordinates) < points.dimensions())
    reject(MPI_ERR_ARG, "maxdims is {}, but the grid has {} dimensions", coordinates.size(),
           points.dimensions());
  for (int dimension = 0; dimension < points.dimensions(); ++dimension)
    coordinates[dimension] = points.coordinate(rank, dimension);
}

void cart_shift(const comm_object& comm, int dimension, int distance, int& source,
                int& destination) {
  const grid& points = grid_of(comm);
  if (dimension < 0 || dimension >= points.dimensions())
    reject(MPI_ERR_ARG, "direction is {}, but the grid has {} dimensions", dimension,
           points.dimensions());
  const int rank = comm.team->rank();
  source = points.shifted(rank, dimension, -long{distance}).value_or(MPI_PROC_NULL);
  destination = points.shifted(rank, dimension, distance).value_or(MPI_PROC_NULL);
}

} // namespace missive::mpi
