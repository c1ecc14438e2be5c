// Access to one file in the temporary folder. It stays in the page cache, so no row times a disk.

#include "bench/rows/buffer.hpp"
#include "bench/rows/catalog.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

namespace missive::bench {
namespace {

constexpr std::size_t bytes_a_rank = 6'000'000;

std::string shared_path() {
  long process = ::getpid();
  MPI_Bcast(&process, 1, MPI_LONG, 0, MPI_COMM_WORLD);
  return std::filesystem::temp_directory_path() / ("missive-bench-" + std::to_string(process));
}

MPI_File open_file(const std::string& path, int more_modes) {
  MPI_File file = MPI_FILE_NULL;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, path.c_str(), MPI_MODE_RDWR | MPI_MODE_CREATE | more_modes,
                MPI_INFO_NULL, &file);
  return file;
}

enum class way : bool { read, write };
enum class company : bool { independent, collective };

/// The ranks take turns through the file, a piece at a time.
class file_access final : public row {
public:
  file_access(const parameters& given, way direction, company with)
      : direction_(direction), with_(with),
        piece_(std::max<std::size_t>(given.size / sizeof(std::uint64_t), 1)),
        data_(std::max<std::size_t>(bytes_a_rank / sizeof(std::uint64_t) / piece_, 1) * piece_) {
    MPI_Type_vector(static_cast<int>(data_.size() / piece_), static_cast<int>(piece_),
                    static_cast<int>(piece_) * ranks(), MPI_UINT64_T, &pieces_);
    MPI_Type_commit(&pieces_);
    view_pieces();
  }

  ~file_access() override {
    MPI_File_close(&file_);
    MPI_Type_free(&pieces_);
  }

  // Word `index` of the file is to hold `stamp + index`. What isn't timed uses plain slices.
  void prepare(std::uint64_t stamp) override {
    if (direction_ == way::read) {
      for (std::size_t index = 0; index < data_.size(); ++index)
        data_[index] = stamp + in_slice(index);
      move_slice(way::write);
    } else {
      for (std::size_t index = 0; index < data_.size(); ++index)
        data_[index] = stamp + in_pieces(index);
    }
  }

  double run(long iterations) override {
    return time_each(iterations, [&] { move(direction_, with_); });
  }

  bool check(std::uint64_t stamp) override {
    if (direction_ == way::write)
      move_slice(way::read);
    for (std::size_t index = 0; index < data_.size(); ++index)
      if (data_[index] != stamp + (direction_ == way::write ? in_slice(index) : in_pieces(index)))
        return false;
    return true;
  }

private:
  [[nodiscard]] std::size_t in_slice(std::size_t index) const {
    return (rank() * data_.size()) + index;
  }
  [[nodiscard]] std::size_t in_pieces(std::size_t index) const {
    return (((index / piece_ * ranks()) + rank()) * piece_) + (index % piece_);
  }

  void set_view(std::size_t first_word, MPI_Datatype tile) {
    MPI_File_set_view(file_,
                      static_cast<MPI_Offset>(first_word) * MPI_Offset{sizeof(std::uint64_t)},
                      MPI_UINT64_T, tile, "native", MPI_INFO_NULL);
  }
  void view_pieces() { set_view(in_pieces(0), pieces_); }

  void move(way direction, company with) {
    const bool is_collective = with == company::collective;
    const auto count = static_cast<int>(data_.size());
    if (direction == way::write)
      (is_collective ? MPI_File_write_at_all : MPI_File_write_at)(file_, 0, data_.data(), count,
                                                                  MPI_UINT64_T, MPI_STATUS_IGNORE);
    else
      (is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file_, 0, data_.data(), count,
                                                                MPI_UINT64_T, MPI_STATUS_IGNORE);
  }

  void move_slice(way direction) {
    MPI_Barrier(MPI_COMM_WORLD);
    set_view(in_slice(0), MPI_UINT64_T);
    move(direction, company::independent);
    view_pieces();
    MPI_Barrier(MPI_COMM_WORLD);
  }

  way direction_;
  company with_;
  /// In words.
  std::size_t piece_;
  std::vector<std::uint64_t> data_;
  MPI_Datatype pieces_ = MPI_DATATYPE_NULL;
  MPI_File file_ = open_file(shared_path(), MPI_MODE_DELETE_ON_CLOSE);
};

/// Each rank moves its 6 MB in one system call.
class bare_file final : public row {
public:
  bare_file(const parameters& /*given*/, way direction) : direction_(direction) {
    require(file_ >= 0, "open");
    MPI_Barrier(MPI_COMM_WORLD);
    ::unlink(path_.c_str());
  }
  ~bare_file() override { ::close(file_); }

  void prepare(std::uint64_t stamp) override {
    fill(data_, stamp);
    move(way::write);
  }

  double run(long iterations) override {
    return time_each(iterations, [&] { move(direction_); });
  }

  bool check(std::uint64_t stamp) override {
    move(way::read);
    return holds(data_, stamp);
  }

private:
  void move(way direction) {
    const auto offset = static_cast<off_t>(rank() * data_.size());
    const ssize_t moved = direction == way::read
                              ? ::pread(file_, data_.data(), data_.size(), offset)
                              : ::pwrite(file_, data_.data(), data_.size(), offset);
    require(moved == std::ssize(data_), "moving data through a file");
  }

  way direction_;
  std::string path_ = shared_path();
  int file_ = ::open(path_.c_str(), O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
  buffer memory_{bytes_a_rank, {}, 0};
  std::span<std::byte> data_ = memory_.bytes();
};

class file_open final : public row {
public:
  explicit file_open(const parameters& /*given*/) {}
  ~file_open() override {
    MPI_File last = open_file(path_, MPI_MODE_DELETE_ON_CLOSE);
    MPI_File_close(&last);
  }

  double run(long iterations) override {
    return time_each(iterations, [&] {
      MPI_File file = open_file(path_, 0);
      MPI_File_close(&file);
    });
  }

  bool check(std::uint64_t /*stamp*/) override { return std::filesystem::exists(path_); }

private:
  std::string path_ = shared_path();
};

using enum company;

constexpr std::array kinds{
    row_kind{"file_write_all", make_row<file_access, way::write, collective>, 64, any_ranks,
             "6 MB a rank, interleaved in pieces of this size"},
    row_kind{"file_read_all", make_row<file_access, way::read, collective>, 64, any_ranks,
             "the same, read"},
    row_kind{"file_write", make_row<file_access, way::write, independent>, 64, any_ranks,
             "the same, written independently"},
    row_kind{"file_read", make_row<file_access, way::read, independent>, 64, any_ranks,
             "the same, read independently"},
    row_kind{"file_open", make_row<file_open>, 1, any_ranks, "open and close a file"},
    row_kind{"bare_write", make_row<bare_file, way::write>, 1, any_ranks,
             "6 MB a rank, in one call"},
    row_kind{"bare_read", make_row<bare_file, way::read>, 1, any_ranks, "the same, read"},
};

} // namespace

std::span<const row_kind> file_rows() {
  return kinds;
}

} // namespace missive::bench
