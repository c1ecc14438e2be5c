#include "base/error.hpp"
#include "runtime/startup/job_server.hpp"
#include "runtime/startup/sealing.hpp"
#include "tests/launcher/parser_fuzzing.hpp"
#include "tests/support/catch.hpp"
#include "tools/mpiexec/assignment.hpp"

#include <random>

namespace missive {
namespace {

/// The hosts as `a:1 b:2 `, or the error.
std::string reading_of(std::string_view text) try {
  std::string hosts;
  for (const host_slots& host : parse_hostfile(text, "file"))
    hosts += format("{}:{} ", host.name, host.slots);
  return hosts;
} catch (const error& failure) {
  return failure.what();
}

TEST_CASE("hostfiles are read as people write them") {
  for (const char* text :
       {"a:2\nb\n", "a slots=2\nb slots=1", "# hosts\n\n\ta\tslots=2  # big\r\nb#small\r\n",
        "a:2\rb\r", "\357\273\277a : 2\nb\n", "a Slots = 2 max-slots=8\nb max_slots=1",
        "a 2\nidle slots=0\nb 1", "a:2, b,\n", "a:2:ifhn=a-ib\nb ifhn=b-ib", "a cpu=2\nb"})
    CHECK(reading_of(text) == "a:2 b:1 ");
  CHECK(reading_of("a\nb\na") == "a:1 b:1 a:1 ");
  CHECK(reading_of("r[1-2]n[09-10,3]:4") == "r1n09:4 r1n10:4 r1n3:4 r2n09:4 r2n10:4 r2n3:4 ");
  CHECK(reading_of("fd00::1\n[fd00::2]:3\nfd00::3 slots=2") == "fd00::1:1 fd00::2:3 fd00::3:2 ");
  CHECK(reading_of("me@10.0.0.1:2\nb.example user=you") == "me@10.0.0.1:2 you@b.example:1 ");
}

TEST_CASE("a bad line is named by its number") {
  for (const char* line : {"-oProxyCommand=x",
                           "-v",
                           "me@-v",
                           "a user=-v",
                           "a:x",
                           "a:-1",
                           "a:",
                           ":2",
                           "a:2:3",
                           "a b",
                           "a,4",
                           "a slots=",
                           "a slots=2.5",
                           "a:2 slots=3",
                           "a slot=2",
                           "a;b",
                           "$(a)",
                           "\"a\"",
                           "a[2-1]",
                           "a[1-",
                           "a[]",
                           "a[1-2000000]",
                           "a slots=99999999999",
                           "a\xc2\xa0slots=2"}) {
    CAPTURE(line);
    CHECK(reading_of(format("good\r\n\n{}\nfine", line)).starts_with("file, line 3: "));
  }
  CHECK(reading_of("# nothing\n") == "file: there is no host with a slot");
  CHECK(reading_of({"\xff\xfex\0", 4}).find("UTF-16") != std::string::npos);
}

TEST_CASE("a map of hosts agrees with dealing the ranks out one by one") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<host_run> pattern(1 + random() % 6);
    std::vector<int> round;
    for (host_run& run : pattern) {
      run = {static_cast<int>(random() % 4), static_cast<int>(1 + random() % 3)};
      round.insert(round.end(), run.ranks, run.host);
    }
    const host_map hosts(pattern, static_cast<int>(1 + random() % 30));
    std::map<int, int> numbers;
    std::map<int, std::vector<int>> ranks;
    for (int rank = 0; rank < hosts.size(); ++rank) {
      const int host = numbers.emplace(round[rank % round.size()], numbers.size()).first->second;
      REQUIRE(hosts.host_of(rank) == host);
      REQUIRE(std::cmp_equal(hosts.index_on_host(rank), ranks[host].size()));
      ranks[host].push_back(rank);
    }
    REQUIRE(std::cmp_equal(hosts.host_count(), ranks.size()));
    for (const auto& [host, its] : ranks)
      REQUIRE(hosts.ranks_on(host) == its);
  }
}

TEST_CASE("the secret reaches an agent sealed, and an assignment grows only by the host") {
  job_options options;
  options.apps = {{100'000, {"program"}, {}, {}, parse_host_list("node[0001-1000]:100", "list")}};
  options.binding.by_host = GENERATE(false, true);
  const assignment job = plan_job(options);
  const secret_receiver keys;
  const std::string bytes = encode_assignment(job, keys.public_key());
  CHECK(bytes.size() < 1000 * (8 + 4) + 200);
  CHECK(bytes.find(reinterpret_cast<const char*>(job.layout.secret.data()), 0, 8) ==
        std::string::npos);
  CHECK(decode_assignment(bytes, keys).layout.secret == job.layout.secret);
  CHECK_THROWS_AS(decode_assignment(bytes, secret_receiver()), error);
}

TEST_CASE("damaged input is accepted or refused, and does no harm") {
  std::mt19937 random(1);
  for (const std::string& valid : valid_parser_inputs()) {
    CAPTURE(valid);
    REQUIRE(parses(valid));
    int refused = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::string input = valid;
      for (auto edits = 1 + random() % 3; edits > 0; --edits) {
        const std::size_t at = 1 + random() % input.size();
        const char byte =
            random() % 2 == 0 ? valid[random() % valid.size()] : static_cast<char>(random());
        input.replace(at, random() % 20 == 0 ? input.size() : random() % 2, random() % 3, byte);
      }
      refused += parses(input) ? 0 : 1;
    }
    CHECK(refused > 100);
  }
}

} // namespace
} // namespace missive
