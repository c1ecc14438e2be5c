#pragma once

#include "tests/cuda/stand_in/controls.hpp"
#include "tests/mpi/support.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstring>

/// One of the stand-in's controls, or null on a real GPU.
#define CONTROL(name) reinterpret_cast<decltype(&(name))>(::dlsym(RTLD_DEFAULT, #name))

namespace missive::test {

enum class kind { pageable, pinned, device, managed, pool, virtual_memory };
inline constexpr std::array all_kinds{kind::pageable, kind::pinned, kind::device,
                                      kind::managed,  kind::pool,   kind::virtual_memory};

/// Throws unless the driver succeeded.
void must(CUresult result);

/// Makes a GPU's primary context current while it lives. The first one is also kept for good.
class using_gpu {
public:
  explicit using_gpu(int ordinal = 0);
  using_gpu(const using_gpu&) = delete;
  using_gpu& operator=(const using_gpu&) = delete;
  ~using_gpu();

private:
  CUdevice device_ = 0;
};

/// An array of ints in one kind of memory.
class array {
public:
  array(kind where, std::size_t count);
  array(kind where, const ints& values) : array(where, values.size()) { write(values); }
  array(const array&) = delete;
  array& operator=(const array&) = delete;
  ~array();

  [[nodiscard]] int* data() const { return reinterpret_cast<int*>(address_); }
  [[nodiscard]] CUdeviceptr address() const { return address_; }
  void write(const ints& values) const;
  [[nodiscard]] ints read() const;
  /// Keeps Catch2 from printing a million numbers.
  [[nodiscard]] bool is(const ints& expected) const { return read() == expected; }

private:
  kind kind_;
  std::size_t count_;
  std::size_t bytes_;
  CUdeviceptr address_ = 0;
};

/// How `count` ints lie in an array: in one run, or `run` at a time with a gap of `gap` between.
class shape {
public:
  explicit shape(int count, int run = 0, int gap = 0);
  shape(const shape&) = delete;
  shape& operator=(const shape&) = delete;
  ~shape();

  /// The array that holds `first` and the numbers after it, with `filler` in the gaps.
  [[nodiscard]] ints holding(int first, int filler = -1) const;
  [[nodiscard]] ints empty() const;

  /// One of it is all the data.
  MPI_Datatype type = MPI_DATATYPE_NULL;

private:
  int count_;
  int run_;
  int gap_;
};

/// A stream that doesn't wait for the default one, and a communicator on it that returns errors.
class stream_comm {
public:
  stream_comm();
  stream_comm(const stream_comm&) = delete;
  stream_comm& operator=(const stream_comm&) = delete;
  ~stream_comm();

  operator MPI_Comm() const { return comm_; }

  CUstream queue = nullptr;

private:
  MPIX_Stream stream_ = MPIX_STREAM_NULL;
  MPI_Comm comm_ = MPI_COMM_NULL;
};

/// Sends from the left rank's memory to the right one's, and checks what arrives.
void pass_around(kind from, const shape& sent, kind to, const shape& received);

/// Keeps a stream busy for a while.
void delay(CUstream stream);

/// Whether this run lets ranks copy from each other's GPU memory, with kernels, on the stand-in.
[[nodiscard]] bool has_every_feature();

} // namespace missive::test
