#include "tests/cuda/support.hpp"

#include <cstdlib>
#include <stdexcept>
#include <thread>

// These run over hundreds of megabytes.
#if !defined(__clang__)
#pragma GCC optimize("O1")
#endif

namespace missive::test {
namespace {

CUdeviceptr map_virtual_memory(std::size_t& bytes) {
  CUmemAllocationProp wishes{};
  wishes.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  wishes.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  must(cuCtxGetDevice(&wishes.location.id));
  std::size_t granularity = 0;
  must(cuMemGetAllocationGranularity(&granularity, &wishes, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  bytes = (bytes + granularity - 1) / granularity * granularity;
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  const CUmemAccessDesc access{wishes.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  must(cuMemCreate(&handle, bytes, &wishes, 0));
  must(cuMemAddressReserve(&address, bytes, 0, 0, 0));
  must(cuMemMap(address, bytes, 0, handle, 0));
  must(cuMemRelease(handle));
  must(cuMemSetAccess(address, bytes, &access, 1));
  return address;
}

} // namespace

void must(CUresult result) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error("the driver returned " + std::to_string(result));
}

using_gpu::using_gpu(int ordinal) {
  CUcontext context = nullptr;
  must(cuInit(0));
  must(cuDeviceGet(&device_, ordinal));
  if (static bool is_kept = false; ordinal == 0 && !std::exchange(is_kept, true))
    must(cuDevicePrimaryCtxRetain(&context, device_));
  must(cuDevicePrimaryCtxRetain(&context, device_));
  must(cuCtxPushCurrent(context));
}

using_gpu::~using_gpu() {
  CUcontext context = nullptr;
  cuCtxPopCurrent(&context);
  cuDevicePrimaryCtxRelease(device_);
}

array::array(kind where, std::size_t count)
    : kind_(where), count_(count), bytes_(std::max<std::size_t>(count, 1) * sizeof(int)) {
  switch (where) {
  case kind::pageable:
    address_ = reinterpret_cast<CUdeviceptr>(std::malloc(bytes_));
    break;
  case kind::pinned:
    must(cuMemHostAlloc(reinterpret_cast<void**>(&address_), bytes_, 0));
    break;
  case kind::device:
    must(cuMemAlloc(&address_, bytes_));
    break;
  case kind::managed:
    must(cuMemAllocManaged(&address_, bytes_, CU_MEM_ATTACH_GLOBAL));
    break;
  case kind::pool:
    must(cuMemAllocAsync(&address_, bytes_, nullptr));
    break;
  case kind::virtual_memory:
    address_ = map_virtual_memory(bytes_);
  }
}

array::~array() {
  cuStreamSynchronize(nullptr);
  if (kind_ == kind::pageable) {
    std::free(data());
  } else if (kind_ == kind::pinned) {
    cuMemFreeHost(data());
  } else if (kind_ == kind::virtual_memory) {
    cuMemUnmap(address_, bytes_);
    cuMemAddressFree(address_, bytes_);
  } else {
    cuMemFree(address_);
  }
}

// A copy from pageable memory may still be on its way to the GPU when it returns.
void array::write(const ints& values) const {
  if (count_ != 0)
    must(cuMemcpy(address_, reinterpret_cast<CUdeviceptr>(values.data()), count_ * sizeof(int)));
  must(cuStreamSynchronize(nullptr));
}

ints array::read() const {
  ints values(count_);
  if (count_ != 0)
    must(cuMemcpy(reinterpret_cast<CUdeviceptr>(values.data()), address_, count_ * sizeof(int)));
  return values;
}

shape::shape(int count, int run, int gap)
    : count_(count), run_(run != 0 ? run : std::max(count, 1)), gap_(gap) {
  MPI_Type_vector(count_ / run_, run_, run_ + gap_, MPI_INT, &type);
  MPI_Type_commit(&type);
}

shape::~shape() {
  MPI_Type_free(&type);
}

ints shape::empty() const {
  ints values(static_cast<std::size_t>(count_ / run_) * (run_ + gap_), -1);
  return values;
}

ints shape::holding(int first, int filler) const {
  ints values(static_cast<std::size_t>(count_ / run_) * (run_ + gap_));
  int* next = values.data();
  for (int done = 0; done < count_; done += run_) {
    for (int index = 0; index < run_; ++index)
      *next++ = first + done + index;
    for (int index = 0; index < gap_; ++index)
      *next++ = filler;
  }
  return values;
}

stream_comm::stream_comm() {
  must(cuStreamCreate(&queue, CU_STREAM_NON_BLOCKING));
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "type", "cudaStream_t");
  MPIX_Info_set_hex(info, "value", static_cast<void*>(&queue), sizeof(void*));
  MPIX_Stream_create(info, &stream_);
  MPI_Info_free(&info);
  MPIX_Stream_comm_create(MPI_COMM_WORLD, stream_, &comm_);
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
}

stream_comm::~stream_comm() {
  MPI_Comm_free(&comm_);
  MPIX_Stream_free(&stream_);
  cuStreamDestroy(queue);
}

void pass_around(kind from, const shape& sent, kind to, const shape& received) {
  const array source(from, sent.holding(rank_in(), -2));
  const array target(to, received.empty());
  MPI_Status status;
  MPI_Sendrecv(source.data(), 1, sent.type, right(), 5, target.data(), 1, received.type,
               MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
  CHECK((status.MPI_SOURCE == left() && status.MPI_TAG == 5));
  CHECK(target.is(received.holding(left())));
}

void delay(CUstream stream) {
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(15)); };
  must(cuLaunchHostFunc(stream, sleep, nullptr));
}

bool has_every_feature() {
  return CONTROL(stand_in_calls) != nullptr && std::getenv("STAND_IN_REFUSES") == nullptr &&
         std::getenv("MISSIVE_CUDA_IPC") == nullptr && std::getenv("MISSIVE_TRANSPORTS") == nullptr;
}

} // namespace missive::test
