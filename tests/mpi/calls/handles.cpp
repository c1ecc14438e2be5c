#include "tests/mpi/support.hpp"

#include <array>
#include <cstdint>

namespace missive::test {
namespace {

template <class Handle>
struct conversions {
  MPI_Fint (*c2f)(Handle);
  Handle (*f2c)(MPI_Fint);
  int (*toint)(Handle);
  Handle (*fromint)(int);

  void check(std::initializer_list<Handle> handles) const {
    for (const Handle handle : handles) {
      CHECK(f2c(c2f(handle)) == handle);
      CHECK(fromint(toint(handle)) == handle);
      CHECK(toint(handle) == c2f(handle));
    }
  }
};

#define CONVERSIONS(kind)                                                                          \
  conversions<decltype(MPI_##kind##_f2c(0))> {                                                     \
    MPI_##kind##_c2f, MPI_##kind##_f2c, MPI_##kind##_toint, MPI_##kind##_fromint                   \
  }

std::string value_of(MPI_Info info, const char* key) {
  std::array<char, 16> value{};
  int length = value.size();
  int found = 0;
  MPI_Info_get_string(info, key, &length, value.data(), &found);
  return value.data();
}

} // namespace

TEST_CASE("a handle comes back from Fortran as it went", "[handles]") {
  const scratch_comm comm;
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &group);
  MPI_Datatype pair = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(2, MPI_INT, &pair);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  std::array<MPI_Request, 2> requests{};
  MPI_Isend(nullptr, 0, MPI_INT, rank_in(), 0, comm, requests.data());
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(rank_in(), 0, comm, &message, MPI_STATUS_IGNORE);
  CONVERSIONS(Message).check({MPI_MESSAGE_NULL, MPI_MESSAGE_NO_PROC, message});
  MPI_Imrecv(nullptr, 0, MPI_INT, &message, &requests[1]);

  CONVERSIONS(Comm).check({MPI_COMM_NULL, MPI_COMM_WORLD, MPI_COMM_SELF, comm});
  CONVERSIONS(Errhandler).check({MPI_ERRHANDLER_NULL, MPI_ERRORS_RETURN, MPI_ERRORS_ABORT});
  CONVERSIONS(File).check({MPI_FILE_NULL});
  CONVERSIONS(Group).check({MPI_GROUP_NULL, MPI_GROUP_EMPTY, group});
  CONVERSIONS(Info).check({MPI_INFO_NULL, MPI_INFO_ENV, info});
  CONVERSIONS(Op).check({MPI_OP_NULL, MPI_SUM, MPI_NO_OP});
  CONVERSIONS(Request).check({MPI_REQUEST_NULL, requests[0], requests[1]});
  CONVERSIONS(Session).check({MPI_SESSION_NULL});
  CONVERSIONS(Type).check({MPI_DATATYPE_NULL, MPI_INT, MPI_COMPLEX32, MPI_DOUBLE_INT, pair});
  CONVERSIONS(Win).check({MPI_WIN_NULL});

  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  MPI_Info_free(&info);
  MPI_Type_free(&pair);
  MPI_Group_free(&group);
}

TEST_CASE("a number that is no handle converts to an invalid one", "[handles]") {
  const returning_errors errors;
  int size = 0;
  for (const MPI_Fint number : {-1, 9999, INT32_MAX, MPI_Comm_c2f(MPI_COMM_WORLD) + 0x4000000})
    CHECK_FAILS(MPI_Type_size(MPI_Type_f2c(number), &size), MPI_ERR_TYPE, "never created");
}

TEST_CASE("a status keeps all that it says in each of its three forms", "[handles]") {
  constexpr MPI_Count bytes = 5'000'000'000;
  MPI_Status first{};
  first.MPI_SOURCE = 3;
  first.MPI_TAG = 4;
  first.MPI_ERROR = 5;
  MPI_Status_set_elements_x(&first, MPI_BYTE, bytes);
  MPI_Status_set_cancelled(&first, 1);

  std::array<std::array<MPI_Fint, MPI_F_STATUS_SIZE>, 2> arrays{};
  std::array<MPI_F08_status, 2> records{};
  MPI_Status middle{};
  MPI_Status last{};
  MPI_Status_c2f(&first, arrays[0].data());
  MPI_Status_f2f08(arrays[0].data(), records.data());
  MPI_Status_f082c(records.data(), &middle);
  MPI_Status_c2f08(&middle, &records[1]);
  MPI_Status_f082f(&records[1], arrays[1].data());
  MPI_Status_f2c(arrays[1].data(), &last);

  CHECK(ints{arrays[1][MPI_F_SOURCE], arrays[1][MPI_F_TAG], arrays[1][MPI_F_ERROR]} ==
        ints{3, 4, 5});
  CHECK(ints{records[1].MPI_SOURCE, records[1].MPI_TAG, records[1].MPI_ERROR} == ints{3, 4, 5});
  MPI_Count count = 0;
  MPI_Get_elements_x(&last, MPI_BYTE, &count);
  CHECK(count == bytes);
  int cancelled = 0;
  MPI_Test_cancelled(&last, &cancelled);
  CHECK(cancelled == 1);

  const returning_errors errors;
  CHECK_FAILS(MPI_Status_f2c(MPI_F_STATUS_IGNORE, &last), MPI_ERR_ARG, "MPI_STATUS_IGNORE");
  CHECK_FAILS(MPI_Status_c2f08(&last, MPI_F08_STATUSES_IGNORE), MPI_ERR_ARG, "MPI_STATUS_IGNORE");
  CHECK_FAILS(MPI_Status_c2f(MPI_STATUS_IGNORE, arrays[0].data()), MPI_ERR_ARG, "c_status");
}

TEST_CASE("the library describes its ABI", "[handles]") {
  ints version(2);
  MPI_Abi_get_version(version.data(), &version[1]);
#ifdef MPI_ABI_VERSION
  CHECK(version == ints{1, 0});
#else
  CHECK(version == ints{-1, -1});
#endif
  MPI_Info info = MPI_INFO_NULL;
  MPI_Abi_get_info(&info);
  CHECK(value_of(info, "mpi_count_size") == std::to_string(sizeof(MPI_Count)));
  MPI_Info_free(&info);
}

TEST_CASE("Fortran's types can be confirmed once, but not changed", "[handles]") {
  const returning_errors errors;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Abi_get_fortran_info(&info);
  CHECK(value_of(info, "mpi_double_precision_size") == "8");
  CHECK(value_of(info, "mpi_integer8_supported") == "true");
  MPI_Info_set(info, "mpi_integer_size", "8");
  CHECK_FAILS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "mpi_integer_size to 8");
  MPI_Info_set(info, "mpi_integer_size", "4");
  CHECK(MPI_Abi_set_fortran_info(info) == MPI_SUCCESS);
  CHECK_FAILS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "set already");
  MPI_Info_free(&info);

  std::int16_t truth = -1;
  std::int16_t falsehood = 0;
  CHECK_FAILS(MPI_Abi_set_fortran_booleans(2, &truth, &falsehood), MPI_ERR_ABI, "only 1");
  int is_set = 0;
  falsehood = -1;
  MPI_Abi_get_fortran_booleans(2, &truth, &falsehood, &is_set);
  CHECK(ints{truth, falsehood, is_set} == ints{1, 0, 1});
  CHECK(MPI_Abi_set_fortran_booleans(2, &truth, &falsehood) == MPI_SUCCESS);
  CHECK_FAILS(MPI_Abi_get_fortran_booleans(3, &truth, &falsehood, &is_set), MPI_ERR_ARG,
              "logical_size is 3");
}

#ifdef OPEN_MPI
TEST_CASE("Open MPI's own split types and datatypes work", "[handles]") {
  ints sizes;
  for (const int type : {MPI_COMM_TYPE_SHARED, OMPI_COMM_TYPE_HOST, OMPI_COMM_TYPE_CORE}) {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, MPI_INFO_NULL, &part);
    sizes.push_back(part != MPI_COMM_NULL ? size_of(part) : 0);
    if (part != MPI_COMM_NULL)
      MPI_Comm_free(&part);
  }
  CHECK((sizes[0] == sizes[1] && sizes[2] <= sizes[1]));
  MPI_Type_size(MPI_2DOUBLE_COMPLEX, sizes.data());
  CHECK(sizes[0] == 32);
}
#endif

} // namespace missive::test
