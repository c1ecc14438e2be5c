// Opening, describing and viewing files.

#include "tests/mpi/file_support.hpp"

#include <sys/stat.h>

#include <array>

using namespace missive::test;

namespace {

int open_file(const std::string& path, int amode, MPI_File& file, MPI_Comm comm = MPI_COMM_WORLD) {
  return MPI_File_open(comm, path.c_str(), amode, MPI_INFO_NULL, &file);
}

MPI_Offset ask(int (*query)(MPI_File, MPI_Offset*), MPI_File file) {
  MPI_Offset answer = -1;
  CHECK(query(file, &answer) == MPI_SUCCESS);
  return answer;
}

std::string hint_of(MPI_File file, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_File_get_info(file, &info);
  std::array<char, 256> value{};
  int found = 0;
  MPI_Info_get(info, key, 255, value.data(), &found);
  MPI_Info_free(&info);
  return value.data();
}

struct {
  int calls = 0;
  int error_class = 0;
  MPI_File file = MPI_FILE_NULL;
} noted;

void note_error(MPI_File* file, int* code, ...) {
  noted = {noted.calls + 1, class_of(*code), *file};
  if (noted.error_class == MPI_ERR_NO_SUCH_FILE)
    *code = MPI_SUCCESS;
}

} // namespace

TEST_CASE("a file is created, appended to and deleted", "[files]") {
  const std::string path = fresh_path();
  MPI_File file = MPI_FILE_NULL;
  CHECK_FAILS(open_file(path, MPI_MODE_RDONLY, file), MPI_ERR_NO_SUCH_FILE, path);
  const int amode = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL;
  REQUIRE(open_file("ufs:" + path, amode, file) == MPI_SUCCESS);
  int value = 0;
  MPI_File_get_amode(file, &value);
  CHECK(value == amode);
  CHECK_FAILS(MPI_File_read(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_ACCESS, "WRONLY");
  MPI_File_set_size(file, 100);
  MPI_File_preallocate(file, 10);
  CHECK(ask(MPI_File_get_size, file) == 100);
  MPI_File_preallocate(file, 200);
  CHECK(ask(MPI_File_get_size, file) == 200);
  MPI_File_set_size(file, 12);
  CHECK(MPI_File_sync(file) == MPI_SUCCESS);
  CHECK(MPI_File_close(&file) == MPI_SUCCESS);
  CHECK(file == MPI_FILE_NULL);

  CHECK_FAILS(open_file(path, amode, file), MPI_ERR_FILE_EXISTS, path);
  REQUIRE(open_file(path, MPI_MODE_RDONLY | MPI_MODE_APPEND, file) == MPI_SUCCESS);
  CHECK(ask(MPI_File_get_position, file) == 12);
  CHECK(ask(MPI_File_get_position_shared, file) == 12);
  CHECK_FAILS(MPI_File_write(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY, path);
  MPI_Group group = MPI_GROUP_NULL;
  MPI_File_get_group(file, &group);
  MPI_Group_rank(group, &value);
  CHECK(value == rank_in());
  MPI_Group_free(&group);
  MPI_File_close(&file);
  if (rank_in() == 0) {
    CHECK(MPI_File_delete(path.c_str(), MPI_INFO_NULL) == MPI_SUCCESS);
    CHECK_FAILS(MPI_File_delete(path.c_str(), MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, path);
  }
}

TEST_CASE("an open fails on all ranks or on none", "[files]") {
  MPI_File file = MPI_FILE_NULL;
  CHECK_FAILS(open_file("/", MPI_MODE_RDONLY, file), MPI_ERR_BAD_FILE, "directory");
  CHECK_FAILS(open_file("x", MPI_MODE_RDONLY | MPI_MODE_CREATE, file), MPI_ERR_AMODE, "RDONLY");
  CHECK_FAILS(open_file("x", MPI_MODE_RDONLY | MPI_MODE_RDWR, file), MPI_ERR_AMODE, "exactly one");
  CHECK_FAILS(open_file("x", MPI_MODE_RDONLY, file, MPI_COMM_NULL), MPI_ERR_COMM, "comm");
  CHECK_FAILS(MPI_File_sync(file), MPI_ERR_FILE, "MPI_FILE_NULL");
  const scratch_file existing;
  if (size_of() == 1)
    return;
  const bool differs = rank_in() == 1;
  CHECK_FAILS(open_file(existing.path(), differs ? MPI_MODE_RDWR : MPI_MODE_RDONLY, file),
              MPI_ERR_NOT_SAME, "amode");
  CHECK_FAILS(open_file(existing.path() + (differs ? "x" : ""), MPI_MODE_RDONLY, file),
              MPI_ERR_NO_SUCH_FILE, "open");
  CHECK_FAILS(MPI_File_set_size(existing, rank_in()), MPI_ERR_NOT_SAME, "size");
}

TEST_CASE("a file reports the hints that it uses", "[files]") {
  std::string path;
  struct stat facts{};
  {
    const scratch_file file({{"file_perm", "0600"}, {"cb_buffer_size", "8192"}, {"cb_nodes", "x"}});
    path = file.path();
    REQUIRE(::stat(path.c_str(), &facts) == 0);
    CHECK((facts.st_mode & 0777U) == 0600);
    CHECK(hint_of(file, "filename") == path);
    CHECK(hint_of(file, "cb_nodes") == std::to_string(size_of()));
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    MPI_Info_set(info, "collective_buffering", "false");
    MPI_File_set_info(file, info);
    MPI_Info_free(&info);
    CHECK(hint_of(file, "romio_cb_write") == "disable");
    CHECK(hint_of(file, "cb_buffer_size") == "8192");
  }
  CHECK(::stat(path.c_str(), &facts) != 0);
}

TEST_CASE("files inherit the handler of MPI_FILE_NULL", "[files]") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
  CHECK(handler == MPI_ERRORS_RETURN);
  MPI_File_create_errhandler(note_error, &handler);
  MPI_File_set_errhandler(MPI_FILE_NULL, handler);
  MPI_Errhandler_free(&handler);
  noted = {};
  MPI_File full = MPI_FILE_NULL;
  CHECK(open_file(fresh_path(), MPI_MODE_RDONLY, full) == MPI_SUCCESS);
  CHECK(noted.error_class == MPI_ERR_NO_SUCH_FILE);
  CHECK(noted.file == MPI_FILE_NULL);

  REQUIRE(open_file("/dev/full", MPI_MODE_WRONLY, full) == MPI_SUCCESS);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
  MPI_File_call_errhandler(full, MPI_ERR_QUOTA);
  CHECK(noted.error_class == MPI_ERR_QUOTA);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite(full, &handler, 1, MPI_BYTE, &request);
  CHECK_FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_NO_SPACE, "/dev/full");
  CHECK(noted.file == full);
  CHECK(noted.calls == 3);
  MPI_File_close(&full);
}

TEST_CASE("offsets count etypes of a tiled filetype", "[files]") {
  const scratch_file file({}, MPI_COMM_SELF);
  const std::array lengths{1, 2};
  const std::array places{1, 3};
  const scratch_type holes(MPI_Type_indexed, 2, lengths.data(), places.data(), MPI_INT);
  const scratch_type tile(MPI_Type_create_resized, holes, 0, 24);
  MPI_File_seek(file, 5, MPI_SEEK_SET);
  MPI_File_seek_shared(file, 6, MPI_SEEK_SET);
  MPI_File_set_view(file, 4, MPI_INT, tile, "native", MPI_INFO_NULL);
  CHECK(ask(MPI_File_get_position, file) == 0);
  CHECK(ask(MPI_File_get_position_shared, file) == 0);
  MPI_File_write(file, series(5, 1).data(), 5, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(file.contents(MPI_COMM_SELF) == ints{0, 0, 1, 0, 2, 3, 0, 0, 4, 0, 5});
  MPI_Offset offset = 0;
  MPI_File_get_byte_offset(file, 4, &offset);
  CHECK(offset == 40);

  MPI_File_seek(file, -1, MPI_SEEK_END);
  MPI_File_seek(file, -2, MPI_SEEK_CUR);
  CHECK(ask(MPI_File_get_position, file) == 2);
  MPI_File_seek_shared(file, 0, MPI_SEEK_END);
  CHECK(ask(MPI_File_get_position_shared, file) == 5);
  CHECK_FAILS(MPI_File_seek(file, -3, MPI_SEEK_CUR), MPI_ERR_ARG, "outside");
  CHECK_FAILS(MPI_File_seek_shared(file, -1, MPI_SEEK_SET), MPI_ERR_ARG, "outside");
  ints got(5, -1);
  MPI_Status status;
  MPI_File_read(file, got.data(), 5, MPI_INT, &status);
  CHECK(got == ints{3, 4, 5, -1, -1});
  CHECK(count_of(status) == 3);
  CHECK_FAILS(MPI_File_read(file, got.data(), 3, MPI_BYTE, &status), MPI_ERR_TYPE, "whole etypes");
  CHECK_FAILS(MPI_File_read_at(file, INT64_MAX / 5, got.data(), 1, MPI_INT, &status), MPI_ERR_ARG,
              "largest");

  MPI_Datatype etype = MPI_DATATYPE_NULL;
  MPI_Datatype filetype = MPI_DATATYPE_NULL;
  std::array<char, MPI_MAX_DATAREP_STRING> datarep{};
  MPI_File_get_view(file, &offset, &etype, &filetype, datarep.data());
  CHECK(offset == 4);
  CHECK(etype == MPI_INT);
  CHECK(std::string(datarep.data()) == "native");
  MPI_Aint extent = 0;
  MPI_File_get_type_extent(file, filetype, &extent);
  CHECK(extent == 24);
  MPI_Type_free(&filetype);
}

TEST_CASE("only a view for reading may overlap", "[files]") {
  const scratch_file file;
  MPI_File_write_at_all(file, 0, series(4).data(), 4, MPI_INT, MPI_STATUS_IGNORE);
  const std::array places{0, 1};
  const scratch_type twice(MPI_Type_create_indexed_block, 2, 3, places.data(), MPI_INT);
  CHECK_FAILS(MPI_File_set_view(file, 0, MPI_INT, twice, "native", MPI_INFO_NULL), MPI_ERR_IO,
              "overlap");
  CHECK_FAILS(MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_INT, "native", MPI_INFO_NULL),
              MPI_ERR_TYPE, "whole etypes");
  CHECK_FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "other", MPI_INFO_NULL),
              MPI_ERR_UNSUPPORTED_DATAREP, "other");
  MPI_File reader = MPI_FILE_NULL;
  REQUIRE(open_file(file.path(), MPI_MODE_RDONLY, reader) == MPI_SUCCESS);
  MPI_File_set_view(reader, 0, MPI_INT, twice, "native", MPI_INFO_NULL);
  ints got(6);
  MPI_File_read_all(reader, got.data(), 6, MPI_INT, MPI_STATUS_IGNORE);
  CHECK(got == ints{0, 1, 2, 1, 2, 3});
  MPI_File_close(&reader);
}

TEST_CASE("a sequential file has only the shared pointer", "[files]") {
  const scratch_file file;
  MPI_File writer = MPI_FILE_NULL;
  REQUIRE(open_file(file.path(), MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, writer) == MPI_SUCCESS);
  const int rank = rank_in();
  CHECK_FAILS(MPI_File_write(writer, &rank, 1, MPI_INT, MPI_STATUS_IGNORE),
              MPI_ERR_UNSUPPORTED_OPERATION, "SEQUENTIAL");
  MPI_File_write_ordered(writer, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_set_view(writer, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  const int later = size_of() + rank;
  MPI_File_write_ordered(writer, &later, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&writer);
  CHECK(file.contents() == series(2 * size_of()));
}
