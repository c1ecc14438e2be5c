// Times GPU buffers in MPI against the bare copies that do the same, on two ranks and one GPU.
// Usage: mpiexec -n 2 gpu_rows [MEGABYTES]

#include <cuda.h>
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

namespace {

using action = std::function<void()>;

int rank = 0;
CUstream stream = nullptr;

void require(bool holds, const char* what) {
  if (holds)
    return;
  std::fprintf(stderr, "gpu_rows: %s\n", what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void must(CUresult result) {
  const char* text = "the CUDA driver failed";
  if (result != CUDA_SUCCESS)
    cuGetErrorString(result, &text);
  require(result == CUDA_SUCCESS, text);
}

void* pointer(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);
}

void copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes) {
  must(cuMemcpyAsync(to, from, bytes, stream));
  must(cuStreamSynchronize(stream));
}

/// The median of several batches, in microseconds a call.
double time_of(int calls, const action& call) {
  std::vector<double> samples;
  for (int batch = 0; batch < 6; ++batch) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    for (int done = 0; done < calls; ++done)
      call();
    MPI_Barrier(MPI_COMM_WORLD);
    samples.push_back((MPI_Wtime() - start) * 1e6 / calls);
  }
  // The first warms up.
  std::sort(samples.begin() + 1, samples.end());
  return samples[3];
}

void pass(int sender, CUdeviceptr address, std::size_t bytes) {
  if (rank == sender)
    MPI_Send_c(pointer(address), static_cast<MPI_Count>(bytes), MPI_BYTE, 1 - rank, 0,
               MPI_COMM_WORLD);
  else
    MPI_Recv_c(pointer(address), static_cast<MPI_Count>(bytes), MPI_BYTE, 1 - rank, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

class bench {
public:
  explicit bench(std::size_t bytes) : bytes_(bytes) {
    must(cuMemAlloc(&device, bytes));
    must(cuMemAlloc(&other_device, bytes));
    must(cuMemAllocAsync(&pool, bytes, stream));
    must(cuMemHostAlloc(reinterpret_cast<void**>(&pinned), bytes, 0));
  }

  /// `ours` must leave `expected` at the start of rank 1's `result`, if rank r's `input` holds r
  /// + 1.
  void row(const char* name, double goal, int calls, const action& ours, const action& bare,
           CUdeviceptr input, CUdeviceptr result, float expected) const {
    auto* const values = static_cast<float*>(pointer(pinned));
    std::fill_n(values, bytes_ / sizeof(float), static_cast<float>(rank + 1));
    if (input != pinned)
      copy(input, pinned, bytes_);
    ours();
    if (result != pinned)
      copy(pinned, result, sizeof(float));
    require(rank == 0 || values[0] == expected, "the data is wrong");

    const double own_time = time_of(calls, ours);
    const double bare_time = time_of(calls, bare);
    if (rank == 0)
      std::printf("%-42s %10.1f %10.1f %7.2f %6.2f %s\n", name, own_time, bare_time,
                  bare_time / own_time, goal, bare_time / own_time >= goal ? "met" : "MISSED");
  }

  void transfer_row(const char* name, CUdeviceptr from, CUdeviceptr to) const {
    const CUdeviceptr own = rank == 0 ? from : to;
    const auto bare = [&] {
      if (rank == 0)
        copy(to, from, bytes_);
    };
    row(name, 0.9, 4, [&] { pass(0, own, bytes_); }, bare, own, own, 1);
  }

  CUdeviceptr device = 0;
  CUdeviceptr other_device = 0;
  CUdeviceptr pool = 0;
  CUdeviceptr pinned = 0;

private:
  std::size_t bytes_;
};

} // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int megabytes = argc > 1 ? std::atoi(argv[1]) : 64;
  require(size == 2 && megabytes > 0 && megabytes <= 4096,
          "it needs 2 ranks, and 1 to 4096 megabytes");
  CUcontext context = nullptr;
  must(cuInit(0));
  must(cuDevicePrimaryCtxRetain(&context, 0));
  must(cuCtxPushCurrent(context));
  must(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));

  const std::size_t bytes = static_cast<std::size_t>(megabytes) << 20;
  const bench on(bytes);
  const auto pass_by_hand = [&](int sender, CUdeviceptr address, std::size_t length) {
    if (rank == sender)
      copy(on.pinned, address, length);
    pass(sender, on.pinned, length);
    if (rank != sender)
      copy(address, on.pinned, length);
  };
  const auto sum = [&](const void* input, CUdeviceptr output) {
    MPI_Allreduce(input, pointer(output), static_cast<int>(bytes / sizeof(float)), MPI_FLOAT,
                  MPI_SUM, MPI_COMM_WORLD);
  };

  if (rank == 0)
    std::printf("%4d MB, in microseconds %29s %10s %7s %6s\n", megabytes, "Missive", "bare",
                "ratio", "goal");
  on.transfer_row("device to device, against one copy", on.device, on.other_device);
  on.transfer_row("device to pinned, against one copy", on.device, on.pinned);
  on.transfer_row("pinned to device, against one copy", on.pinned, on.device);
  on.row(
      "staged (pool memory), against by hand", 1.7, 4, [&] { pass(0, on.pool, bytes); },
      [&] { pass_by_hand(0, on.pool, bytes); }, on.pool, on.pool, 1);
  on.row(
      "allreduce, against by hand", 10, 4, [&] { sum(pointer(on.device), on.other_device); },
      [&] {
        copy(on.pinned, on.device, bytes);
        sum(MPI_IN_PLACE, on.pinned);
        copy(on.other_device, on.pinned, bytes);
      },
      on.device, on.other_device, 3);
  on.row(
      "8 B there and back, against by hand", 1 / 1.3, std::min(megabytes * 4, 256),
      [&] {
        pass(0, on.device, 8);
        pass(1, on.device, 8);
      },
      [&] {
        pass_by_hand(0, on.device, 8);
        pass_by_hand(1, on.device, 8);
      },
      on.device, on.device, 1);
  return MPI_Finalize();
}
