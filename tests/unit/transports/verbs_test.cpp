// The parts of the libibverbs transport that need no device. The label "verbs" tests the rest.

#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "transports/verbs/frame_stream.hpp"
#include "transports/verbs/port.hpp"

#include <arpa/inet.h>
#include <sched.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>

namespace missive::verbs {
namespace {

/// Writes the frames that it gets as a stream again.
struct stream_writer final : frame_sink {
  bool on_frame(std::uint8_t kind, frame_header header, const std::byte* payload,
                std::size_t size) override {
    const frame_prefix prefix{header, size, kind};
    const std::size_t start = stream.size();
    stream.resize(start + frame_bytes(size));
    std::memcpy(&stream[start], &prefix, sizeof prefix);
    std::copy_n(payload, size, &stream[start] + sizeof prefix);
    return false;
  }

  std::vector<std::byte> stream;
};

TEST_CASE("frames are found wherever packets end, and damage stays within the stream") {
  std::mt19937_64 random(GENERATE(range(0, 200)));
  stream_writer sent;
  for (int frame = 0; frame < 30; ++frame) {
    const std::vector payload(random() % (frame % 10 == 0 ? largest_payload + 1 : 40),
                              static_cast<std::byte>(random()));
    sent.on_frame(random(), {random(), random()}, payload.data(), payload.size());
  }
  const bool is_damaged = random() % 2 == 0;
  for (int count = 0; is_damaged && count < 300; ++count)
    sent.stream[random() % sent.stream.size()] = static_cast<std::byte>(random());

  frame_parser parser;
  stream_writer received;
  bool makes_sense = true;
  for (std::span rest = sent.stream; makes_sense && !rest.empty();) {
    const std::size_t bytes = std::min(random() % (random() % 4 == 0 ? 8193 : 100), rest.size());
    makes_sense = parser.parse(rest.first(bytes), received);
    rest = rest.subspan(bytes);
  }
  CHECK(received.stream.size() <= sent.stream.size());
  CHECK((is_damaged || (makes_sense && received.stream == sent.stream)));
}

TEST_CASE("every plan has packets for both directions, and stays within its limit") {
  for (std::size_t limit = pin_plan::smallest_limit; limit < 1U << 30; limit += limit / 7) {
    const pin_plan plan(limit);
    CAPTURE(limit);
    CHECK(std::min(plan.send_packets, plan.receive_packets) >= 2);
    CHECK((plan.send_packets + plan.receive_packets) * plan.packet_bytes <= plan.pool_bytes);
    CHECK(shard_count * plan.pool_bytes + plan.message_bytes +
              plan.queue_pairs * pin_plan::queue_pair_bytes <=
          limit);
  }
}

TEST_CASE("a RoCE address is told by its GID and type") {
  const auto kind = [](const char* address, std::string_view type) {
    ibv_gid gid{};
    REQUIRE(::inet_pton(AF_INET6, address, &gid) == 1);
    return roce_kind(gid, type);
  };
  CHECK(kind("::ffff:10.0.0.1", "RoCE v2") == fabric::roce_2_ipv4);
  CHECK(kind("fd00::1", "RoCE v2") == fabric::roce_2_ipv6);
  CHECK(kind("fe80::1", "RoCE v2") == fabric::roce_2_link_local);
  CHECK(kind("::ffff:10.0.0.1", "IB/RoCE v1") == fabric::roce_1);
}

TEST_CASE("the best port is of the best kind, then the fastest, then the nearest") {
  std::string folder = std::filesystem::temp_directory_path() / "missive-XXXXXX";
  REQUIRE(::mkdtemp(folder.data()) != nullptr);
  std::filesystem::create_directory(folder + "/device");
  std::ofstream mask(folder + "/device/local_cpus");
  const int cpu = ::sched_getcpu();
  mask << format("{:08x}", 1U << cpu % 32);
  for (int word = 0; word < cpu / 32; ++word)
    mask << ",00000000";
  mask.close();

  std::vector<port> ports(3);
  const auto best = [&] { return &best_of(ports) - ports.data(); };
  for (port& each : ports)
    each.attributes.active_width = each.attributes.active_speed = 2;
  CHECK(best() == 0);
  ports[2].folder = folder;
  CHECK(best() == 2);
  // Two lanes have a higher code than four.
  ports[0].attributes.active_width = 16;
  CHECK(best() == 2);
  ports[1].attributes.active_speed = 32;
  CHECK(best() == 1);
  ports[0].kind = fabric::infiniband;
  CHECK(best() == 0);
  std::filesystem::remove_all(folder);
}

} // namespace
} // namespace missive::verbs
