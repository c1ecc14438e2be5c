#include "stencil.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

namespace stencil {
namespace {

constexpr int cells = (height + 2) * width;
constexpr double turn = 2 * M_PI;

__global__ void average_neighbours(const double* now, double* next) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int start = (blockIdx.y + 1) * width;
  next[start + column] =
      (now[start - width + column] + now[start + width + column] +
       now[start + (column + 1) % width] + now[start + (column + width - 1) % width]) /
      4;
}

} // namespace

void check(cudaError_t result) {
  if (result != cudaSuccess)
    throw std::runtime_error(cudaGetErrorString(result));
}

void choose_gpu(int rank) {
  int gpus = 0;
  check(cudaGetDeviceCount(&gpus));
  check(cudaSetDevice(rank % gpus));
}

strip::strip(int rank, int ranks) : rank_(rank), ranks_(ranks) {
  std::vector<double> start(cells);
  for (int cell = 0; cell < cells; ++cell)
    start[cell] = wave(cell / width, cell % width);
  check(cudaMalloc(&now_, cells * sizeof(double)));
  check(cudaMalloc(&next_, cells * sizeof(double)));
  check(cudaMemcpy(now_, start.data(), cells * sizeof(double), cudaMemcpyHostToDevice));
}

strip::~strip() {
  cudaFree(now_);
  cudaFree(next_);
}

double strip::wave(int index, int column) const {
  return std::sin(turn * (rank_ * height + index) / (ranks_ * height)) *
         std::cos(turn * column / width);
}

void strip::relax() {
  average_neighbours<<<dim3(width / 256, height), 256>>>(now_, next_);
  check(cudaGetLastError());
  std::swap(now_, next_);
}

bool strip::is_correct() const {
  std::vector<double> result(cells);
  check(cudaMemcpy(result.data(), now_, cells * sizeof(double), cudaMemcpyDeviceToHost));
  const double fading = (std::cos(turn / (ranks_ * height)) + std::cos(turn / width)) / 2;
  const double left = std::pow(fading, steps);
  for (int cell = width; cell < cells - width; ++cell)
    if (!(std::abs(result[cell] - left * wave(cell / width, cell % width)) < 1e-9))
      return false;
  return true;
}

} // namespace stencil
