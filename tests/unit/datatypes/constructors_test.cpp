#include "base/error.hpp"
#include "runtime/datatypes/buffer.hpp"
#include "runtime/datatypes/plan.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/datatypes/model.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <functional>
#include <numeric>
#include <thread>

namespace missive::test {
namespace {

constexpr std::int64_t giga = std::int64_t{1} << 30;

void check_refused(errc code, const std::string& words, const std::function<void()>& call) {
  CAPTURE(words);
  try {
    call();
    FAIL("nothing was thrown");
  } catch (const error& refusal) {
    CAPTURE(refusal.what());
    CHECK(refusal.code() == code);
    CHECK(std::string_view(refusal.what()).find(words) != std::string_view::npos);
  }
}

#define CHECK_INVALID(words, ...)                                                                  \
  check_refused(errc::invalid_argument, words, [&] { (void)(__VA_ARGS__); })
#define CHECK_TOO_LARGE(...) check_refused(errc::too_large, "64 bits", [&] { (void)(__VA_ARGS__); })

/// Zeros that take no memory until they are written.
class mapping {
public:
  explicit mapping(std::size_t size)
      : size_(size), memory_(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    REQUIRE(memory_ != MAP_FAILED);
  }
  mapping(const mapping&) = delete;
  mapping& operator=(const mapping&) = delete;
  ~mapping() { munmap(memory_, size_); }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(memory_); }

private:
  std::size_t size_;
  void* memory_;
};

template <class Value, class Index>
void check_pair(scalar value, scalar index) {
  struct pair {
    Value value;
    Index index;
  };
  const datatype_ref type = make_value_index(value, index);
  CHECK(type->size() == sizeof(Value) + sizeof(Index));
  CHECK(type->extent() == sizeof(pair));
  CHECK(type->true_extent() == offsetof(pair, index) + sizeof(Index));
  CHECK(type->elements_in(type->size()) == 2);
  CHECK(make_vector(3, 2, 5, *type)->uniform_element() == element{value, index});
}

TEST_CASE("value-index pairs are laid out as C does") {
  check_pair<double, int>(scalar::float64, scalar::int32);
  check_pair<short, int>(scalar::int16, scalar::int32);
  check_pair<long double, int>(scalar::long_double, scalar::int32);
  check_pair<float, float>(scalar::float32, scalar::float32);
}

TEST_CASE("the standard's examples have the bounds that it gives") {
  const datatype_ref real = make_scalar(scalar::float64);
  const datatype_ref character = make_scalar(scalar::int8);
  const datatype_ref mixed =
      make_struct(integers{1, 1}, integers{0, 8}, std::array{real.get(), character.get()});
  CHECK(mixed->extent() == 16);
  CHECK(!mixed->uniform_element());
  CHECK(make_vector(3, 1, -2, *mixed)->lower_bound() == -64);

  const datatype_ref marked =
      make_struct(integers{1, 1, 1}, integers{-3, 0, 6},
                  std::array{make_lower_bound_marker().get(), make_scalar(scalar::int32).get(),
                             make_upper_bound_marker().get()});
  CHECK(make_contiguous(2, *marked)->lower_bound() == -3);
  CHECK(make_contiguous(2, *marked)->upper_bound() == 15);
}

TEST_CASE("only data that is not one run has a layout") {
  std::array<int, 8> data{};
  const datatype_ref second = make_indexed_block(2, integers{1}, *make_scalar(scalar::int32));
  const datatype_ref spaced = make_resized(*second, 0, 16);
  CHECK(make_buffer(data.data(), 3, *second).layout == nullptr);
  CHECK(make_buffer(data.data(), 3, *second).bytes == 24);
  CHECK(static_cast<void*>(make_buffer(data.data(), 1, *spaced).base) == &data[1]);
  CHECK(make_buffer(data.data(), 1, *spaced).layout == nullptr);
  CHECK(make_buffer(data.data(), 2, *spaced).layout == spaced.get());
}

TEST_CASE("absolute addresses work from a null base") {
  static int far_away = 1;
  const auto on_heap = std::make_unique<int>(2);
  int on_stack = 3;
  integers addresses;
  for (const int* place : {&on_stack, &far_away, on_heap.get()})
    addresses.push_back(reinterpret_cast<std::intptr_t>(place));
  const datatype_ref type = make_hindexed_block(1, addresses, *make_scalar(scalar::int32));
  std::array<int, 3> packed{};
  copy(make_buffer(packed.data(), sizeof packed), make_buffer(nullptr, 1, *type));
  CHECK(packed == std::array{3, 1, 2});
}

TEST_CASE("types of many gigabytes compile to a few steps and seek to any byte") {
  const datatype_ref byte = make_scalar(scalar::byte);
  const datatype_ref type = make_vector(5 * giga / 3, 3, 4, *byte);
  CHECK(type->size() == 5 * giga / 3 * 3);
  CHECK(type->elements_in(type->size() - 1) == type->size() - 1);
  CHECK(type->compiled().steps.size() <= 3);
  CHECK(type->compiled().windows.size() <= 32);

  const mapping memory(type->extent());
  const bytes sent = dice(1).noise(300);
  const std::size_t offset = type->size() - sent.size() - 1;
  type->unpack(memory.data(), offset, sent.data(), sent.size());
  for (std::size_t at = offset; at < offset + sent.size(); ++at)
    REQUIRE(memory.data()[at / 3 * 4 + at % 3] == sent[at - offset]);

  const integers places{6 * giga, 0, 3 * giga + 1};
  const datatype_ref scattered = make_hindexed_block(100, places, *byte);
  scattered->unpack(memory.data(), 0, sent.data(), sent.size());
  for (std::size_t at = 0; at < sent.size(); ++at)
    REQUIRE(memory.data()[places[at / 100] + at % 100] == sent[at]);
}

TEST_CASE("data may end at the last byte of a mapping") {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const mapping memory(2 * page);
  REQUIRE(mprotect(memory.data() + page, page, PROT_NONE) == 0);
  const datatype_ref type = make_vector(40, 1, 2, *make_scalar(scalar::int16));
  std::byte* base = memory.data() + page - type->extent();
  const bytes sent = dice(2).noise(type->size());
  bytes returned(sent.size());
  type->unpack(base, 0, sent.data(), sent.size());
  type->pack(base, 0, returned.data(), returned.size());
  CHECK(returned == sent);
}

TEST_CASE("types nest up to the limit, and deeper ones are refused") {
  const datatype_ref byte = make_scalar(scalar::byte);
  const auto append = [&](const datatype& old) {
    return make_struct(integers{1, 1}, integers{0, old.extent() + 1}, std::array{&old, byte.get()});
  };
  datatype_ref type = byte;
  for (std::size_t depth = 0; depth < datatype::max_depth; ++depth)
    type = append(*type);
  const bytes memory = dice(3).noise(type->extent());
  bytes packed(type->size());
  type->pack(memory.data(), 0, packed.data(), packed.size());
  for (std::size_t at = 0; at < packed.size(); ++at)
    REQUIRE(packed[at] == memory[2 * at]);
  check_refused(errc::invalid_datatype, "nested", [&] { (void)append(*type); });
}

TEST_CASE("a part that is used twice is compiled once") {
  datatype_ref type = make_scalar(scalar::byte);
  for (int level = 0; level < 36; ++level)
    type = make_struct(integers{1, 2}, integers{0, type->extent() + 1},
                       std::array{type.get(), type.get()});
  CHECK(type->compiled().steps.size() < 200);
}

TEST_CASE("threads may commit and pack one type at once") {
  const datatype_ref type = make_vector(50, 1, 2, *make_scalar(scalar::int32));
  std::array<int, 100> numbers{};
  std::iota(numbers.begin(), numbers.end(), 0);
  std::array<std::array<int, 50>, 4> results{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& result : results)
      threads.emplace_back([&] {
        copy(make_buffer(result.data(), sizeof result), make_buffer(numbers.data(), 1, *type));
      });
  }
  for (const auto& result : results)
    CHECK(std::reduce(result.begin(), result.end()) == 49 * 50);
}

TEST_CASE("a bad argument is refused by name") {
  const datatype_ref kept = make_scalar(scalar::int32);
  const datatype& old = *kept;
  const integers two{4, 4};
  const array_order c = array_order::c;
  CHECK_INVALID("count is -1", make_contiguous(-1, old));
  CHECK_INVALID("count is -2", make_vector(-2, 1, 1, old));
  CHECK_INVALID("block_length is -1", make_hvector(1, -1, 1, old));
  CHECK_INVALID("block_length is -1", make_indexed_block(-1, two, old));
  CHECK_INVALID("block_lengths[1] is -5", make_indexed(integers{1, -5}, two, old));
  CHECK_INVALID("block_lengths has 1", make_hindexed(integers{1}, two, old));
  CHECK_INVALID("types has 1", make_struct(two, two, std::array{&old}));
  check_refused(errc::invalid_datatype, "types[1]", [&] {
    (void)make_struct(two, two, std::array<const datatype*, 2>{&old, nullptr});
  });
  CHECK_INVALID("dimensions is 0", make_subarray({}, {}, {}, c, old));
  CHECK_INVALID("sizes is 0", make_subarray(integers{0, 4}, two, two, c, old));
  CHECK_INVALID("subsizes is 5 in dimension 1",
                make_subarray(two, integers{4, 5}, integers{0, 0}, c, old));
  CHECK_INVALID("starts is 1", make_subarray(two, two, integers{0, 1}, c, old));

  const auto deal = [&](std::int64_t processes, std::int64_t rank, distributed_dimension dealt) {
    return make_darray(processes, rank, {&dealt, 1}, c, old);
  };
  CHECK_INVALID("rank is 2", deal(2, 2, {8, distribution::block, {}, 2}));
  CHECK_INVALID("the grid has 2", deal(3, 0, {8, distribution::block, {}, 2}));
  CHECK_INVALID("block_length is 3", deal(2, 0, {8, distribution::block, 3, 2}));
  CHECK_INVALID("block_length is 0", deal(2, 0, {8, distribution::cyclic, 0, 2}));
  CHECK_INVALID("undistributed", deal(2, 0, {8, distribution::none, {}, 2}));
}

TEST_CASE("sizes and bounds beyond 64 bits are refused") {
  const datatype_ref huge = make_contiguous(giga * giga, *make_scalar(scalar::int32));
  CHECK_TOO_LARGE(make_contiguous(2, *huge));
  CHECK_TOO_LARGE(make_hvector(4, 1, 0, *huge));
  CHECK_TOO_LARGE(make_vector(2, 1, 8, *huge));
  CHECK_TOO_LARGE(make_hindexed_block(1, integers{INT64_MAX - 1}, *huge));
  CHECK_TOO_LARGE(make_resized(*huge, INT64_MAX, 1));
  CHECK_TOO_LARGE(make_subarray(integers{4}, integers{1}, integers{0}, array_order::c, *huge));
  CHECK_TOO_LARGE(make_buffer(nullptr, 4, *huge));
  CHECK_TOO_LARGE(huge->bytes_of_elements(SIZE_MAX));
  CHECK_TOO_LARGE(huge->footprint_of(3));
}

} // namespace
} // namespace missive::test
