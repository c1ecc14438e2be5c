#include "base/text.hpp"
#include "tools/doctor/capture.hpp"
#include "tools/doctor/checks.hpp"

#include <algorithm>
#include <future>

namespace missive::doctor {
namespace {

// ssh's servers start to turn connections away at ten that wait, and hosts may share a gateway.
constexpr std::size_t hosts_at_once = 8;

findings visit(const std::string& name) {
  const captured job = capture_own_job({"--host", name}, "host");
  findings all = job.succeeded
                     ? from_json(job.output)
                     : findings{{"reaching it", verdict::failed, job.errors,
                                 "ssh must log in without a prompt, and the same version of "
                                 "Missive must be at the same path there"}};
  for (finding& each : all)
    each.host = name;
  return all;
}

} // namespace

findings check_hosts(std::span<const std::string> names) {
  findings all;
  std::vector<std::string> usable;
  for (std::size_t first = 0; first < names.size(); first += hosts_at_once) {
    std::vector<std::future<findings>> visits;
    for (const std::string& name :
         names.subspan(first, std::min(hosts_at_once, names.size() - first)))
      visits.push_back(std::async(std::launch::async, visit, name));
    for (std::future<findings>& visited : visits) {
      const findings found = visited.get();
      all.insert(all.end(), found.begin(), found.end());
      if (std::ranges::count(found, verdict::failed, &finding::state) == 0)
        usable.push_back(found.front().host);
    }
  }
  if (usable.size() < 2)
    return all;
  std::string list;
  for (const std::string& name : usable)
    list += format("{}{}", list.empty() ? "" : ",", name);
  const captured job = capture_own_job({"--host", list}, "rank");
  if (job.succeeded)
    all.push_back({"between hosts", verdict::ok,
                   format("each of {} hosts sent a message to every other", usable.size())});
  else
    all.push_back({"between hosts", verdict::failed, job.errors,
                   "open the firewall between them, or name the network in MISSIVE_INTERFACES"});
  return all;
}

} // namespace missive::doctor
