#include "tests/mpi/forms.hpp"

using namespace missive::test;

namespace {

/// The world's first `cut` ranks, facing the rest.
struct two_sides {
  two_sides() {
    MPI_Comm_split(MPI_COMM_WORLD, is_low ? 0 : 1, 0, &own);
    // The leaders are the last of their groups.
    MPI_Intercomm_create(own, size - 1, MPI_COMM_WORLD, remote.back(), 7, &both);
    MPI_Comm_set_errhandler(both, MPI_ERRORS_RETURN);
  }
  two_sides(const two_sides&) = delete;
  ~two_sides() {
    MPI_Comm_free(&both);
    MPI_Comm_free(&own);
  }

  const int cut = size_of() / 2;
  const bool is_low = rank_in() < cut;
  const ints local = is_low ? series(cut) : series(size_of() - cut, cut);
  const ints remote = is_low ? series(size_of() - cut, cut) : series(cut);
  const int rank = rank_in() - local.front();
  const int size = static_cast<int>(local.size());
  const int remote_size = static_cast<int>(remote.size());
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
};

/// The world ranks that `comm` addresses.
ints heard_in(MPI_Comm comm) {
  int is_inter = 0;
  int count = size_of(comm);
  MPI_Comm_test_inter(comm, &is_inter);
  if (is_inter != 0)
    MPI_Comm_remote_size(comm, &count);
  const int rank = rank_in();
  ints ranks(count);
  MPI_Allgather(&rank, 1, MPI_INT, ranks.data(), 1, MPI_INT, comm);
  return ranks;
}

/// The same, and it frees `comm`. Empty for `MPI_COMM_NULL`.
ints last_heard_in(MPI_Comm& comm) {
  if (comm == MPI_COMM_NULL)
    return {};
  const ints ranks = heard_in(comm);
  MPI_Comm_free(&comm);
  return ranks;
}

int sum_of(const ints& values) {
  return std::accumulate(values.begin(), values.end(), 0);
}

} // namespace

TEST_CASE("messages on an intercommunicator name remote ranks", "[inter]") {
  if (size_of() < 2)
    return;
  const two_sides sides;
  CHECK((rank_in(sides.both) == sides.rank && size_of(sides.both) == sides.size));
  const int own = rank_in();
  std::vector<MPI_Request> sends(sides.remote_size);
  for (int rank = 0; rank < sides.remote_size; ++rank)
    MPI_Issend(&own, 1, MPI_INT, rank, 7, sides.both, &sends[rank]);
  ints heard(sides.remote_size);
  for (int left = sides.remote_size; left > 0; --left) {
    int value = -1;
    MPI_Status status;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, sides.both, &status);
    heard.at(status.MPI_SOURCE) = value;
  }
  MPI_Waitall(sides.remote_size, sends.data(), MPI_STATUSES_IGNORE);
  CHECK(heard == sides.remote);
  CHECK_FAILS(MPI_Send(&own, 1, MPI_INT, sides.remote_size, 0, sides.both), MPI_ERR_RANK, "dest");
}

TEST_CASE("an intercommunicator has children", "[inter]") {
  if (size_of() < 2)
    return;
  const two_sides sides;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_idup_with_info(sides.both, MPI_INFO_NULL, &made, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  int relation = -1;
  MPI_Comm_compare(made, sides.both, &relation);
  CHECK(relation == MPI_CONGRUENT);
  MPI_Comm_compare(made, sides.own, &relation);
  CHECK(relation == MPI_UNEQUAL);
  CHECK(last_heard_in(made) == sides.remote);

  MPI_Comm_split(sides.both, 3, sides.is_low ? 0 : -sides.rank, &made);
  MPI_Comm_compare(made, sides.both, &relation);
  CHECK(relation == (size_of() == 2 ? MPI_CONGRUENT : MPI_SIMILAR));
  CHECK(last_heard_in(made) ==
        (sides.is_low ? ints(sides.remote.rbegin(), sides.remote.rend()) : sides.remote));
  MPI_Comm_split(sides.both, sides.rank, 0, &made);
  CHECK(last_heard_in(made) ==
        (sides.rank < sides.remote_size ? ints{sides.remote[sides.rank]} : ints{}));

  MPI_Group local = MPI_GROUP_NULL;
  MPI_Group last = MPI_GROUP_NULL;
  MPI_Comm_group(sides.both, &local);
  MPI_Group_incl(local, 1, ints{sides.size - 1}.data(), &last);
  MPI_Comm_create(sides.both, last, &made);
  CHECK(last_heard_in(made) == (sides.rank == sides.size - 1 ? ints{sides.remote.back()} : ints{}));
  MPI_Comm_create(sides.both, sides.is_low ? MPI_GROUP_EMPTY : last, &made);
  CHECK(made == MPI_COMM_NULL);
  MPI_Group_free(&last);
  MPI_Group_free(&local);

  MPI_Intercomm_merge(sides.both, sides.is_low ? 1 : 0, &made);
  CHECK(last_heard_in(made).front() == sides.cut);
  MPI_Intercomm_merge(sides.both, 1, &made);
  CHECK(last_heard_in(made) == series(size_of()));
}

TEST_CASE("groups alone make communicators", "[inter]") {
  MPI_Group local = MPI_GROUP_NULL;
  MPI_Comm first = MPI_COMM_NULL;
  MPI_Comm second = MPI_COMM_NULL;
  MPI_Comm_create_from_group(MPI_GROUP_EMPTY, "none", MPI_INFO_NULL, MPI_ERRORS_RETURN, &first);
  CHECK(first == MPI_COMM_NULL);
  MPI_Comm_group(MPI_COMM_WORLD, &local);
  for (MPI_Comm* made : {&first, &second})
    MPI_Comm_create_from_group(local, "twice", MPI_INFO_NULL, MPI_ERRORS_RETURN, made);
  ints words{1, 2};
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(words.data(), 1, MPI_INT, right(), 0, first, &request);
  MPI_Sendrecv_replace(&words[1], 1, MPI_INT, right(), 0, left(), 0, second, MPI_STATUS_IGNORE);
  CHECK(words[1] == 2);
  MPI_Recv(&words[1], 1, MPI_INT, left(), 0, first, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK((last_heard_in(first) == series(size_of()) && last_heard_in(second) == series(size_of())));
  const std::string long_tag(MPI_MAX_STRINGTAG_LEN + 1, 'x');
  CHECK_FAILS(
      MPI_Comm_create_from_group(local, long_tag.c_str(), MPI_INFO_NULL, MPI_ERRORS_RETURN, &first),
      MPI_ERR_ARG, "stringtag");
  MPI_Group_free(&local);
  if (size_of() < 2)
    return;

  const two_sides sides;
  MPI_Group remote = MPI_GROUP_NULL;
  MPI_Comm_group(sides.both, &local);
  MPI_Comm_remote_group(sides.both, &remote);
  MPI_Intercomm_create_from_groups(local, 0, sides.rank == 0 ? remote : MPI_GROUP_NULL, 0, "both",
                                   MPI_INFO_NULL, MPI_ERRORS_RETURN, &first);
  CHECK(last_heard_in(first) == sides.remote);
  MPI_Group_free(&remote);
  MPI_Group_free(&local);
}

TEMPLATE_TEST_CASE("rooted collectives go to or come from the other group", "[inter]", int,
                   MPI_Count) {
  if (size_of() < 2)
    return;
  const form how = EACH_FORM;
  const two_sides sides;
  const bool has_root = sides.is_low == GENERATE(false, true);
  const bool is_root = has_root && sides.rank == sides.size - 1;
  const int root = has_root ? (is_root ? MPI_ROOT : MPI_PROC_NULL) : sides.remote_size - 1;
  // What a rank doesn't use may be anything.
  const int own_count = has_root ? -1 : 1;
  const int root_count = is_root ? 1 : -1;
  const MPI_Datatype type = root == MPI_PROC_NULL ? MPI_DATATYPE_NULL : MPI_INT;
  const std::vector<TestType> counts(sides.remote_size, 1);
  std::vector<by_width<TestType, int, MPI_Aint>> places(sides.remote_size);
  std::iota(places.rbegin(), places.rend(), 0);
  ints all(sides.remote_size, -1);

  int value = rank_in();
  RUN_ON(sides.both, Gather, Igather, &value, own_count, type, all.data(), root_count, type, root);
  CHECK(all == (is_root ? sides.remote : ints(sides.remote_size, -1)));
  RUN_ON(sides.both, Scatterv, Iscatterv, all.data(), counts.data(), places.data(), type, &value,
         own_count, type, root);
  CHECK(value == (has_root ? rank_in() : sides.local.back() - sides.rank));
  RUN_ON(sides.both, Gatherv, Igatherv, &value, own_count, type, all.data(), counts.data(),
         places.data(), type, root);
  RUN_ON(sides.both, Scatter, Iscatter, all.data(), root_count, type, &value, own_count, type,
         root);
  CHECK(value == rank_in());

  int sum = -1;
  RUN_ON(sides.both, Reduce, Ireduce, has_root ? nullptr : &value, is_root ? &sum : nullptr, 1,
         type, MPI_SUM, root);
  CHECK(sum == (is_root ? sum_of(sides.remote) : -1));
  RUN_ON(sides.both, Bcast, Ibcast, &value, 1, type, root);
  CHECK(value == (has_root ? rank_in() : sides.remote.back()));
}

TEMPLATE_TEST_CASE("each group gets what the other gave", "[inter]", int, MPI_Count) {
  if (size_of() < 2)
    return;
  const form how = EACH_FORM;
  const two_sides sides;
  run(how, sides.both, MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init);
  const int own = rank_in();
  ints result(sides.remote_size);
  RUN_ON(sides.both, Allgather, Iallgather, &own, 1, MPI_INT, result.data(), 1, MPI_INT);
  CHECK(result == sides.remote);

  const ints outgoing = series(sides.remote_size, 10 * own);
  RUN_ON(sides.both, Alltoall, Ialltoall, outgoing.data(), 1, MPI_INT, result.data(), 1, MPI_INT);
  for (int rank = 0; rank < sides.remote_size; ++rank)
    CHECK(result[rank] == (10 * sides.remote[rank]) + sides.rank);

  RUN_ON(sides.both, Allreduce, Iallreduce, &own, result.data(), 1, MPI_INT, MPI_SUM);
  CHECK(result[0] == sum_of(sides.remote));

  const ints terms = series(sides.size * sides.remote_size, own);
  const std::vector<TestType> counts(sides.size, sides.remote_size);
  RUN_ON(sides.both, Reduce_scatter, Ireduce_scatter, terms.data(), result.data(), counts.data(),
         MPI_INT, MPI_MAX);
  CHECK(result ==
        series(sides.remote_size, sides.remote.back() + (sides.rank * sides.remote_size)));
}

TEST_CASE("calls refuse the wrong sort of communicator", "[inter]") {
  const scratch_comm world;
  int number = 0;
  MPI_Comm made = MPI_COMM_NULL;
  CHECK_FAILS(MPI_Comm_remote_size(world, &number), MPI_ERR_COMM, "not an intercommunicator");
  CHECK_FAILS(MPI_Intercomm_merge(world, 0, &made), MPI_ERR_COMM, "not an intercommunicator");
  CHECK_FAILS(MPI_Bcast(&number, 1, MPI_INT, MPI_ROOT, world), MPI_ERR_ROOT, "root is");
  // Only the leader can see these two, but all learn of them.
  CHECK_FAILS(MPI_Intercomm_create(world, 0, world, 99, 0, &made), MPI_ERR_RANK,
              "remote_leader is 99");
  CHECK_FAILS(MPI_Intercomm_create(world, 0, world, 0, 0, &made), MPI_ERR_RANK,
              "member of the local group");
  if (size_of() < 2)
    return;
  const two_sides sides;
  ints room(size_of());
  CHECK_FAILS(MPI_Scan(&number, room.data(), 1, MPI_INT, MPI_SUM, sides.both), MPI_ERR_COMM,
              "is an intercommunicator");
  CHECK_FAILS(MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_INT, MPI_SUM, sides.both), MPI_ERR_BUFFER,
              "MPI_IN_PLACE");
  CHECK_FAILS(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT, room.data(), 1, MPI_INT, sides.both),
              MPI_ERR_BUFFER, "MPI_IN_PLACE");
}
