#include "tests/cuda/support.hpp"
#include "tests/mpi/file_support.hpp"

namespace missive::test {

TEST_CASE("files are written from a GPU and read into one", "[collectives][files]") {
  const using_gpu gpu;
  constexpr int count = 30000;
  const shape plain(count);
  const shape gapped(count, 3, 2);
  for (const char* const datarep : {"native", "external32"}) {
    for (const auto& [sent, received] : {std::pair{&plain, &gapped}, {&gapped, &plain}}) {
      CAPTURE(datarep, sent == &plain);
      const scratch_file file;
      interleave(file, 5, 0, datarep);
      const array from(kind::device, sent->holding(rank_in()));
      const array to(kind::device, received->empty());
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_File_iwrite_at_all(file, 0, from.data(), 1, sent->type, &request);
      CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
      CHECK(MPI_File_read(file, to.data(), 1, received->type, MPI_STATUS_IGNORE) == MPI_SUCCESS);
      CHECK(to.is(received->holding(rank_in())));
    }
  }
}

TEST_CASE("a short read leaves the rest of a GPU's array alone", "[collectives][files]") {
  const using_gpu gpu;
  const scratch_file file({}, MPI_COMM_SELF);
  MPI_File_write_at(file, 0, series(4).data(), 4, MPI_INT, MPI_STATUS_IGNORE);
  const scratch_type gapped(MPI_Type_vector, 2, 3, 4, MPI_INT);
  const array to(kind::device, ints(7, -1));
  MPI_File_read(file, to.data(), 1, gapped, MPI_STATUS_IGNORE);
  CHECK(to.read() == ints{0, 1, 2, -1, 3, -1, -1});
}

TEST_CASE("external packing takes GPU memory on both sides", "[collectives][files]") {
  const using_gpu gpu;
  const array values(kind::device, ints{1, 2});
  const array packed(kind::device, 2);
  MPI_Aint position = 0;
  MPI_Pack_external("external32", values.data(), 2, MPI_INT, packed.data(), 8, &position);
  CHECK(packed.read() == ints{1 << 24, 2 << 24});
  values.write({0, 0});
  position = 0;
  MPI_Unpack_external("external32", packed.data(), 8, &position, values.data(), 2, MPI_INT);
  CHECK(values.read() == ints{1, 2});
}

} // namespace missive::test
