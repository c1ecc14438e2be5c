// What `missive doctor` runs. It is a program of its own because it loads the runtime.

#include "base/error.hpp"
#include "tools/common/program.hpp"
#include "tools/doctor/checks.hpp"
#include "tools/mpiexec/hosts/host_list.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdio>

namespace missive::doctor {
namespace {

std::vector<std::string> distinct_names(const host_list& hosts) {
  std::vector<std::string> names;
  for (const host_slots& host : hosts)
    if (std::ranges::count(names, host.name) == 0)
      names.push_back(host.name);
  return names;
}

int run(std::span<char*> arguments) {
  CLI::App options("Says what works here and why not.", "missive doctor");
  std::string hosts;
  std::string hostfile;
  std::string program;
  std::string role;
  bool as_json = false;
  auto* listed = options.add_option("--hosts,--host", hosts, "Check these, and a job across them");
  options.add_option("--hostfile,-f", hostfile, "The same, from a file")->excludes(listed);
  options.add_flag("--json", as_json, "Print JSON");
  options.add_option("program", program, "Also check whether it runs on Missive");
  options.add_option("--role", role)->group("");
  try {
    options.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& request) {
    return options.exit(request);
  } catch (const CLI::Error& mistake) {
    fail(errc::invalid_argument, "{}; see missive doctor --help", mistake.what());
  }

  if (!role.empty()) {
    if (const findings learnt = role == "rank" ? exchange_messages() : check_host();
        !learnt.empty())
      std::fputs(to_json(learnt).c_str(), stdout);
    return 0;
  }
  const findings of_program = program.empty() ? findings() : check_program(program);
  findings all = !hostfile.empty() ? check_hosts(distinct_names(read_hostfile(hostfile)))
                 : *listed         ? check_hosts(distinct_names(parse_host_list(hosts, "--hosts")))
                                   : check_host();
  all.insert(all.end(), of_program.begin(), of_program.end());
  std::fputs((as_json ? to_json(all) : to_table(all)).c_str(), stdout);
  return std::ranges::count(all, verdict::failed, &finding::state) == 0 ? 0 : 1;
}

} // namespace
} // namespace missive::doctor

int main(int argc, char** argv) {
  return missive::run_reporting_errors(missive::doctor::run, {argv, argv + argc});
}
