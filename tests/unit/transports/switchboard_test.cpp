// Making connections, and what goes wrong with that. All of it happens on loopback.

#include "base/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/test_directory.hpp"
#include "transports/net/switchboard.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <filesystem>
#include <numeric>
#include <random>

namespace missive::test {
namespace {

using namespace std::chrono_literals;
using namespace net;

std::shared_ptr<address_book> job_of(unsigned ranks) {
  std::vector<unsigned> hosts(ranks);
  std::iota(hosts.begin(), hosts.end(), 0);
  return std::make_shared<address_book>(hosts);
}

struct rank {
  rank(const std::shared_ptr<address_book>& book, const credentials& own,
       std::chrono::seconds patience = 20s, std::string_view interfaces = "127.0.0.1")
      : job(book, own.self), board(own, job, bell, interfaces, patience) {
    job.publish(card{board.sites()}.encode());
  }
  rank(const std::shared_ptr<address_book>& book, peer_id self, std::chrono::seconds patience = 20s)
      : rank(book, book->credentials_of(self), patience) {
    board.start();
  }

  extension& line(unsigned shard = 0) { return board.extension_of(0, shard); }

  connection await_connection(unsigned shard = 0) {
    REQUIRE(eventually([&] { return line(shard).take_news(); }));
    const std::vector<connection> made = line(shard).take_connections();
    REQUIRE(made.size() == 1);
    return made[0];
  }

  test_directory job;
  doorbell bell;
  switchboard board;
};

/// What arrives first; empty if the connection ends instead.
std::string read_from(int socket) {
  pollfd wish{socket, POLLIN, 0};
  REQUIRE(::poll(&wish, 1, 20'000) == 1);
  std::string text(1000, '\0');
  text.resize(std::max<ssize_t>(::recv(socket, text.data(), text.size(), 0), 0));
  return text;
}

void write_to(int socket, std::string_view text) {
  pollfd wish{socket, POLLOUT, 0};
  ::poll(&wish, 1, 20'000);
  ::send(socket, text.data(), text.size(), MSG_NOSIGNAL);
}

void check_connected(rank& zero, rank& one, unsigned shard = 0) {
  const connection up = zero.await_connection(shard);
  const connection down = one.await_connection(shard);
  CHECK(up.peer == 1);
  CHECK(down.peer == 0);
  write_to(up.socket, "up");
  write_to(down.socket, "down");
  CHECK(read_from(down.socket) == "up");
  CHECK(read_from(up.socket) == "down");
}

std::string await_complaint(address_book& book, peer_id from) {
  REQUIRE(eventually([&] { return !book.complaint_of(from).empty(); }));
  return book.complaint_of(from);
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

TEST_CASE("SipHash gives its published results") {
  std::array<std::byte, 16> counting{};
  for (std::size_t index = 0; index < counting.size(); ++index)
    counting[index] = static_cast<std::byte>(index);
  const auto hash_of = [&](std::size_t length) {
    std::string text;
    for (const std::byte part : siphash(counting, std::span(counting).first(length)))
      text += {"0123456789abcdef"[std::to_integer<int>(part) / 16],
               "0123456789abcdef"[std::to_integer<int>(part) % 16]};
    return text;
  };
  CHECK(hash_of(0) == "a3817f04ba25a8e66df67214c7550293");
  CHECK(hash_of(1) == "da87c1d86b99af44347659119b22fc45");
  CHECK(hash_of(8) == "3b62a9ba6258f5610f83e264f31497b4");
  CHECK(hash_of(15) == "5493e99933b0a8117e08ec0f97cfc3d9");
}

TEST_CASE("ranks that dial each other at once get one connection") {
  for (int round = 0; round < 10; ++round) {
    const auto book = job_of(2);
    rank zero(book, 0);
    rank one(book, 1);
    for (unsigned shard = 0; shard < shard_count; ++shard) {
      if (shard != 0)
        zero.line(shard).dial(1);
      if (shard != 1)
        one.line(shard).dial(0);
    }
    for (unsigned shard = 0; shard < shard_count; ++shard)
      check_connected(zero, one, shard);
    for (unsigned shard = 0; shard < shard_count; ++shard)
      CHECK((!zero.line(shard).take_news() && !one.line(shard).take_news()));
  }
}

TEST_CASE("ranks connect over IPv6") {
  if (listen_on(loopback_only).size() < 2) {
    WARN("this machine has no IPv6 loopback");
    return;
  }
  const auto book = job_of(2);
  rank zero(book, 0);
  rank one(book, book->credentials_of(1), 20s, "::1");
  one.board.start();
  CHECK(has(to_text(one.board.sites().at(0)), "::1 port"));
  zero.line().dial(1);
  check_connected(zero, one);
}

TEST_CASE("addresses that lead nowhere, or to somebody else, are passed over") {
  const auto book = job_of(3);
  rank zero(book, 0);
  rank one(book, 1);
  rank bystander(book, 2);
  credentials foreign = book->credentials_of(1);
  foreign.secret[15] = std::byte{1};
  rank of_another_job(job_of(3), foreign);
  of_another_job.board.start();
  const std::vector<listener> silent = listen_on("127.0.0.1");
  const site closed = listen_on("127.0.0.1")[0].place;

  one.job.publish(card{{closed, silent[0].place, zero.board.sites()[0], bystander.board.sites()[0],
                        of_another_job.board.sites()[0], one.board.sites()[0]}}
                      .encode());
  zero.line().dial(1);
  check_connected(zero, one);
  CHECK_FALSE(bystander.line().take_news());
  CHECK_FALSE(of_another_job.line().take_news());
  CHECK(book->complaint_of(0) + book->complaint_of(1) + book->complaint_of(2) == "");
}

TEST_CASE("a peer that can't be reached is named, with what was tried") {
  const auto book = job_of(2);
  rank zero(book, 0, 1s);
  credentials foreign = book->credentials_of(1);
  foreign.secret = {};
  foreign.version = "2.0";
  rank impostor(book, foreign);
  impostor.board.start();
  zero.line().dial(1);
  const std::string complaint = await_complaint(*book, 0);
  CAPTURE(complaint);
  CHECK(has(complaint, "rank 0 on host0 could not reach rank 1 on host1"));
  CHECK(has(complaint, to_text(impostor.board.sites()[0]) + ": whoever answered is not part of"));
  // Without the secret, not even another version disturbs a rank.
  CHECK(book->complaint_of(1) == "");
}

TEST_CASE("a peer that is slow to answer is waited for") {
  const auto book = job_of(2);
  rank zero(book, 0, 1s);
  rank one(book, book->credentials_of(1));
  zero.line().dial(1);
  std::this_thread::sleep_for(1300ms);
  one.board.start();
  check_connected(zero, one);
  CHECK(book->complaint_of(0) == "");
}

TEST_CASE("another version is named with both hosts and paths") {
  const auto book = job_of(2);
  rank zero(book, 0);
  credentials newer = book->credentials_of(1);
  newer.version = "2.0";
  rank one(book, newer);
  one.board.start();
  zero.line().dial(1);
  for (const peer_id self : {0, 1}) {
    const std::string complaint = await_complaint(*book, self);
    CHECK(has(complaint, "rank 0 on host0 runs Missive 1.0 from /lib/0"));
    CHECK(has(complaint, "rank 1 on host1 runs Missive 2.0 from /lib/1"));
  }
  CHECK_FALSE(zero.line().take_news());
}

TEST_CASE("strangers and garbage are dropped, and take few descriptors") {
  const auto descriptors = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  const auto book = job_of(2);
  rank zero(book, 0);
  rank one(book, 1);
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    std::string garbage(400 + random() % 1000, '\0');
    std::ranges::generate(garbage, std::ref(random));
    if (round % 2 == 0)
      garbage.replace(0, 8, "missive\n");
    const unique_fd stranger = start_connecting(one.board.sites()[0], 20s);
    write_to(stranger.get(), garbage);
    for (std::string answer; !(answer = read_from(stranger.get())).empty();)
      REQUIRE_FALSE(has(answer, "/lib/"));
  }

  const auto before = descriptors();
  std::vector<unique_fd> idlers(3 * connector::most_strangers);
  for (unique_fd& idler : idlers)
    idler = start_connecting(one.board.sites()[0], 20s);
  zero.line().dial(1);
  check_connected(zero, one);
  CHECK(std::cmp_less_equal(descriptors() - before, idlers.size() + connector::most_strangers + 2));
  CHECK(book->complaint_of(1) == "");
}

TEST_CASE("a recorded introduction is worthless on another connection") {
  const auto book = job_of(2);
  rank zero(book, 0);
  rank one(book, 1);
  const std::vector<listener> tap = listen_on("127.0.0.1");
  one.job.publish(card{{tap[0].place}}.encode());
  zero.line().dial(1);
  unique_fd caller;
  REQUIRE(eventually([&] { return bool(caller = accept_from(tap[0], 20s)); }));
  const std::string greeting = read_from(caller.get());
  write_to(caller.get(), greeting);
  const std::string introduction = read_from(caller.get());
  const bits128 secret = book->credentials_of(0).secret;
  CHECK_FALSE(has(introduction, {reinterpret_cast<const char*>(secret.data()), secret.size()}));

  // Neither the caller takes its own words for an answer, nor the peer for a call.
  write_to(caller.get(), introduction);
  CHECK(read_from(caller.get()) == "");
  const unique_fd replay = start_connecting(one.board.sites()[0], 20s);
  write_to(replay.get(), greeting + introduction);
  while (!read_from(replay.get()).empty()) {
  }
  CHECK((!zero.line().take_news() && !one.line().take_news()));
}

TEST_CASE("a peer that goes away ends the job, unless it may have finalized") {
  const auto book = job_of(3);
  rank running(book, 0, 1s);
  rank leaving(book, 2, 1s);
  leaving.board.set_stage(job_stage::leaving);
  {
    rank one(book, 1);
    one.line().dial(2);
    one.line().dial(0);
    leaving.await_connection();
    running.await_connection();
  }
  CHECK(has(await_complaint(*book, 0), "rank 0 on host0 lost rank 1 on host1"));
  std::this_thread::sleep_for(200ms);
  CHECK(book->complaint_of(2) == "");
}

TEST_CASE("a damaged card is refused or read, and a sound one comes back") {
  std::mt19937 random(1);
  const card sound{{site{{1, 2}, 3}, site{{4}, 5}}, {std::string("a\0b", 3), ""}};
  CHECK((card::decode(sound.encode()) == sound));
  int refused = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = sound.encode();
    bytes[random() % bytes.size()] = static_cast<char>(random());
    bytes.resize(bytes.size() + 3 - random() % 6);
    try {
      const card read = card::decode(bytes);
      REQUIRE(read.encode().size() <= bytes.size());
    } catch (const error&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

} // namespace
} // namespace missive::test
