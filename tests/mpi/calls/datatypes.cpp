#include "tests/mpi/support.hpp"

#include <array>
#include <complex>

using namespace missive::test;

namespace {

/// The ints that one of `type` picks from an array. Frees the type.
ints picked_by(MPI_Datatype& type) {
  MPI_Type_commit(&type);
  const ints all = series(100);
  ints picked(100);
  MPI_Status status;
  MPI_Sendrecv(all.data(), 1, type, 0, 0, picked.data(), 100, MPI_INT, 0, 0, MPI_COMM_SELF,
               &status);
  picked.resize(count_of(status));
  MPI_Type_free(&type);
  CHECK(type == MPI_DATATYPE_NULL);
  return picked;
}

int bytes_in(MPI_Datatype type) {
  int size = -1;
  MPI_Type_size(type, &size);
  return size;
}

struct contents {
  explicit contents(MPI_Datatype type) {
    std::array<MPI_Count, 4> sizes{};
    MPI_Type_get_envelope_c(type, sizes.data(), &sizes[1], &sizes[2], &sizes[3], &combiner);
    integers.resize(sizes[0]);
    addresses.resize(sizes[1]);
    counts.resize(sizes[2]);
    types.resize(sizes[3]);
    MPI_Type_get_contents_c(type, sizes[0], sizes[1], sizes[2], sizes[3], integers.data(),
                            addresses.data(), counts.data(), types.data());
  }

  int combiner = 0;
  ints integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Count> counts;
  std::vector<MPI_Datatype> types;
};

} // namespace

TEMPLATE_TEST_CASE("each constructor picks its elements and remembers its combiner", "", int,
                   MPI_Count) {
  using counts = std::vector<TestType>;
  const counts lengths{2, 1};
  const counts places{5, 1};
  const std::vector<by_width<TestType, MPI_Aint, MPI_Count>> bytes{20, 4};
  const std::vector<MPI_Datatype> members{MPI_INT, MPI_2INT};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const auto check = [&](int combiner, const ints& expected) {
    CHECK(contents(type).combiner == combiner);
    CHECK(picked_by(type) == expected);
  };

  SIZED(MPI_Type_contiguous)(3, MPI_INT, &type);
  check(MPI_COMBINER_CONTIGUOUS, {0, 1, 2});
  SIZED(MPI_Type_vector)(2, 2, 5, MPI_INT, &type);
  check(MPI_COMBINER_VECTOR, {0, 1, 5, 6});
  SIZED(MPI_Type_create_hvector)(2, 1, 12, MPI_INT, &type);
  check(MPI_COMBINER_HVECTOR, {0, 3});
  SIZED(MPI_Type_indexed)(2, lengths.data(), places.data(), MPI_INT, &type);
  check(MPI_COMBINER_INDEXED, {5, 6, 1});
  SIZED(MPI_Type_create_hindexed)(2, lengths.data(), bytes.data(), MPI_INT, &type);
  check(MPI_COMBINER_HINDEXED, {5, 6, 1});
  SIZED(MPI_Type_create_indexed_block)(2, 2, places.data(), MPI_INT, &type);
  check(MPI_COMBINER_INDEXED_BLOCK, {5, 6, 1, 2});
  SIZED(MPI_Type_create_hindexed_block)(2, 1, bytes.data(), MPI_INT, &type);
  check(MPI_COMBINER_HINDEXED_BLOCK, {5, 1});
  SIZED(MPI_Type_create_struct)(2, lengths.data(), bytes.data(), members.data(), &type);
  check(MPI_COMBINER_STRUCT, {5, 6, 1, 2});
  SIZED(MPI_Type_create_resized)(MPI_INT, -4, 12, &type);
  check(MPI_COMBINER_RESIZED, {0});
  MPI_Type_dup(MPI_2INT, &type);
  check(MPI_COMBINER_DUP, {0, 1});

  const counts sizes{8, 4};
  SIZED(MPI_Type_create_subarray)(2, sizes.data(), lengths.data(), places.data(), MPI_ORDER_C,
                                  MPI_INT, &type);
  check(MPI_COMBINER_SUBARRAY, {21, 25});
  const ints kinds{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
  const ints blocks{MPI_DISTRIBUTE_DFLT_DARG, 1};
  const ints grid{4, 2};
  SIZED(MPI_Type_create_darray)(8, 3, 2, sizes.data(), kinds.data(), blocks.data(), grid.data(),
                                MPI_ORDER_FORTRAN, MPI_INT, &type);
  check(MPI_COMBINER_DARRAY, {10, 11, 26, 27});
}

TEST_CASE("the removed MPI-1 names still build types") {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  ints lengths{1, 1, 1};
  std::vector<MPI_Aint> places{-8, 4, 16};
#ifdef MPI_LB
  std::vector<MPI_Datatype> members{MPI_LB, MPI_INT, MPI_UB};
#else
  std::vector<MPI_Datatype> members(3, MPI_INT);
  MPI_Type_contiguous(0, MPI_INT, &type);
  MPI_Type_create_resized(type, 0, 0, members.data());
  members[2] = members[0];
#endif
  MPI_Type_struct(3, lengths.data(), places.data(), members.data(), &type);
  std::vector<MPI_Aint> bounds(3);
  MPI_Type_lb(type, bounds.data());
  MPI_Type_ub(type, &bounds[1]);
  MPI_Type_extent(type, &bounds[2]);
  CHECK(bounds == std::vector<MPI_Aint>{-8, 16, 24});
  CHECK(picked_by(type) == ints{1});
  MPI_Type_hvector(2, 1, 8, MPI_INT, &type);
  CHECK(picked_by(type) == ints{0, 2});
  MPI_Type_hindexed(2, lengths.data(), &places[1], MPI_INT, &type);
  CHECK(picked_by(type) == ints{1, 4});
}

TEST_CASE("a type gives back its arguments, also after its parts were freed") {
  const returning_errors guard;
  MPI_Datatype inner = MPI_DATATYPE_NULL;
  MPI_Datatype outer = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector_c(2, 1, 8, MPI_INT, &inner);
  MPI_Type_create_hvector(3, 4, 64, inner, &outer);
  MPI_Type_free(&inner);

  ints envelope(4);
  MPI_Type_get_envelope(outer, envelope.data(), &envelope[1], &envelope[2], &envelope[3]);
  CHECK(envelope == ints{2, 1, 1, MPI_COMBINER_HVECTOR});
  ints integers(2);
  MPI_Aint stride = 0;
  CHECK_FAILS(MPI_Type_get_contents(outer, 1, 1, 1, integers.data(), &stride, &inner), MPI_ERR_ARG,
              "max_integers is 1, but datatype needs 2");
  MPI_Type_get_contents(outer, 2, 1, 1, integers.data(), &stride, &inner);
  CHECK((integers == ints{3, 4} && stride == 64));
  MPI_Type_free(&outer);

  const contents decoded(inner);
  CHECK(decoded.counts == std::vector<MPI_Count>{2, 1, 8});
  CHECK(decoded.types == std::vector<MPI_Datatype>{MPI_INT});
  CHECK_FAILS(MPI_Type_get_contents(inner, 2, 1, 1, integers.data(), &stride, &outer), MPI_ERR_TYPE,
              "only the _c form");
  CHECK(picked_by(inner) == ints{0, 2});
}

TEMPLATE_TEST_CASE("sizes and extents are reported in both widths", "", int, MPI_Count) {
  MPI_Datatype huge = MPI_DATATYPE_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  constexpr MPI_Count bytes = MPI_Count{8} << 30;
  MPI_Type_contiguous(1 << 30, MPI_DOUBLE, &huge);
  MPI_Type_create_resized(huge, -3, 7, &type);

  TestType size = 0;
  SIZED(MPI_Type_size)(type, &size);
  CHECK(size == (sizeof size > sizeof(int) ? bytes : MPI_UNDEFINED));
  std::vector<by_width<TestType, MPI_Aint, MPI_Count>> bounds(4);
  SIZED(MPI_Type_get_extent)(type, bounds.data(), &bounds[1]);
  SIZED(MPI_Type_get_true_extent)(type, &bounds[2], &bounds[3]);
  CHECK(bounds == decltype(bounds){-3, 7, 0, bytes});

  std::vector<MPI_Count> wide(5);
  MPI_Type_get_extent_x(type, wide.data(), &wide[1]);
  MPI_Type_get_true_extent_x(type, &wide[2], &wide[3]);
  MPI_Type_size_x(type, &wide[4]);
  CHECK(wide == decltype(wide){-3, 7, 0, bytes, bytes});
  MPI_Type_free(&type);
  MPI_Type_free(&huge);
}

TEMPLATE_TEST_CASE("packing appends, and stops at the end of its buffer", "", int, MPI_Count) {
  const scratch_comm comm(MPI_COMM_SELF);
  TestType size = 0;
  SIZED(MPI_Pack_size)(3, MPI_INT, comm, &size);
  std::vector<char> packed(size);
  const ints values{4, 5, 6};
  TestType position = 0;
  SIZED(MPI_Pack)(&values[2], 1, MPI_INT, packed.data(), size, &position, comm);
  CHECK_FAILS(SIZED(MPI_Pack)(values.data(), 3, MPI_INT, packed.data(), size, &position, comm),
              MPI_ERR_TRUNCATE, "outbuf has 12 bytes, but the data takes 12 from position 4");
  SIZED(MPI_Pack)(values.data(), 2, MPI_INT, packed.data(), size, &position, comm);
  CHECK(position == size);

  ints unpacked(3);
  position = 0;
  SIZED(MPI_Unpack)(packed.data(), size, &position, unpacked.data(), 3, MPI_INT, comm);
  CHECK(unpacked == ints{6, 4, 5});
}

TEST_CASE("absolute addresses count from MPI_BOTTOM") {
  ints values{1, 2, 3};
  MPI_Aint first = 0;
  MPI_Aint last = 0;
  MPI_Get_address(values.data(), &first);
  MPI_Address(&values[2], &last);
  CHECK(MPI_Aint_diff(last, first) == 8);
  const MPI_Aint middle = MPI_Aint_add(first, 4);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hindexed_block(1, 1, &middle, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Sendrecv(&values[2], 1, MPI_INT, 0, 0, MPI_BOTTOM, 1, type, 0, 0, MPI_COMM_SELF,
               MPI_STATUS_IGNORE);
  CHECK(values == ints{1, 3, 3});
  MPI_Type_free(&type);
}

TEST_CASE("predefined types are found by their properties") {
  CHECK(bytes_in(MPI_CXX_LONG_DOUBLE_COMPLEX) == sizeof(std::complex<long double>));
  CHECK(bytes_in(MPI_DOUBLE_INT) == 12);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Datatype again = MPI_DATATYPE_NULL;
  MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 16, &type);
  CHECK(type == MPI_COMPLEX16);
  MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
  CHECK(type == MPI_DOUBLE_INT);
  MPI_Type_get_value_index(MPI_FLOAT, MPI_INT64_T, &type);
#ifdef MPI_ABI_VERSION
  CHECK(contents(type).types == std::vector<MPI_Datatype>{MPI_FLOAT, MPI_INT64_T});
#else
  CHECK(type == MPI_DATATYPE_NULL);
#endif
  MPI_Type_get_value_index(MPI_C_BOOL, MPI_INT, &type);
  CHECK(type == MPI_DATATYPE_NULL);

  MPI_Type_create_f90_integer(10, &type);
  CHECK(bytes_in(type) == 8);
  MPI_Type_create_f90_complex(6, 30, &type);
  CHECK(bytes_in(type) == 8);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
  CHECK((bytes_in(type) == 8 && type == again));
  CHECK(contents(type).integers == ints{7, MPI_UNDEFINED});
}

TEST_CASE("types have names") {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = -1;
  MPI_Type_get_name(MPI_UNSIGNED_LONG, name.data(), &length);
  CHECK(std::string(name.data(), length) == "MPI_UNSIGNED_LONG");
  MPI_Type_get_name(MPI_DATATYPE_NULL, name.data(), &length);
  CHECK(std::string(name.data()) == "MPI_DATATYPE_NULL");
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_dup(MPI_INT, &type);
  MPI_Type_get_name(type, name.data(), &length);
  CHECK(length == 0);
  MPI_Type_set_name(type, std::string(1000, 'x').c_str());
  MPI_Type_get_name(type, name.data(), &length);
  CHECK(name.data() == std::string(MPI_MAX_OBJECT_NAME - 1, 'x'));
  MPI_Type_free(&type);
}
