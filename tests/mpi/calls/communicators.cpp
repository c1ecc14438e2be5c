#include "tests/mpi/support.hpp"

#include <array>

using namespace missive::test;

namespace {

MPI_Group group_of(MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  return group;
}

/// The world ranks of a group, which this frees.
ints members_of(MPI_Group group) {
  int size = -1;
  MPI_Group_size(group, &size);
  MPI_Group world = group_of();
  ints members(size);
  MPI_Group_translate_ranks(group, size, series(size).data(), world, members.data());
  MPI_Group_free(&world);
  MPI_Group_free(&group);
  return members;
}

/// The world ranks that talk in a communicator, which this frees.
ints talkers_in(MPI_Comm& comm) {
  const int rank = rank_in();
  ints members(size_of(comm));
  MPI_Allgather(&rank, 1, MPI_INT, members.data(), 1, MPI_INT, comm);
  CHECK(members == members_of(group_of(comm)));
  MPI_Comm_free(&comm);
  CHECK(comm == MPI_COMM_NULL);
  return members;
}

ints every_other(int first) {
  ints ranks;
  for (int rank = first; rank < size_of(); rank += 2)
    ranks.push_back(rank);
  return ranks;
}

int relation(MPI_Comm first, MPI_Comm second) {
  int result = -1;
  MPI_Comm_compare(first, second, &result);
  return result;
}

std::string hint_of(MPI_Comm comm, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm_get_info(comm, &info);
  std::array<char, 16> value{};
  int found = 0;
  MPI_Info_get(info, key, value.size() - 1, value.data(), &found);
  MPI_Info_free(&info);
  return value.data();
}

} // namespace

TEST_CASE("group operations keep the standard's order") {
  MPI_Group world = group_of();
  MPI_Group even = MPI_GROUP_NULL;
  MPI_Group made = MPI_GROUP_NULL;
  const ints evens = every_other(0);
  const ints odds = every_other(1);
  const int even_count = static_cast<int>(evens.size());
  int range[1][3] = {{0, size_of() - 1, 2}};

  MPI_Group_range_incl(world, 1, range, &even);
  int rank = -1;
  MPI_Group_rank(even, &rank);
  CHECK(rank == (rank_in() % 2 == 0 ? rank_in() / 2 : MPI_UNDEFINED));
  MPI_Group_incl(world, even_count, evens.data(), &made);
  int result = -1;
  MPI_Group_compare(made, even, &result);
  CHECK(result == MPI_IDENT);
  CHECK(members_of(made) == evens);

  MPI_Group_excl(world, even_count, evens.data(), &made);
  CHECK(members_of(made) == odds);
  MPI_Group_range_excl(world, 1, range, &made);
  CHECK(members_of(made) == odds);
  MPI_Group_intersection(world, even, &made);
  CHECK(members_of(made) == evens);
  MPI_Group_difference(even, world, &made);
  CHECK(made == MPI_GROUP_EMPTY);
  MPI_Group_union(even, world, &made);
  ints both = evens;
  both.insert(both.end(), odds.begin(), odds.end());
  CHECK(members_of(made) == both);
  MPI_Group_free(&even);
  MPI_Group_free(&world);
}

TEST_CASE("duplicates are congruent and keep their messages apart") {
  MPI_Comm first = MPI_COMM_NULL;
  MPI_Comm second = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &first);
  MPI_Comm_idup(first, &second, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(relation(first, first) == MPI_IDENT);
  CHECK(relation(first, second) == MPI_CONGRUENT);
  int inter = -1;
  MPI_Comm_test_inter(first, &inter);
  CHECK(inter == 0);

  const int early = 1;
  int value = 2;
  MPI_Isend(&early, 1, MPI_INT, right(), 0, first, &request);
  MPI_Sendrecv_replace(&value, 1, MPI_INT, right(), 0, left(), 0, second, MPI_STATUS_IGNORE);
  CHECK(value == 2);
  MPI_Recv(&value, 1, MPI_INT, left(), 0, first, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(talkers_in(first) == talkers_in(second));
}

ints ranks_on_this_host() {
  std::vector<std::array<char, MPI_MAX_PROCESSOR_NAME>> names(size_of());
  int length = 0;
  MPI_Get_processor_name(names[rank_in()].data(), &length);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, names.data(), MPI_MAX_PROCESSOR_NAME, MPI_CHAR,
                MPI_COMM_WORLD);
  ints ranks;
  for (int rank = 0; rank < size_of(); ++rank)
    if (names[rank] == names[rank_in()])
      ranks.push_back(rank);
  return ranks;
}

TEST_CASE("splits and groups make the communicators that they describe") {
  const int parity = rank_in() % 2;
  const ints alike = every_other(parity);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, parity, -rank_in(), &comm);
  CHECK(talkers_in(comm) == ints(alike.rbegin(), alike.rend()));
  MPI_Comm_split(MPI_COMM_WORLD, MPI_UNDEFINED, 0, &comm);
  CHECK(comm == MPI_COMM_NULL);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -rank_in(), MPI_INFO_NULL, &comm);
  const ints neighbours = ranks_on_this_host();
  if (std::ssize(neighbours) == size_of())
    CHECK(relation(comm, MPI_COMM_WORLD) == (size_of() == 1 ? MPI_CONGRUENT : MPI_SIMILAR));
  CHECK(talkers_in(comm) == ints(neighbours.rbegin(), neighbours.rend()));

  MPI_Group world = group_of();
  MPI_Group part = MPI_GROUP_NULL;
  MPI_Group_incl(world, static_cast<int>(alike.size()), alike.data(), &part);
  MPI_Comm_create(MPI_COMM_WORLD, part, &comm);
  CHECK(talkers_in(comm) == alike);
  MPI_Comm_create_group(MPI_COMM_WORLD, part, 5, &comm);
  CHECK(talkers_in(comm) == alike);
  MPI_Comm_create(MPI_COMM_WORLD, MPI_GROUP_EMPTY, &comm);
  CHECK(comm == MPI_COMM_NULL);
  if (size_of() > 1)
    CHECK_FAILS(MPI_Comm_create(scratch_comm(MPI_COMM_SELF), world, &comm), MPI_ERR_GROUP,
                "is not a member of comm");
  MPI_Group_free(&part);
  MPI_Group_free(&world);
}

TEST_CASE("mpi_assert_no_any_tag binds only if every member gives it") {
  const char* const key = "mpi_assert_no_any_tag";
  const scratch_comm parent;
  const bool everyone = GENERATE(true, false);
  const bool blocking = GENERATE(true, false);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, key, "true");
  const MPI_Info given = everyone || rank_in() != 0 ? info : MPI_INFO_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Request request = MPI_REQUEST_NULL;
  if (blocking)
    MPI_Comm_dup_with_info(parent, given, &comm);
  else
    MPI_Comm_idup_with_info(parent, given, &comm, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(hint_of(comm, key) == (given == info ? "true" : "false"));

  for (const int tag : series(20)) {
    int value = rank_in();
    MPI_Sendrecv_replace(&value, 1, MPI_INT, right(), tag, left(), tag, comm, MPI_STATUS_IGNORE);
    CHECK(value == left());
  }
  int found = 0;
  CHECK(class_of(MPI_Iprobe(0, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE)) ==
        (everyone ? MPI_ERR_TAG : MPI_SUCCESS));

  MPI_Info_set(info, key, "false");
  MPI_Comm_set_info(comm, info);
  CHECK(hint_of(comm, key) == (everyone ? "true" : "false"));
  MPI_Info_free(&info);
  MPI_Comm_free(&comm);
}

TEST_CASE("communicators have names, which duplicates don't inherit") {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = -1;
  MPI_Comm_get_name(MPI_COMM_SELF, name.data(), &length);
  CHECK(std::string(name.data(), length) == "MPI_COMM_SELF");
  MPI_Comm_get_name(MPI_COMM_NULL, name.data(), &length);
  CHECK(std::string(name.data()) == "MPI_COMM_NULL");
  const scratch_comm comm;
  MPI_Comm_get_name(comm, name.data(), &length);
  CHECK(length == 0);
  MPI_Comm_set_name(comm, " two words  ");
  MPI_Comm_get_name(comm, name.data(), &length);
  CHECK(std::string(name.data()) == " two words");
}
