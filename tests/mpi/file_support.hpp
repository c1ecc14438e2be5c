#pragma once

#include "tests/mpi/support.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <utility>

namespace missive::test {

using file_hints = std::initializer_list<std::pair<const char*, const char*>>;

/// Collective: a name in the temporary folder that no file has yet.
inline std::string fresh_path(MPI_Comm comm = MPI_COMM_WORLD) {
  static int made = 0;
  long names[] = {::getpid(), ++made};
  MPI_Bcast(names, 2, MPI_LONG, 0, comm);
  const char* const folder = std::getenv("TMPDIR");
  return std::string(folder != nullptr ? folder : "/tmp") + "/missive-test-" +
         std::to_string(names[0]) + "-" + std::to_string(names[1]);
}

/// An open file that is deleted when it goes.
class scratch_file {
public:
  explicit scratch_file(file_hints hints = {}, MPI_Comm comm = MPI_COMM_WORLD,
                        const std::string& prefix = "")
      : path_(fresh_path(comm)) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Info_create(&info);
    for (const auto& [key, value] : hints)
      MPI_Info_set(info, key, value);
    REQUIRE(MPI_File_open(comm, (prefix + path_).c_str(),
                          MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, info,
                          &file_) == MPI_SUCCESS);
    MPI_Info_free(&info);
  }
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file() { MPI_File_close(&file_); }

  operator MPI_File() const { return file_; }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Collective: what the file holds once all ranks have come here, read without MPI.
  template <class T = int>
  [[nodiscard]] std::vector<T> contents(MPI_Comm comm = MPI_COMM_WORLD) const {
    MPI_Barrier(comm);
    std::FILE* const stream = std::fopen(path_.c_str(), "rb");
    REQUIRE(stream != nullptr);
    std::fseek(stream, 0, SEEK_END);
    std::vector<T> all(std::ftell(stream) / sizeof(T));
    std::rewind(stream);
    all.resize(std::fread(all.data(), sizeof(T), all.size(), stream));
    std::fclose(stream);
    MPI_Barrier(comm);
    return all;
  }

private:
  std::string path_;
  MPI_File file_ = MPI_FILE_NULL;
};

/// Commits a new datatype, and frees it when it goes.
class scratch_type {
public:
  template <class Constructor, class... Args>
  explicit scratch_type(Constructor* make, const Args&... arguments) {
    make(arguments..., &type_);
    MPI_Type_commit(&type_);
  }
  scratch_type(const scratch_type&) = delete;
  scratch_type& operator=(const scratch_type&) = delete;
  ~scratch_type() { MPI_Type_free(&type_); }

  operator MPI_Datatype() const { return type_; }

private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

/// The ranks take turns through the file, `length` ints at a time, with `gap` more after each
/// round.
inline void interleave(MPI_File file, int length, int gap = 0, const char* datarep = "native") {
  const scratch_type piece(MPI_Type_contiguous, length, MPI_INT);
  const scratch_type tile(MPI_Type_create_resized, piece, 0, 4L * ((length * size_of()) + gap));
  REQUIRE(MPI_File_set_view(file, 4L * length * rank_in(), MPI_INT, tile, datarep, MPI_INFO_NULL) ==
          MPI_SUCCESS);
}

/// With that view, each int is its own index in the file plus one.
inline ints interleaved_share(int count, int length, int gap = 0) {
  ints share(count);
  const int first = 1 + (length * rank_in());
  const int round = (length * size_of()) + gap;
  for (int index = 0; index < count; ++index)
    share[index] = first + (index / length * round) + (index % length);
  return share;
}

} // namespace missive::test
