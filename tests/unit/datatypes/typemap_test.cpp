#include "runtime/datatypes/buffer.hpp"
#include "runtime/datatypes/plan.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/datatypes/instruction_sets.hpp"
#include "tests/unit/datatypes/model.hpp"

#include <algorithm>
#include <cstring>

namespace missive::test {
namespace {

constexpr std::int64_t widest_span = 1 << 18;

/// Many times faster than `==` on bytes.
bool same(const bytes& left, const bytes& right) {
  return left.size() == right.size() &&
         (left.empty() || std::memcmp(left.data(), right.data(), left.size()) == 0);
}

bool is_one_run(const integers& places) {
  return std::ranges::adjacent_find(places, [](auto a, auto b) { return b != a + 1; }) ==
         places.end();
}

/// Random memory that covers exactly the places of a stream, so that a sanitizer sees any slip.
struct laid_out {
  laid_out(dice& random, integers stream) : places(std::move(stream)) {
    if (places.empty())
      return;
    first = std::ranges::min(places);
    memory = random.noise(std::ranges::max(places) + 1 - first);
  }

  [[nodiscard]] std::byte* base() { return displace(memory.data(), -first); }

  [[nodiscard]] bytes packed() const {
    bytes result;
    for (const std::int64_t place : places)
      result.push_back(memory[place - first]);
    return result;
  }

  /// The memory after receiving bytes [start, end) of `stream`.
  [[nodiscard]] bytes unpacked(const bytes& stream, std::size_t start, std::size_t end) const {
    bytes result = memory;
    for (std::size_t at = start; at < end; ++at)
      result[places[at] - first] = stream[at];
    return result;
  }

  [[nodiscard]] bool overlaps() const {
    std::string seen(memory.size(), 0);
    return std::ranges::any_of(places, [&](auto place) { return seen[place - first]++ != 0; });
  }

  integers places;
  std::int64_t first = 0;
  bytes memory;
};

/// A count of the type that is small enough to lay out. It may be 0.
std::int64_t pick_count(dice& random, const model& sample) {
  std::int64_t count = random.between(1, random.one_in(2) ? 3 : 200);
  while (count * sample.type->size() > 20000 ||
         sample.type->footprint_of(count).bytes > widest_span)
    count /= 2;
  return count;
}

void check_packing(dice& random, const model& sample, std::int64_t count) {
  laid_out array(random, sample.stream(count));
  const auto size = static_cast<std::int64_t>(array.places.size());
  REQUIRE(sample.type->footprint_of(count).first == array.first);
  REQUIRE(sample.type->footprint_of(count).bytes == array.memory.size());
  const bool can_receive = !array.overlaps();

  for (const instruction_set set : instruction_sets()) {
    const plan compiled = compile_plan(*sample.type, set);
    integers cuts = random.list(random.between(0, 5), 0, size);
    cuts.insert(cuts.end(), {0, size});
    std::ranges::sort(cuts);
    const bytes sent = array.packed();
    const bytes incoming = random.noise(size);
    for (std::size_t i = cuts.size() - 1; i > 0; --i) {
      const std::int64_t start = cuts[i - 1];
      const std::int64_t end = cuts[i];
      CAPTURE(set, count, start, end);
      constexpr std::size_t margin = 64;
      bytes out = random.noise(end - start + 2 * margin);
      bytes expected = out;
      std::copy(sent.begin() + start, sent.begin() + end, expected.begin() + margin);
      compiled.pack(array.base(), start, &out[margin], end - start);
      REQUIRE(same(out, expected));
      if (!can_receive)
        continue;
      expected = array.unpacked(incoming, start, end);
      const bytes piece(incoming.begin() + start, incoming.begin() + end);
      compiled.unpack(array.base(), start, piece.data(), piece.size());
      REQUIRE(same(array.memory, expected));
    }
  }
}

template <class Check>
void for_random_types(int how_many, Check check) {
  for (int seed = 0; seed < how_many; ++seed) {
    CAPTURE(seed);
    dice random(seed);
    check(random, random_model(random, 1 + seed % 4));
  }
}

TEST_CASE("random datatypes have the sizes and bounds of their typemaps") {
  for_random_types(3000, [](dice&, const model& sample) {
    const datatype& type = *sample.type;
    const integers places = sample.stream(1);
    REQUIRE(type.size() == places.size());
    REQUIRE(type.lower_bound() == sample.lower_bound());
    REQUIRE(type.extent() == sample.extent());
    REQUIRE(type.is_one_run() == is_one_run(places));
    REQUIRE(type.is_dense() == is_one_run(sample.stream(2)));
    if (places.empty())
      return;
    REQUIRE(type.true_lower_bound() == std::ranges::min(places));
    REQUIRE(type.true_extent() == std::ranges::max(places) + 1 - std::ranges::min(places));
  });
}

TEST_CASE("random datatypes count the elements of their typemaps") {
  for_random_types(1500, [](dice&, const model& sample) {
    std::size_t elements = 0;
    std::size_t size = 0;
    bool agrees = true;
    for (int copy = 0; copy < 2; ++copy) {
      for (const model::entry& next : sample.entries) {
        agrees &= sample.type->elements_in(size) == elements;
        agrees &= sample.type->bytes_of_elements(elements++) == size;
        agrees &= size_of(next.kind) == 1 || !sample.type->elements_in(size + 1);
        size += size_of(next.kind);
      }
    }
    REQUIRE(agrees);
  });
}

TEST_CASE("random datatypes pack and unpack any range of bytes, and touch no others") {
  for_random_types(2000, [](dice& random, const model& sample) {
    check_packing(random, sample, pick_count(random, sample));
  });
}

TEST_CASE("runs of every length are moved whole, near or far apart") {
  dice random(1);
  const model byte = scalar_model(scalar::byte);
  for (std::int64_t length = 1; length < 1100; length += length < 140 ? 1 : 227) {
    for (const std::int64_t stride : {length + 1, length + 100, -length - 3}) {
      for (const std::int64_t jitter : {0, 1}) {
        integers places = random.list(11, 0, jitter);
        model sample;
        for (std::int64_t block = 0; block < std::ssize(places); ++block)
          sample.add(byte, length, places[block] += block * stride);
        sample.type = make_hindexed_block(length, places, *byte.type);
        CAPTURE(length, stride, jitter);
        check_packing(random, sample, 3);
      }
    }
  }
}

TEST_CASE("a buffer packs and unpacks its stream from any byte on") {
  for_random_types(300, [](dice& random, const model& sample) {
    const std::int64_t count = pick_count(random, sample);
    laid_out array(random, sample.stream(count));
    const buffer data = make_buffer(array.base(), count, *sample.type);
    const std::int64_t start = random.between(0, std::ssize(array.places) / 4);
    bytes stream = array.packed();
    std::fill(stream.begin() + start, stream.end(), std::byte{});
    data.pack(start, stream.data() + start, data.bytes - start);
    REQUIRE(same(stream, array.packed()));
    if (array.overlaps())
      return;
    stream = random.noise(data.bytes);
    const bytes expected = array.unpacked(stream, start, data.bytes);
    data.unpack(start, stream.data() + start, data.bytes - start);
    REQUIRE(same(array.memory, expected));
  });
}

TEST_CASE("copy moves the shorter stream between any two layouts") {
  for_random_types(400, [](dice& random, const model& sent) {
    const model received = random_model(random, static_cast<int>(random.between(0, 2)));
    const std::int64_t sent_count = pick_count(random, sent);
    const std::int64_t received_count = pick_count(random, received);
    laid_out from(random, sent.stream(sent_count));
    laid_out to(random, received.stream(received_count));
    if (to.overlaps())
      return;
    const bytes expected =
        to.unpacked(from.packed(), 0, std::min(from.places.size(), to.places.size()));
    copy(make_buffer(to.base(), received_count, *received.type),
         make_buffer(from.base(), sent_count, *sent.type));
    REQUIRE(same(to.memory, expected));
  });
}

} // namespace
} // namespace missive::test
