#include "tests/mpi/forms.hpp"

#include <algorithm>

using namespace missive::test;

namespace {

struct owned_comm {
  owned_comm() = default;
  owned_comm(const owned_comm&) = delete;
  ~owned_comm() {
    if (comm != MPI_COMM_NULL)
      MPI_Comm_free(&comm);
  }

  operator MPI_Comm() const { return comm; }

  MPI_Comm comm = MPI_COMM_NULL;
};

struct grid_comm : owned_comm {
  grid_comm(const ints& extents, const ints& periods, int reorder = 0) {
    MPI_Cart_create(MPI_COMM_WORLD, static_cast<int>(extents.size()), extents.data(),
                    periods.data(), reorder, &comm);
  }
};

int kind_of(MPI_Comm comm) {
  int kind = -1;
  MPI_Topo_test(comm, &kind);
  return kind;
}

ints shift(MPI_Comm comm, int dimension, int distance) {
  ints ends(2);
  MPI_Cart_shift(comm, dimension, distance, ends.data(), &ends[1]);
  return ends;
}

ints filled_in(int nodes, ints extents) {
  MPI_Dims_create(nodes, static_cast<int>(extents.size()), extents.data());
  return extents;
}

} // namespace

TEST_CASE("MPI_Dims_create balances the open dimensions", "[topologies]") {
  CHECK(filled_in(72, {0, 0}) == ints{9, 8});
  CHECK(filled_in(360, {0, 3, 0, 0}) == ints{6, 3, 5, 4});
  CHECK(filled_in(2147483647, {0, 0, 0}) == ints{2147483647, 1, 1});
  CHECK(filled_in(1, {}).empty());
  const returning_errors guard;
  CHECK_FAILS(MPI_Dims_create(7, 2, ints{0, 3}.data()), MPI_ERR_DIMS, "doesn't divide");
  CHECK_FAILS(MPI_Dims_create(8, 2, ints{2, 2}.data()), MPI_ERR_DIMS, "its product is 4");
  CHECK_FAILS(MPI_Dims_create(8, 2, ints{0, -2}.data()), MPI_ERR_DIMS, "dims[1] is -2");
}

TEST_CASE("a grid turns ranks into coordinates and back", "[topologies]") {
  const int rows = std::max(size_of() / 2, 1);
  const int columns = std::min(size_of(), 2);
  const ints extents{rows, columns};
  const ints periods{1, 0};
  const grid_comm grid(extents, periods, 1);
  int rank = -1;
  MPI_Cart_map(MPI_COMM_WORLD, 2, extents.data(), periods.data(), &rank);
  CHECK(kind_of(MPI_COMM_WORLD) == MPI_UNDEFINED);
  REQUIRE((grid.comm == MPI_COMM_NULL) == (rank_in() >= rows * columns));
  REQUIRE(rank == (grid.comm == MPI_COMM_NULL ? MPI_UNDEFINED : rank_in(grid)));
  if (rank == MPI_UNDEFINED)
    return;

  const scratch_comm copy(grid);
  int number = -1;
  MPI_Cartdim_get(copy, &number);
  CHECK((kind_of(copy) == MPI_CART && number == 2));
  const int row = rank / columns;
  const int column = rank % columns;
  ints all(6);
  MPI_Cart_get(copy, 2, all.data(), &all[2], &all[4]);
  CHECK(all == ints{rows, columns, 1, 0, row, column});
  MPI_Cart_coords(copy, (rows * columns) - 1, 2, all.data());
  CHECK((all[0] == rows - 1 && all[1] == columns - 1));
  MPI_Cart_rank(copy, ints{row - (3 * rows), column}.data(), &number);
  CHECK(number == rank);
  CHECK(shift(copy, 0, 1) ==
        ints{((row + rows - 1) % rows * columns) + column, ((row + 1) % rows * columns) + column});
  CHECK(shift(copy, 1, -1) == ints{column + 1 < columns ? rank + 1 : MPI_PROC_NULL,
                                   column > 0 ? rank - 1 : MPI_PROC_NULL});

  owned_comm line;
  MPI_Cart_sub(copy, ints{1, 0}.data(), &line.comm);
  MPI_Cart_get(line, 1, all.data(), &all[1], &all[2]);
  CHECK((all[0] == rows && all[1] == 1 && all[2] == row));
  MPI_Allreduce(&column, &number, 1, MPI_INT, MPI_SUM, line);
  CHECK(number == rows * column);

  CHECK_FAILS(MPI_Cart_rank(copy, ints{0, columns}.data(), &number), MPI_ERR_ARG, "coords[1]");
  CHECK_FAILS(MPI_Cart_coords(copy, 0, 1, all.data()), MPI_ERR_ARG, "maxdims is 1");
  CHECK_FAILS(MPI_Cart_shift(copy, 2, 1, &number, &number), MPI_ERR_ARG, "direction is 2");
  CHECK_FAILS(MPI_Graphdims_get(copy, &number, &number), MPI_ERR_TOPOLOGY, "another kind");
}

TEST_CASE("a grid without dimensions has one point and no neighbour", "[topologies]") {
  const grid_comm point({}, {});
  REQUIRE((point.comm != MPI_COMM_NULL) == (rank_in() == 0));
  if (rank_in() == 0) {
    CHECK(size_of(point) == 1);
    CHECK(MPI_Neighbor_alltoallv(nullptr, nullptr, nullptr, MPI_INT, nullptr, nullptr, nullptr,
                                 MPI_INT, point) == MPI_SUCCESS);
  }
}

TEST_CASE("every member knows a whole graph", "[topologies]") {
  // A ring, in which each node lists its left and then its right neighbour.
  const int size = size_of();
  ints ends;
  ints edges;
  for (int node = 0; node < size; ++node) {
    edges.insert(edges.end(), {(node + size - 1) % size, (node + 1) % size});
    ends.push_back(2 * (node + 1));
  }
  owned_comm ring;
  MPI_Graph_create(MPI_COMM_WORLD, size, ends.data(), edges.data(), 1, &ring.comm);
  CHECK(kind_of(ring) == MPI_GRAPH);
  ints pair(2);
  MPI_Graphdims_get(ring, pair.data(), &pair[1]);
  CHECK(pair == ints{size, 2 * size});
  ints read_ends(size);
  ints read_edges(edges.size());
  MPI_Graph_get(ring, size, 2 * size, read_ends.data(), read_edges.data());
  CHECK((read_ends == ends && read_edges == edges));
  MPI_Graph_neighbors_count(ring, 0, pair.data());
  CHECK(pair[0] == 2);
  pair = {-7, -7};
  MPI_Graph_neighbors(ring, 0, 1, pair.data());
  CHECK(pair == ints{size - 1, -7});
  const int rank = rank_in();
  MPI_Neighbor_allgather(&rank, 1, MPI_INT, pair.data(), 1, MPI_INT, ring);
  CHECK(pair == ints{left(), right()});
  MPI_Graph_map(MPI_COMM_WORLD, 1, ints{0}.data(), nullptr, pair.data());
  CHECK(pair[0] == (rank == 0 ? 0 : MPI_UNDEFINED));
}

TEST_CASE("both ends learn of an edge that any rank names", "[topologies]") {
  // The last rank gives each rank two edges to its right.
  const int named = rank_in() == size_of() - 1 ? size_of() : 0;
  ints heads;
  for (int rank = 0; rank < named; ++rank)
    heads.insert(heads.end(), 2, (rank + 1) % named);
  const ints weights = series(2 * named);
  owned_comm graph;
  MPI_Dist_graph_create(MPI_COMM_WORLD, named, series(named).data(), ints(named, 2).data(),
                        heads.data(), named != 0 ? weights.data() : MPI_WEIGHTS_EMPTY,
                        MPI_INFO_NULL, 0, &graph.comm);
  CHECK(kind_of(graph) == MPI_DIST_GRAPH);
  ints all(3);
  MPI_Dist_graph_neighbors_count(graph, all.data(), &all[1], &all[2]);
  CHECK(all == ints{2, 2, 1});
  all.resize(8);
  MPI_Dist_graph_neighbors(graph, 2, all.data(), &all[2], 2, &all[4], &all[6]);
  const int in = 2 * left();
  const int out = 2 * rank_in();
  CHECK(all == ints{left(), left(), in, in + 1, right(), right(), out, out + 1});
  MPI_Neighbor_alltoall(&all[6], 1, MPI_INT, all.data(), 1, MPI_INT, graph);
  CHECK((all[0] == in && all[1] == in + 1));
}

TEST_CASE("a distributed graph may be lopsided and unweighted", "[topologies]") {
  const ints sources = rank_in() == 0 ? series(size_of()) : ints{};
  const int degree = static_cast<int>(sources.size());
  owned_comm star;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, degree, sources.data(), MPI_UNWEIGHTED, 2,
                                 ints{MPI_PROC_NULL, 0}.data(), MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                 &star.comm);
  ints all(3);
  MPI_Dist_graph_neighbors_count(star, all.data(), &all[1], &all[2]);
  CHECK(all == ints{degree, 2, 0});
  MPI_Dist_graph_neighbors(star, 0, nullptr, MPI_UNWEIGHTED, 3, all.data(), MPI_UNWEIGHTED);
  CHECK(all == ints{MPI_PROC_NULL, 0, 0});
  const int rank = rank_in();
  ints heard(degree, -1);
  MPI_Neighbor_allgather(&rank, 1, MPI_INT, heard.data(), degree == 0 ? 0 : 1, MPI_INT, star);
  CHECK(heard == sources);
}

TEMPLATE_TEST_CASE("neighbours on a grid trade blocks", "[topologies]", int, MPI_Count) {
  const form how = EACH_FORM;
  // With one or two points on a periodic axis, both neighbours are the same rank.
  const grid_comm grid({size_of(), 1, 1}, {1, 1, 0});
  constexpr int untouched = -1;
  const int rank = rank_in();
  const ints outgoing = series(6, 10 * rank);
  const ints traded{(10 * left()) + 1, 10 * right(), outgoing[3],
                    outgoing[2],       untouched,    untouched};
  const ints gathered{left(), right(), rank, rank, untouched, untouched};
  const std::vector<TestType> counts(6, 1);
  const std::vector<by_width<TestType, int, MPI_Aint>> forwards{0, 1, 2, 3, 4, 5};
  const decltype(forwards) backwards(forwards.rbegin(), forwards.rend());
  const std::vector<MPI_Aint> bytes{0, 4, 8, 12, 16, 20};
  const std::vector<MPI_Datatype> types(6, MPI_INT);
  ints result;
  const auto fresh = [&] { return (result = ints(6, untouched)).data(); };

  RUN_ON(grid, Neighbor_allgather, Ineighbor_allgather, &rank, 1, MPI_INT, fresh(), 1, MPI_INT);
  CHECK(result == gathered);
  RUN_ON(grid, Neighbor_allgatherv, Ineighbor_allgatherv, &rank, 1, MPI_INT, fresh(), counts.data(),
         backwards.data(), MPI_INT);
  CHECK(result == ints(gathered.rbegin(), gathered.rend()));
  RUN_ON(grid, Neighbor_alltoall, Ineighbor_alltoall, outgoing.data(), 1, MPI_INT, fresh(), 1,
         MPI_INT);
  CHECK(result == traded);
  RUN_ON(grid, Neighbor_alltoallv, Ineighbor_alltoallv, outgoing.data(), counts.data(),
         forwards.data(), MPI_INT, fresh(), counts.data(), backwards.data(), MPI_INT);
  CHECK(result == ints(traded.rbegin(), traded.rend()));
  RUN_ON(grid, Neighbor_alltoallw, Ineighbor_alltoallw, outgoing.data(), counts.data(),
         bytes.data(), types.data(), fresh(), counts.data(), bytes.data(), types.data());
  CHECK(result == traded);
}

TEST_CASE("topologies refuse what can't be", "[topologies]") {
  const scratch_comm comm;
  const int size = size_of();
  const int zero = 0;
  int room = 0;
  MPI_Comm made = MPI_COMM_NULL;
  CHECK_FAILS(MPI_Cart_create(comm, 2, ints{size, 1 << 30}.data(), ints{0, 0}.data(), 0, &made),
              MPI_ERR_ARG, "more points");
  CHECK_FAILS(MPI_Cart_create(comm, 1, &zero, &zero, 0, &made), MPI_ERR_DIMS, "dims[0] is 0");
  CHECK_FAILS(MPI_Graph_create(comm, 1, ints{1}.data(), &size, 0, &made), MPI_ERR_RANK, "edges[0]");
  CHECK_FAILS(MPI_Graph_create(comm, 1, ints{-1}.data(), &zero, 0, &made), MPI_ERR_ARG, "index[0]");
  CHECK_FAILS(MPI_Dist_graph_create_adjacent(comm, 1, &zero, MPI_WEIGHTS_EMPTY, 1, &zero, &zero,
                                             MPI_INFO_NULL, 0, &made),
              MPI_ERR_ARG, "MPI_WEIGHTS_EMPTY");
  CHECK_FAILS(MPI_Neighbor_allgather(&zero, 1, MPI_INT, &room, 1, MPI_INT, comm), MPI_ERR_TOPOLOGY,
              "has none");
}
