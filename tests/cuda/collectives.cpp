// Each collective runs once on the host and once on GPUs, and must give the same bytes.

#include "tests/cuda/support.hpp"

#include <functional>

namespace missive::test {
namespace {

struct call {
  const void* in;
  void* out;
  int count;
  MPI_Datatype type;
  MPI_Comm comm;
};

using collective = std::function<void(const call&)>;

/// Neither commutative, nor able to reach GPU memory. It keeps its left operand's high bits.
void splice(void* in, void* inout, int* count, MPI_Datatype* type) {
  MPI_Aint lower = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(*type, &lower, &extent);
  const auto step = static_cast<int>(extent / sizeof(int));
  for (int index = 0; index < *count * step; index += step) {
    int& right = static_cast<int*>(inout)[index];
    right = (static_cast<int*>(in)[index] & ~0xf) | (right & 0xf);
  }
}

/// Rank 0 has an empty block, and the others' lie in reverse.
struct varying {
  explicit varying(int count) {
    for (int rank = 0; rank < size_of(); ++rank) {
      counts.push_back(rank == 0 ? 0 : count);
      places.push_back((size_of() - 1 - rank) * count);
    }
  }

  ints counts;
  ints places;
};

std::vector<std::pair<const char*, collective>> movements() {
  const int root = size_of() - 1;
  const auto own = [=](const call& c) { return rank_in() == root ? MPI_IN_PLACE : c.in; };
  return {
      {"bcast", [=](const call& c) { MPI_Bcast(c.out, c.count, c.type, root, c.comm); }},
      {"gather",
       [=](const call& c) {
         MPI_Gather(own(c), c.count, c.type, c.out, c.count, c.type, root, c.comm);
       }},
      {"scatter",
       [=](const call& c) {
         MPI_Scatter(c.in, c.count, c.type, c.out, c.count, c.type, root, c.comm);
       }},
      {"gatherv",
       [=](const call& c) {
         const varying all(c.count);
         MPI_Gatherv(c.in, all.counts[rank_in()], c.type, c.out, all.counts.data(),
                     all.places.data(), c.type, root, c.comm);
       }},
      {"allgather",
       [](const call& c) { MPI_Allgather(c.in, c.count, c.type, c.out, c.count, c.type, c.comm); }},
      {"allgather in place",
       [](const call& c) {
         MPI_Allgather(MPI_IN_PLACE, 0, c.type, c.out, c.count, c.type, c.comm);
       }},
      {"allgatherv",
       [](const call& c) {
         const varying all(c.count);
         MPI_Allgatherv(c.in, all.counts[rank_in()], c.type, c.out, all.counts.data(),
                        all.places.data(), c.type, c.comm);
       }},
      {"alltoall",
       [](const call& c) { MPI_Alltoall(c.in, c.count, c.type, c.out, c.count, c.type, c.comm); }},
      {"alltoall in place",
       [](const call& c) {
         MPI_Alltoall(MPI_IN_PLACE, 0, c.type, c.out, c.count, c.type, c.comm);
       }},
  };
}

std::vector<std::pair<const char*, collective>> reductions(MPI_Op op) {
  return {
      {"reduce", [=](const call& c) { MPI_Reduce(c.in, c.out, c.count, c.type, op, 0, c.comm); }},
      {"allreduce",
       [=](const call& c) { MPI_Allreduce(c.in, c.out, c.count, c.type, op, c.comm); }},
      {"scan", [=](const call& c) { MPI_Scan(c.in, c.out, c.count, c.type, op, c.comm); }},
      {"exscan in place",
       [=](const call& c) { MPI_Exscan(MPI_IN_PLACE, c.out, c.count, c.type, op, c.comm); }},
      {"reduce_scatter",
       [=](const call& c) {
         MPI_Reduce_scatter(c.in, c.out, varying(c.count).counts.data(), c.type, op, c.comm);
       }},
      {"reduce_local", [=](const call& c) { MPI_Reduce_local(c.in, c.out, c.count, c.type, op); }},
      {"two iallreduces, one in place",
       [=](const call& c) {
         std::array<MPI_Request, 2> requests{};
         int ranks = 1;
         MPI_Iallreduce(MPI_IN_PLACE, c.out, c.count, c.type, op, c.comm, requests.data());
         MPI_Iallreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, c.comm, &requests[1]);
         MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
         CHECK(ranks == size_of());
       }},
      {"persistent allreduce",
       [=](const call& c) {
         MPI_Request request = MPI_REQUEST_NULL;
         MPI_Allreduce_init(c.in, c.out, c.count, c.type, op, c.comm, MPI_INFO_NULL, &request);
         for (int round = 0; round < 2; ++round) {
           MPI_Start(&request);
           MPI_Wait(&request, MPI_STATUS_IGNORE);
         }
         MPI_Request_free(&request);
       }},
  };
}

std::vector<std::pair<const char*, collective>> crossings(MPI_Comm both, MPI_Comm ring) {
  const int root = rank_in() == 0 ? MPI_ROOT : 0;
  return {
      {"bcast across", [=](const call& c) { MPI_Bcast(c.out, c.count, c.type, root, both); }},
      {"gather across",
       [=](const call& c) {
         MPI_Gather(c.in, c.count, c.type, c.out, c.count, c.type, root, both);
       }},
      {"alltoall across",
       [=](const call& c) { MPI_Alltoall(c.in, c.count, c.type, c.out, c.count, c.type, both); }},
      {"reduce across",
       [=](const call& c) { MPI_Reduce(c.in, c.out, c.count, c.type, MPI_SUM, root, both); }},
      {"allreduce across",
       [=](const call& c) { MPI_Allreduce(c.in, c.out, c.count, c.type, MPI_SUM, both); }},
      {"reduce_scatter across",
       [=](const call& c) {
         const int count = c.count * (rank_in() == 0 ? size_of() - 1 : 1);
         MPI_Reduce_scatter_block(c.in, c.out, count, c.type, MPI_SUM, both);
       }},
      {"neighbours",
       [=](const call& c) {
         MPI_Neighbor_alltoall(c.in, c.count / 2, c.type, c.out, c.count / 2, c.type, ring);
       }},
  };
}

ints outcome(const collective& run, kind in, kind out, int count, MPI_Datatype type, int spacing) {
  const int length = count * spacing * size_of();
  const array input(in, series(length, 1000 * rank_in()));
  const array output(out, series(length, -77 * rank_in()));
  run({input.data(), output.data(), count, type, MPI_COMM_WORLD});
  return output.read();
}

void compare(const std::vector<std::pair<const char*, collective>>& all, int count, int spacing) {
  const using_gpu gpu;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, spacing * MPI_Aint{sizeof(int)}, &type);
  MPI_Type_commit(&type);
  // Enough calls that the shared slots are in use.
  for (int round = 0; round < 40; ++round)
    MPI_Barrier(MPI_COMM_WORLD);
  const kind alternating = rank_in() % 2 == 0 ? kind::pageable : kind::device;
  const kind uneven = rank_in() % 2 == 0 ? kind::pool : kind::pageable;
  for (const auto& entry : all) {
    const auto result_in = [&](kind in, kind out) {
      return outcome(entry.second, in, out, count, type, spacing);
    };
    CAPTURE(entry.first, count, spacing);
    const ints expected = result_in(kind::pageable, kind::pageable);
    CHECK((result_in(kind::device, kind::device) == expected));
    CHECK((result_in(alternating, alternating) == expected));
    CHECK((result_in(uneven, kind::managed) == expected));
  }
  MPI_Type_free(&type);
}

} // namespace

TEST_CASE("collectives move a little GPU data", "[collectives][many]") {
  compare(movements(), 3, 2);
  compare(reductions(MPI_SUM), 3, 1);
}

TEST_CASE("collectives move much GPU data", "[collectives]") {
  compare(movements(), 70'001, 1);
  compare(movements(), 34'000, 2);
  compare(reductions(MPI_SUM), 70'001, 1);
}

TEST_CASE("GPU data goes between groups and to neighbours", "[collectives]") {
  if (size_of() < 2)
    return;
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm ring = MPI_COMM_NULL;
  const bool is_alone = rank_in() == 0;
  MPI_Comm_split(MPI_COMM_WORLD, is_alone ? 0 : 1, 0, &own);
  MPI_Intercomm_create(own, 0, MPI_COMM_WORLD, is_alone ? 1 : 0, 0, &both);
  // Each rank is its own neighbour along the second axis.
  MPI_Cart_create(MPI_COMM_WORLD, 2, ints{size_of(), 1}.data(), ints{1, 1}.data(), 0, &ring);
  for (const int count : {4, 40'000})
    compare(crossings(both, ring), count, 1);
  for (MPI_Comm* made : {&own, &both, &ring})
    MPI_Comm_free(made);
}

TEST_CASE("a long broadcast goes round a ring", "[collectives]") {
  compare({movements().front()}, 530'000, size_of() > 2 ? 2 : 1);
}

TEST_CASE("a user's function gets host memory", "[collectives]") {
  MPI_Op op = MPI_OP_NULL;
  MPI_Op_create(splice, 0, &op);
  compare(reductions(op), 5, 2);
  compare({reductions(op)[1]}, 70'001, 1);
  MPI_Op_free(&op);
}

TEST_CASE("a GPU reduces each type to the same bits as the host", "[collectives]") {
  const using_gpu gpu;
  const auto check = [](MPI_Datatype type, MPI_Op op) {
    // Positive floats and doubles of ordinary size, so that no result is a NaN.
    const auto operand = [](int seed) {
      ints values = series(512, seed);
      for (int& value : values)
        value = 0x3c003c00 + ((value * 40'503) & 0x03ff03ff);
      return values;
    };
    const auto result_in = [&](kind where) {
      const array input(where, operand(1));
      const array output(where, operand(900));
      MPI_Reduce_local(input.data(), output.data(), 64, type, op);
      return output.read();
    };
    CAPTURE(type, op);
    CHECK((result_in(kind::device) == result_in(kind::pageable)));
  };
  for (MPI_Datatype type : {MPI_INT8_T, MPI_UINT16_T, MPI_INT, MPI_INT64_T})
    for (MPI_Op op : {MPI_MAX, MPI_MIN, MPI_SUM, MPI_PROD, MPI_LXOR, MPI_BAND})
      check(type, op);
  for (MPI_Datatype type : {MPI_FLOAT, MPI_DOUBLE, MPIX_C_FLOAT16, MPIX_BFLOAT16,
                            MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX})
    for (MPI_Op op : {MPI_SUM, MPI_PROD})
      check(type, op);
  check(MPI_DOUBLE_INT, MPI_MAXLOC);
  check(MPI_2INT, MPI_MINLOC);
}

TEST_CASE("large GPU data stays off the host", "[collectives]") {
  if (!has_every_feature())
    return;
  const using_gpu gpu;
  const std::size_t before = CONTROL(stand_in_bytes_over_the_bus)();
  outcome(reductions(MPI_SUM)[1].second, kind::device, kind::device, 300'000, MPI_INT, 1);
  pass_around(kind::device, shape(300'000, 3, 1), kind::device, shape(300'000, 2, 2));
  // Only the datatypes' tables go across.
  CHECK(CONTROL(stand_in_bytes_over_the_bus)() - before < 4096);
}

} // namespace missive::test
