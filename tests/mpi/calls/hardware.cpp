#include "tests/mpi/support.hpp"

#include <sched.h>

#include <algorithm>
#include <array>

using namespace missive::test;

namespace {

constexpr const char* hardware_key = "mpi_hw_resource_type";

/// While it lasts, the ranks are bound to the first two CPUs that they may use, in turn.
class binding {
public:
  binding() {
    sched_getaffinity(0, sizeof before_, &before_);
    ints cpus;
    for (int each = 0; each < CPU_SETSIZE && cpus.size() < 2; ++each)
      if (CPU_ISSET(each, &before_))
        cpus.push_back(each);
    cpu = cpus[rank_in() % cpus.size()];
    cpu_set_t one{};
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
  }
  binding(const binding&) = delete;
  ~binding() { sched_setaffinity(0, sizeof before_, &before_); }

  [[nodiscard]] bool narrowed() const { return CPU_COUNT(&before_) > 1; }

  int cpu = 0;

private:
  cpu_set_t before_{};
};

std::string value_in(MPI_Info info, const std::string& key) {
  std::array<char, 64> value{};
  int found = 0;
  MPI_Info_get(info, key.c_str(), value.size() - 1, value.data(), &found);
  return value.data();
}

std::string is_confined_to(const std::string& level) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Get_hw_resource_info(&info);
  std::string answer = value_in(info, level);
  MPI_Info_free(&info);
  return answer;
}

/// Zero for `MPI_COMM_NULL`. An unguided split changes `value`.
int size_after_split(int type, std::string& value, const char* key = hardware_key,
                     MPI_Comm parent = MPI_COMM_WORLD) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, key, value.c_str());
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Comm_split_type(parent, type, 0, info, &part);
  value = value_in(info, key);
  MPI_Info_free(&info);
  if (part == MPI_COMM_NULL)
    return 0;
  const int size = size_of(part);
  MPI_Comm_free(&part);
  return size;
}

int sharing(std::string level, int type = MPI_COMM_TYPE_HW_GUIDED) {
  return size_after_split(type, level);
}

} // namespace

TEST_CASE("splits by hardware follow the ranks' bindings", "[hardware]") {
  CHECK(is_confined_to("hwloc://Machine") == "true");
  CHECK(sharing("hwloc://Machine") == sharing("mpi_shared_memory"));
  CHECK(sharing("hwloc://Teapot") == 0);
  const bool was_confined = sharing("hwloc://PU") != 0;
  CHECK(is_confined_to("hwloc://PU") == (was_confined ? "true" : "false"));

  const binding bound;
  CHECK(was_confined != bound.narrowed());
  CHECK(is_confined_to("hwloc://PU") == "true");
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  ints cpus(size_of(host));
  MPI_Allgather(&bound.cpu, 1, MPI_INT, cpus.data(), 1, MPI_INT, host);
  const auto beside = static_cast<int>(std::ranges::count(cpus, bound.cpu));
  CHECK(sharing("hwloc://PU") == beside);
  CHECK(sharing("hwthread", MPI_COMM_TYPE_RESOURCE_GUIDED) == beside);

  std::string level = "unset";
  const int divided = size_after_split(MPI_COMM_TYPE_HW_UNGUIDED, level, hardware_key, host);
  CHECK((divided == 0) == (beside == size_of(host)));
  CHECK(divided < size_of(host));
  if (divided != 0)
    CHECK(size_after_split(MPI_COMM_TYPE_HW_GUIDED, level, hardware_key, host) == divided);
  MPI_Comm_free(&host);
}

TEST_CASE("a split by process set needs a session", "[hardware]") {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "sets", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  const auto size_in = [](MPI_Comm parent, std::string set) {
    return size_after_split(MPI_COMM_TYPE_RESOURCE_GUIDED, set, "mpi_pset_name", parent);
  };
  CHECK(size_in(comm, "mpi://WORLD") == size_of());
  CHECK(size_in(comm, "mpi://SELF") == 1);
  CHECK(size_in(comm, "mpi://NOWHERE") == 0);
  CHECK(size_in(MPI_COMM_WORLD, "mpi://SELF") == 0);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Session_finalize(&session);
}
