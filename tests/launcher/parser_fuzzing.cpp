#include "tests/launcher/parser_fuzzing.hpp"

#include "base/error.hpp"
#include "runtime/startup/job_server.hpp"
#include "runtime/startup/pmi/pmi_client.hpp"
#include "runtime/startup/record.hpp"
#include "runtime/startup/sealing.hpp"
#include "tools/mpiexec/assignment.hpp"
#include "tools/mpiexec/hosts/host_link.hpp"
#include "tools/mpiexec/process.hpp"
#include "tools/mpiexec/progress.hpp"

#include <sys/socket.h>

namespace missive {
namespace {

void expect(bool condition) {
  if (!condition)
    std::abort();
}

/// A socket that gives `bytes` and then ends, and takes a few small writes.
pipe_ends socket_with(std::string_view bytes) {
  std::array<int, 2> ends{};
  expect(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
  ::send(ends[1], bytes.data(), bytes.size(), 0);
  ::shutdown(ends[1], SHUT_WR);
  return {unique_fd(ends[0]), unique_fd(ends[1])};
}

const secret_receiver& keys() {
  static const secret_receiver only;
  return only;
}

void read_hosts(std::string_view text) {
  for (const host_slots& host : parse_hostfile(text, "hosts"))
    expect(host.slots > 0 && !host.name.empty() && host.name[0] != '-' &&
           host.name.find_first_of(" \t\n'\"$`;,") == std::string::npos &&
           host.name.find("@-") == std::string::npos);
}

void read_counts(std::string_view text) {
  record_reader::require(!parse_slurm_counts(text).empty());
}

template <int Version>
void converse(std::string_view replies) {
  const pipe_ends socket = socket_with(replies);
  pmi_client client(socket.reader.get());
  if (Version == 1)
    client.introduce(0);
  client.greet(Version);
  client.put("name", "value");
  client.fence();
  std::ignore = client.get(1, "name");
  client.finalize();
}

void read_layout(std::string_view bytes) {
  job_layout layout;
  decode(bytes, layout);
  const host_map& hosts = layout.hosts;
  for (const int rank : {0, hosts.size() / 2, hosts.size() - 1})
    expect(hosts.rank_at(hosts.host_of(rank), hosts.index_on_host(rank)) == rank &&
           hosts.index_on_host(rank) < hosts.count_on(hosts.host_of(rank)));
}

void read_assignment(std::string_view bytes) {
  const assignment share = decode_assignment(bytes, keys());
  expect(std::cmp_less(share.app_of(share.layout.hosts.size() - 1), share.options.apps.size()));
}

void listen(std::string_view bytes) {
  pipe_ends socket = socket_with(bytes);
  host_link link(std::move(socket.reader), open_null_device());
  link.deliver(STDOUT_FILENO, open_null_device());
  for (bool greeted = false; !link.is_closed();) {
    event_set events;
    link.watch(events);
    events.wait();
    greeted = greeted || link.take_greeting();
    while (const auto next = greeted ? link.take_frame() : std::nullopt) {
      progress report;
      decode(next->body, report);
    }
  }
  record_reader::require(link.has_ended(STDOUT_FILENO));
}

constexpr std::array parsers{read_hosts,  read_counts,     converse<1>, converse<2>,
                             read_layout, read_assignment, listen};

constexpr const char* first_version_replies =
    "cmd=initack\ncmd=set size=2\ncmd=set rank=0\ncmd=set debug=0\n"
    "cmd=response_to_init pmi_version=1 rc=0\ncmd=maxes vallen_max=64\ncmd=my_kvsname kvsname=k\n"
    "cmd=appnum appnum=-1\ncmd=put_result rc=0\ncmd=barrier_out\n"
    "cmd=get_result rc=0 value=mYW\ncmd=get_result value=eJj\ncmd=finalize_ack\n";

std::string second_version_replies() {
  std::string text = "cmd=response_to_init pmi_version=2 pmi_subversion=0 rc=0\n";
  for (const std::string_view reply :
       {"fullinit-response;appnum=1", "job-getid-response;jobid=a;;b", "kvs-put-response;rc=0",
        "kvs-fence-response", "kvs-get-response;found=TRUE;value=eYWJj", "finalize-response"})
    text += format("{:6}cmd={};", reply.size() + 5, reply);
  return text;
}

} // namespace

bool parses(std::string_view input) try {
  record_reader::require(!input.empty());
  parsers[static_cast<unsigned char>(input[0]) % parsers.size()](input.substr(1));
  return true;
} catch (const error&) {
  return false;
}

std::vector<std::string> valid_parser_inputs() {
  assignment share;
  share.layout =
      new_job_layout(host_map(std::array{host_run{0, 2}, host_run{1, 1}}, 7), {"a", "b"});
  share.options.apps = {{7, {"program", "x"}, {{"NAME", "value"}}, "/", {}}};
  share.options.binding.bind_to = level::core;
  progress report;
  report.absentee = 3;
  report.condemn(cause::exit, 4, "why");

  std::vector<std::string> inputs{
      "a:2 # one\r\nn[08-10,2]x slots = 3 max_slots=4\n[::1]:2\nfe80::1%eth0 user=me\nb,c 4",
      "2(x3),1",
      first_version_replies,
      second_version_replies(),
      encode(share.layout),
      encode_assignment(share, keys().public_key()),
      "banner\n" + encode_greeting({wire::build::own(), keys().public_key()}) +
          encode_frame(topic::heartbeat, "") + encode_frame(topic::progress, encode(report)) +
          encode_frame(topic::data, "\1text") + encode_frame(topic::written, encode(0, 0)) +
          encode_frame(topic::data, "\1")};
  for (char parser = 0; std::string & input : inputs)
    input.insert(0, 1, parser++);
  return inputs;
}

} // namespace missive

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  missive::parses({reinterpret_cast<const char*>(data), size});
  return 0;
}
