// external32 and a program's own representations.

#include "tests/mpi/file_support.hpp"

#include <array>
#include <complex>
#include <cstddef>

using namespace missive::test;

namespace {

using bytes = std::vector<unsigned char>;

template <class TestType, class T>
bytes round_trip(const T& value, MPI_Datatype type) {
  by_width<TestType, MPI_Aint, MPI_Count> size = 0;
  SIZED(MPI_Pack_external_size)("external32", 1, type, &size);
  bytes packed(size);
  decltype(size) position = 0;
  SIZED(MPI_Pack_external)("external32", &value, 1, type, packed.data(), size, &position);
  CHECK(position == size);
  T back{};
  position = 0;
  SIZED(MPI_Unpack_external)("external32", packed.data(), size, &position, &back, 1, type);
  CHECK((back == value));
  return packed;
}

struct record {
  char letter;
  long number;
  short small;

  friend bool operator==(const record&, const record&) = default;
};

int make_record_type(MPI_Datatype* made) {
  const std::array lengths{1, 1, 1};
  const std::array<MPI_Aint, 3> places{0, offsetof(record, number), offsetof(record, small)};
  const std::array<MPI_Datatype, 3> types{MPI_CHAR, MPI_LONG, MPI_SHORT};
  return MPI_Type_create_struct(3, lengths.data(), places.data(), types.data(), made);
}

// A representation that stores each int as a double. It refuses negative ones.

int extent_as_double(MPI_Datatype type, MPI_Aint* extent, void* /*state*/) {
  *extent = sizeof(double);
  return type == MPI_INT ? MPI_SUCCESS : MPI_ERR_TYPE;
}

template <class Count>
int write_doubles(void* memory, MPI_Datatype /*type*/, Count count, void* file, MPI_Offset position,
                  void* /*state*/) {
  const int* const from = static_cast<int*>(memory) + position;
  std::copy_n(from, count, static_cast<double*>(file));
  return from[0] < 0 ? MPI_ERR_OTHER : MPI_SUCCESS;
}

template <class Count>
int read_doubles(void* memory, MPI_Datatype /*type*/, Count count, void* file, MPI_Offset position,
                 void* /*state*/) {
  std::copy_n(static_cast<double*>(file), count, static_cast<int*>(memory) + position);
  return MPI_SUCCESS;
}

} // namespace

TEMPLATE_TEST_CASE("external32 has the standard's bytes", "[files]", int, MPI_Count) {
  CHECK(round_trip<TestType>(0x01020304, MPI_INT) == bytes{1, 2, 3, 4});
  CHECK(round_trip<TestType>(-2L, MPI_LONG) == bytes{255, 255, 255, 254});
  CHECK(round_trip<TestType>(0xfffffffeUL, MPI_UNSIGNED_LONG) == bytes{255, 255, 255, 254});
  CHECK(round_trip<TestType>(L'\xfb01', MPI_WCHAR) == bytes{0xfb, 1});
  CHECK(round_trip<TestType>(-2.0, MPI_DOUBLE) == bytes{0xc0, 0, 0, 0, 0, 0, 0, 0});
  CHECK(round_trip<TestType>(std::complex(1.0F, 2.0F), MPI_C_FLOAT_COMPLEX) ==
        bytes{0x3f, 0x80, 0, 0, 0x40, 0, 0, 0});
  CHECK(round_trip<TestType>(1.5L, MPI_LONG_DOUBLE) ==
        bytes{0x3f, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  CHECK(round_trip<TestType>(std::pair{3L, 4}, MPI_LONG_INT) == bytes{0, 0, 0, 3, 0, 0, 0, 4});
  const scratch_type mixed(make_record_type);
  CHECK(round_trip<TestType>(record{'a', 258, 3}, mixed) == bytes{'a', 0, 0, 1, 2, 0, 3});
}

TEST_CASE("external packing refuses what doesn't fit", "[files]") {
  const returning_errors returning;
  const long wide = 1L << 40;
  bytes packed(4);
  MPI_Aint position = 0;
  CHECK_FAILS(MPI_Pack_external("external32", &wide, 1, MPI_INT64_T, packed.data(), 4, &position),
              MPI_ERR_TRUNCATE, "outbuf");
  CHECK_FAILS(MPI_Pack_external("external32", &wide, 1, MPI_LONG, packed.data(), 4, &position),
              MPI_ERR_CONVERSION, "doesn't fit");
  CHECK_FAILS(MPI_Pack_external_size("native", 1, MPI_INT, &position), MPI_ERR_UNSUPPORTED_DATAREP,
              "native");
}

TEST_CASE("an external32 view scales portable displacements only", "[files]") {
  const scratch_file file({}, MPI_COMM_SELF);
  const int size = 4;
  const int part = 2;
  const int start = 1;
  const scratch_type middle(MPI_Type_create_subarray, 1, &size, &part, &start, MPI_ORDER_C,
                            MPI_LONG);
  const scratch_type by_bytes(MPI_Type_create_hvector, 2, 1, 16, MPI_LONG);
  const scratch_type by_longs(MPI_Type_vector, 2, 1, 2, MPI_LONG);
  MPI_File_set_view(file, 0, MPI_LONG, middle, "external32", MPI_INFO_NULL);
  MPI_Count extent = 0;
  MPI_File_get_type_extent_c(file, by_bytes, &extent);
  CHECK(extent == 20);
  MPI_File_get_type_extent_c(file, by_longs, &extent);
  CHECK(extent == 12);

  const std::vector<long> values{1, 2, 3};
  MPI_File_write(file, values.data(), 3, MPI_LONG, MPI_STATUS_IGNORE);
  CHECK(file.contents(MPI_COMM_SELF) == ints{0, 1 << 24, 2 << 24, 0, 0, 3 << 24});
  std::vector<long> got(6, -1);
  MPI_Status status;
  MPI_File_read_at(file, 0, got.data(), 2, by_longs, &status);
  CHECK(got == std::vector<long>{1, -1, 2, 3, -1, -1});
  int elements = 0;
  MPI_Get_elements(&status, by_longs, &elements);
  CHECK(elements == 3);
}

TEMPLATE_TEST_CASE("a registered representation converts", "[files]", int, MPI_Count) {
  const std::string name = "doubles" + std::to_string(sizeof(TestType));
  const auto define = [&] {
    return SIZED(MPI_Register_datarep)(name.c_str(), read_doubles<TestType>,
                                       write_doubles<TestType>, extent_as_double, nullptr);
  };
  REQUIRE(define() == MPI_SUCCESS);
  CHECK_FAILS(define(), MPI_ERR_DUP_DATAREP, name);

  const scratch_file file;
  // More than one portion, so that the position matters.
  constexpr int count = 150000;
  const scratch_type tile(MPI_Type_vector, count, 1, size_of(), MPI_INT);
  CHECK_FAILS(MPI_File_set_view(file, 0, MPI_LONG, MPI_LONG, name.c_str(), MPI_INFO_NULL),
              MPI_ERR_CONVERSION, "extent function");
  MPI_File_set_view(file, 8L * rank_in(), MPI_INT, tile, name.c_str(), MPI_INFO_NULL);
  ints share = interleaved_share(count, 1);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite_all(file, share.data(), count, MPI_INT, &request);
  CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  const ints expected = series(count * size_of(), 1);
  CHECK((file.contents<double>() == std::vector<double>(expected.begin(), expected.end())));
  ints got(count);
  MPI_File_read_at(file, 0, got.data(), count, MPI_INT, MPI_STATUS_IGNORE);
  CHECK((got == share));

  // One rank's failure doesn't hold the others up.
  share[0] = rank_in() == 0 ? -1 : 1;
  const int code = MPI_File_write_at_all(file, 0, share.data(), count, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(class_of(code) == (rank_in() == 0 ? MPI_ERR_CONVERSION : MPI_SUCCESS));
}
