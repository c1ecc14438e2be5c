#pragma once

#include "tests/mpi/support.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace missive::test {

/// Each reaches its target in another way.
enum class memory { allocated, heap, alloc_mem, attached };
inline constexpr std::array all_memories{memory::allocated, memory::heap, memory::alloc_mem,
                                         memory::attached};

/// A window of ints on every rank, all zero at first.
class int_window {
public:
  int_window(memory where, std::size_t count) : where_(where) {
    const auto bytes = static_cast<MPI_Aint>(count * sizeof(int));
    int* base = nullptr;
    if (where == memory::allocated) {
      MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win_);
    } else if (where == memory::alloc_mem) {
      // So much that it is shared.
      MPI_Alloc_mem(bytes + (1 << 17), MPI_INFO_NULL, &base);
    } else {
      storage_.resize(count);
      base = storage_.data();
    }
    if (where == memory::attached) {
      MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win_);
      MPI_Win_attach(win_, base, bytes);
    } else if (where != memory::allocated) {
      MPI_Win_create(base, bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win_);
    }
    own = {base, count};
    std::ranges::fill(own, 0);
    MPI_Aint address = 0;
    MPI_Get_address(base, &address);
    MPI_Allgather(&address, 1, MPI_AINT, addresses_.data(), 1, MPI_AINT, MPI_COMM_WORLD);
  }
  int_window(const int_window&) = delete;
  int_window& operator=(const int_window&) = delete;
  ~int_window() {
    MPI_Win_set_errhandler(win_, MPI_ERRORS_ARE_FATAL);
    MPI_Win_free(&win_);
    if (where_ == memory::alloc_mem)
      MPI_Free_mem(own.data());
  }

  operator MPI_Win() const { return win_; }

  /// The displacement of an element.
  [[nodiscard]] MPI_Aint at(int rank, MPI_Aint index = 0) const {
    return where_ == memory::attached ? addresses_[rank] + (index * MPI_Aint{sizeof(int)}) : index;
  }
  [[nodiscard]] ints values() const { return {own.begin(), own.end()}; }
  /// Keeps Catch2 from printing a million numbers.
  [[nodiscard]] bool is(const ints& expected) const { return values() == expected; }

  std::span<int> own;

private:
  memory where_;
  ints storage_;
  std::vector<MPI_Aint> addresses_ = std::vector<MPI_Aint>(size_of());
  MPI_Win win_ = MPI_WIN_NULL;
};

} // namespace missive::test
