#include "tests/mpi/forms.hpp"

using namespace missive::test;

namespace {

/// One element for each rank, in the reverse order of the ranks.
template <class Count>
struct reversed_blocks {
  explicit reversed_blocks(int unit = 1) {
    for (int rank = size_of() - 1; rank >= 0; --rank)
      places.push_back(rank * unit);
  }

  std::vector<Count> counts = std::vector<Count>(size_of(), 1);
  std::vector<by_width<Count, int, MPI_Aint>> places;
};

ints reversed(const ints& values) {
  return {values.rbegin(), values.rend()};
}

/// Writes one decimal digit after another, which isn't commutative.
template <class Count>
void append_digits(void* in, void* inout, Count* count, MPI_Datatype* type) {
  int size = 0;
  MPI_Type_size(*type, &size);
  for (Count index = 0; index < *count * size / static_cast<int>(sizeof(int)); ++index) {
    int& digits = static_cast<int*>(inout)[index];
    digits = std::stoi(std::to_string(static_cast<int*>(in)[index]) + std::to_string(digits));
  }
}

int sum_below(int end) {
  return end * (end - 1) / 2;
}

} // namespace

TEST_CASE("a barrier follows what every rank did before it") {
  const form how = EACH_FORM;
  int value = -1;
  const int rank = rank_in();
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&value, 1, MPI_INT, left(), 0, MPI_COMM_WORLD, &request);
  MPI_Ssend(&rank, 1, MPI_INT, right(), 0, MPI_COMM_WORLD);
  run(how, MPI_COMM_WORLD, MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init);
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  CHECK((done == 1 && value == left()));
}

TEMPLATE_TEST_CASE("rooted collectives ignore what only the root uses", "", int, MPI_Count) {
  const form how = EACH_FORM;
  const int root = size_of() - 1;
  const int rank = rank_in();
  const bool is_root = rank == root;
  const reversed_blocks<TestType> layout;
  ints all(size_of(), -1);
  int* const root_buffer = is_root ? all.data() : nullptr;
  const int root_count = is_root ? 1 : -5;
  const MPI_Datatype root_type = is_root ? MPI_INT : MPI_DATATYPE_NULL;
  const auto* const counts = is_root ? layout.counts.data() : nullptr;
  const auto* const places = is_root ? layout.places.data() : nullptr;

  int value = rank;
  RUN(Bcast, Ibcast, &value, 1, MPI_INT, root);
  CHECK(value == root);

  RUN(Gather, Igather, &rank, 1, MPI_INT, root_buffer, root_count, root_type, root);
  CHECK((!is_root || all == series(size_of())));
  RUN(Scatterv, Iscatterv, root_buffer, counts, places, root_type, &value, 1, MPI_INT, root);
  CHECK(value == root - rank);

  RUN(Gatherv, Igatherv, &rank, 1, MPI_INT, root_buffer, counts, places, root_type, root);
  CHECK((!is_root || all == reversed(series(size_of()))));
  value = -1;
  RUN(Scatter, Iscatter, root_buffer, root_count, root_type, is_root ? MPI_IN_PLACE : &value,
      is_root ? -5 : 1, is_root ? MPI_DATATYPE_NULL : MPI_INT, root);
  CHECK(value == (is_root ? -1 : root - rank));

  value = rank;
  RUN(Reduce, Ireduce, is_root ? MPI_IN_PLACE : &value, is_root ? &value : nullptr, 1, MPI_INT,
      MPI_SUM, root);
  CHECK(value == (is_root ? sum_below(size_of()) : rank));
}

TEMPLATE_TEST_CASE("all-to-all collectives place every block", "", int, MPI_Count) {
  const form how = EACH_FORM;
  const bool in_place = GENERATE(false, true);
  const int rank = rank_in();
  const int size = size_of();
  const reversed_blocks<TestType> layout;
  const auto* const counts = layout.counts.data();
  const auto* const places = layout.places.data();
  ints result(size);
  const auto input = [&](const ints& values) -> const void* {
    std::ranges::copy(in_place ? values : ints(size, -1), result.begin());
    return in_place ? MPI_IN_PLACE : values.data();
  };

  const ints own(size, rank);
  RUN(Allgather, Iallgather, input(own), 1, MPI_INT, result.data(), 1, MPI_INT);
  CHECK(result == series(size));
  RUN(Allgatherv, Iallgatherv, input(own), 1, MPI_INT, result.data(), counts, places, MPI_INT);
  CHECK(result == reversed(series(size)));

  const ints row = series(size, rank * 100);
  ints column;
  for (const int source : series(size))
    column.push_back(source * 100 + rank);
  RUN(Alltoall, Ialltoall, input(row), 1, MPI_INT, result.data(), 1, MPI_INT);
  CHECK(result == column);

  const ints backwards = reversed(row);
  RUN(Alltoallv, Ialltoallv, input(backwards), counts, places, MPI_INT, result.data(), counts,
      places, MPI_INT);
  CHECK(result == reversed(column));

  const reversed_blocks<TestType> bytes(sizeof(int));
  const std::vector<MPI_Datatype> types(size, MPI_INT);
  RUN(Alltoallw, Ialltoallw, input(backwards), counts, bytes.places.data(), types.data(),
      result.data(), counts, bytes.places.data(), types.data());
  CHECK(result == reversed(column));
}

TEMPLATE_TEST_CASE("reductions combine every rank's share", "", int, MPI_Count) {
  const form how = EACH_FORM;
  const int rank = rank_in();
  const int size = size_of();
  int result = -1;
  RUN(Allreduce, Iallreduce, &rank, &result, 1, MPI_INT, MPI_MAX);
  CHECK(result == size - 1);
  RUN(Scan, Iscan, &rank, &result, 1, MPI_INT, MPI_SUM);
  CHECK(result == sum_below(rank + 1));
  result = 0;
  RUN(Exscan, Iexscan, &rank, rank == 0 ? nullptr : &result, 1, MPI_INT, MPI_SUM);
  CHECK(result == sum_below(rank));

  ints shares = series(size, rank);
  RUN(Reduce_scatter_block, Ireduce_scatter_block, shares.data(), &result, 1, MPI_INT, MPI_SUM);
  CHECK(result == sum_below(size) + rank * size);
  const std::vector<TestType> counts(size, 1);
  RUN(Reduce_scatter, Ireduce_scatter, MPI_IN_PLACE, shares.data(), counts.data(), MPI_INT,
      MPI_MIN);
  CHECK(shares[0] == rank);
}

TEMPLATE_TEST_CASE("each predefined operation has its meaning", "", int, MPI_Count) {
  const auto [op, expected] = GENERATE(table<MPI_Op, ints>({{MPI_MAX, {6, 5}},
                                                            {MPI_MIN, {3, 0}},
                                                            {MPI_SUM, {9, 5}},
                                                            {MPI_PROD, {18, 0}},
                                                            {MPI_LAND, {1, 0}},
                                                            {MPI_LOR, {1, 1}},
                                                            {MPI_LXOR, {0, 1}},
                                                            {MPI_BAND, {2, 0}},
                                                            {MPI_BOR, {7, 5}},
                                                            {MPI_BXOR, {5, 5}},
                                                            {MPI_MAXLOC, {6, 0}},
                                                            {MPI_MINLOC, {3, 5}}}));
  const bool pairs = op == MPI_MAXLOC || op == MPI_MINLOC;
  const ints input{6, 0};
  ints result{3, 5};
  SIZED(MPI_Reduce_local)(input.data(), result.data(), pairs ? 1 : 2, pairs ? MPI_2INT : MPI_INT,
                          op);
  CHECK(result == expected);
}

TEMPLATE_TEST_CASE("a user's operation keeps rank order and outlives its handles", "", int,
                   MPI_Count) {
  MPI_Op op = MPI_OP_NULL;
  SIZED(MPI_Op_create)(append_digits<TestType>, 0, &op);
  int commutes = -1;
  MPI_Op_commutative(op, &commutes);
  CHECK(commutes == 0);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &type);
  MPI_Type_commit(&type);

  const ints digits(2, rank_in() + 1);
  ints result(2);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Allreduce_init(digits.data(), result.data(), 1, type, op, MPI_COMM_WORLD, MPI_INFO_NULL,
                     &request);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  CHECK(op == MPI_OP_NULL);
  for (int round = 0; round < 2; ++round) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(result == ints(2, std::stoi(std::string("123456789", size_of()))));
    result[0] = 0;
  }
  MPI_Request_free(&request);
}
