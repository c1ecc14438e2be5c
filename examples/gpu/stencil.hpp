#pragma once

// Heat spreads over a grid that wraps around. Each rank has a strip of it on a GPU, with a row of
// its neighbours' above and below. The grid starts as a wave that only fades, so the answer is
// known.

#include <cuda_runtime_api.h>

namespace stencil {

inline constexpr int width = 1024;
inline constexpr int height = 256;
inline constexpr int steps = 200;

/// Throws unless the call succeeded.
void check(cudaError_t result);

/// Deals the host's GPUs out to the ranks. Each thread that uses CUDA calls it.
void choose_gpu(int rank);

class strip {
public:
  strip(int rank, int ranks);
  strip(const strip&) = delete;
  strip& operator=(const strip&) = delete;
  ~strip();

  /// Its own rows go from 1 to `height`.
  [[nodiscard]] double* row(int index) const { return now_ + (index * width); }

  /// Queues one step on the default stream.
  void relax();
  /// Whether it is what `steps` steps should make of it.
  [[nodiscard]] bool is_correct() const;

private:
  [[nodiscard]] double wave(int index, int column) const;

  int rank_;
  int ranks_;
  double* now_ = nullptr;
  double* next_ = nullptr;
};

} // namespace stencil
