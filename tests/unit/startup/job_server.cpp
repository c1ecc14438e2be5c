#include "runtime/startup/job_server.hpp"
#include "runtime/startup/job_client.hpp"
#include "tests/support/catch.hpp"

namespace missive {
namespace {

job_plan two_apps() {
  return {.layout = new_job_layout(host_map(2), {"here"}),
          .app_numbers = {{0, 0}, {1, 1}},
          .crowded = true,
          .host_launcher = 7};
}

job_info join(job_server& server, int rank) {
  const unique_fd socket = greet_server(server.id(), rank);
  std::ignore = server.serve();
  return await_welcome(socket.get(), rank);
}

/// What the server answers to a first message.
std::string refusal_of(wire::kind what, int rank, std::string_view text) {
  job_server server(two_apps());
  const unique_fd socket = wire::connect(server.id(), wire::port::service);
  REQUIRE(wire::send(socket.get(), what, rank, text));
  CHECK(server.serve().empty());
  const wire::message answer = wire::receive(socket.get());
  CHECK(answer.what == wire::kind::refusal);
  CHECK_FALSE(answer.attachment);
  CHECK(join(server, 0).size == 2);
  return answer.text;
}

bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

TEST_CASE("ranks share one empty memory that can grow but not shrink") {
  job_server server(two_apps());
  const job_info first = join(server, 0);
  const job_info second = join(server, 1);
  CHECK(second.app_number == 1);
  CHECK(second.crowded);
  CHECK(second.host_launcher == 7);
  CHECK(::lseek(second.host_memory.get(), 0, SEEK_END) == 0);
  CHECK(::ftruncate(first.host_memory.get(), 8192) == 0);
  CHECK(::lseek(second.host_memory.get(), 0, SEEK_END) == 8192);
  CHECK(::ftruncate(first.host_memory.get(), 4096) != 0);
}

TEST_CASE("a lookup waits for the address, which may hold any bytes") {
  job_server server(two_apps());
  std::array<unique_fd, 2> sockets;
  for (const int rank : {0, 1}) {
    sockets[rank] = greet_server(server.id(), rank);
    std::ignore = server.serve();
    CHECK(await_welcome(sockets[rank].get(), rank).secret != job_secret{});
  }
  const std::string address("a\0\n b", 5);
  REQUIRE(wire::send(sockets[0].get(), wire::kind::lookup, 1));
  CHECK(server.serve().at(0).what == wire::kind::lookup);
  REQUIRE(wire::send(sockets[1].get(), wire::kind::address, 0, address));
  std::ignore = server.serve();
  CHECK(wire::receive(sockets[0].get()).text == address);
  REQUIRE(wire::send(sockets[0].get(), wire::kind::lookup, 1));
  CHECK(server.serve().empty());
  CHECK(wire::receive(sockets[0].get()).text == address);
}

TEST_CASE("another version is refused with both versions and paths") {
  const std::string text = refusal_of(wire::kind::hello, 1, "0.0.1\nbox\n/opt/old/libmissive.so");
  const wire::build own = wire::build::own();
  CHECK(mentions(text, "on box runs Missive 0.0.1 from /opt/old/libmissive.so"));
  CHECK(mentions(text, own.host + " runs Missive " + own.version + " from " + own.path));
}

TEST_CASE("a bad first message is refused and leaves the job whole") {
  const std::string greeting = wire::build::own().text();
  CHECK(mentions(refusal_of(wire::kind::hello, 2, greeting), "has no rank 2"));
  CHECK(mentions(refusal_of(wire::kind::hello, -1, greeting), "has no rank -1"));
  CHECK(mentions(refusal_of(wire::kind::abort, 0, greeting), "did not understand"));
  CHECK(mentions(refusal_of(wire::kind::hello, 0, ""), "did not understand"));
}

} // namespace
} // namespace missive
