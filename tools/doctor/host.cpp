#include "base/error.hpp"
#include "base/misspellings.hpp"
#include "runtime/startup/cores.hpp"
#include "runtime/startup/cpu_quota.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/wire.hpp"
#include "tools/common/program.hpp"
#include "tools/doctor/capture.hpp"
#include "tools/doctor/checks.hpp"
#include "transports/cuda/gpu.hpp"
#include "transports/net/sockets.hpp"
#include "transports/verbs/pin_plan.hpp"
#include "transports/verbs/port.hpp"

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>

namespace missive::doctor {
namespace {

/// What `attempt` gives, or `otherwise` with the text of what it throws.
template <class Attempt>
finding try_out(const char* topic, verdict otherwise, const char* fix, const Attempt& attempt) {
  try {
    return {topic, verdict::ok, attempt()};
  } catch (const std::exception& failure) {
    return {topic, otherwise, failure.what(), fix};
  }
}

/// Two ranks exchange messages. `learnt` also gets what they say.
finding try_transport(const char* topic, const char* transport, const char* fix, findings& learnt) {
  variables environment = inherited_variables();
  environment["MISSIVE_TRANSPORTS"] = transport;
  const captured job = capture_own_job({"--host", "localhost:2"}, "rank", environment);
  if (!job.succeeded)
    return {topic, verdict::failed, job.errors, fix};
  if (!job.output.empty())
    learnt = from_json(job.output);
  return {topic, verdict::ok, "two ranks exchanged small and large messages"};
}

finding check_launcher() {
  const captured started =
      capture({installation_prefix() + "/bin/mpiexec", "--host", "localhost", "true"},
              inherited_variables());
  if (!started.succeeded)
    return {"launcher", verdict::failed, started.errors, "install Missive again, whole"};
  const double cpus = std::min(static_cast<double>(affinity_of(0).count()), cpu_quota());
  return {
      "launcher", verdict::ok,
      format("mpiexec starts jobs; more than {} ranks take turns on the CPUs", std::ceil(cpus))};
}

finding check_other_launchers() {
  return try_out("other launchers", verdict::failed, "start the program as that message says", [] {
    const bool has_pmix = ::dlopen("libpmix.so.2", RTLD_LAZY) != nullptr;
    if (environment_text("PMI_FD").empty() && environment_text("PMIX_RANK").empty())
      refuse_foreign_job();
    return format("PMI-1 and PMI-2 are built in; PMIx uses the launcher's libpmix{}",
                  has_pmix ? ", or the system's" : "");
  });
}

finding check_ssh() {
  return try_out("ssh", verdict::absent, "for several hosts outside Slurm, install an ssh client",
                 [] { return find_program("ssh", inherited_variables(), {}); });
}

finding check_hwloc() {
  if (::dlopen("libhwloc.so.15", RTLD_LAZY) != nullptr)
    return {"hwloc", verdict::ok, "ranks can be bound, and communicators split by hardware"};
  return {"hwloc", verdict::absent, ::dlerror(), "for --bind-to and --map-by, install hwloc 2"};
}

finding check_interfaces() {
  return try_out("networks", verdict::failed, "name an interface that is up, or none", [] {
    std::string addresses;
    for (const net::listener& door : net::listen_on(process_settings().interfaces)) {
      const std::string site = net::to_text(door.place);
      addresses += " " + site.substr(0, site.rfind(" port "));
    }
    return "a job of several hosts listens on" + addresses;
  });
}

finding check_locked_memory() {
  rlimit locked{};
  ::getrlimit(RLIMIT_MEMLOCK, &locked);
  if (locked.rlim_cur == RLIM_INFINITY)
    return {"locked memory", verdict::ok, "unlimited"};
  const std::string limit = format("the limit is {} KiB", locked.rlim_cur >> 10);
  if (locked.rlim_cur >= verbs::pin_plan::ample_limit)
    return {"locked memory", verdict::ok, limit};
  return {"locked memory", verdict::warning, limit + ", which slows RDMA down or rules it out",
          "run `ulimit -l unlimited`; for other hosts, set memlock in /etc/security/limits.conf"};
}

void check_verbs(findings& all) {
  if (::access("/dev/infiniband", F_OK) != 0) {
    all.push_back({"verbs", verdict::absent, "/dev/infiniband is missing, so hosts talk over TCP",
                   "if there is an adapter, load its driver and ib_uverbs, or pass the devices "
                   "into the container"});
    return;
  }
  all.push_back(try_out("verbs", verdict::warning,
                        "install libibverbs and its providers, and bring a port up", [&] {
                          const verbs::port best = verbs::open_port(process_settings());
                          return format("port {} of {}", best.number, best.device_name);
                        }));
  if (all.back().state == verdict::ok) {
    findings unused;
    finding trial =
        try_transport("verbs", "verbs", "check the fabric with ibv_rc_pingpong", unused);
    trial.detail = format("{}: {}", all.back().detail, trial.detail);
    all.back() = trial;
  }
  all.push_back(check_locked_memory());
}

finding check_cuda() {
  if (!cuda::is_built())
    return {"CUDA", verdict::absent, "it is left out of this build",
            "for GPU buffers, build Missive where the CUDA Toolkit is installed"};
  if (process_settings().cuda == 0)
    return {"CUDA", verdict::absent, "MISSIVE_CUDA is 0", "for GPU buffers, unset it"};
  void* const driver = ::dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr)
    return {"CUDA", verdict::absent, ::dlerror(), "for GPU buffers, install NVIDIA's driver"};
  if (!cuda::is_supported())
    return {"CUDA", verdict::failed, "the driver is too old", "update it to 12.0 or later"};
  // The runtime leaves these two to the program.
  const auto initialise = reinterpret_cast<int (*)(unsigned)>(::dlsym(driver, "cuInit"));
  const auto count_devices = reinterpret_cast<int (*)(int*)>(::dlsym(driver, "cuDeviceGetCount"));
  int devices = 0;
  if (const int result = initialise(0); result != 0 || count_devices(&devices) != 0)
    return {"CUDA", verdict::absent, format("the driver finds no GPU (CUDA error {})", result),
            "see what nvidia-smi says, and check CUDA_VISIBLE_DEVICES"};
  return {"CUDA", verdict::ok, format("buffers may be on any of {} GPUs", devices)};
}

finding check_settings() {
  finding values = try_out("settings", verdict::failed, "see `missive settings`", [] {
    (void)process_settings();
    return "all values are valid";
  });
  if (const std::string slips = describe_misspellings(); !slips.empty() && values.fix.empty())
    return {"settings", verdict::warning, slips, "see `missive settings`"};
  return values;
}

void check_transports(findings& all) {
  findings kernel_copy;
  all.push_back(try_transport("shared memory", "shm",
                              "allow memfd_create and Unix sockets, and raise `ulimit -v`",
                              kernel_copy));
  all.insert(all.end(), kernel_copy.begin(), kernel_copy.end());
  all.push_back(try_transport("TCP", "tcp", "bring the loopback interface up", kernel_copy));
  all.push_back(check_interfaces());
  check_verbs(all);
}

} // namespace

findings check_host() {
  findings all{{"version", verdict::ok, format("{} in {}", wire::version, installation_prefix())},
               check_settings()};
  // With a bad setting, everything else would fail for that one reason.
  if (all.back().state != verdict::failed) {
    all.insert(all.end(), {check_launcher(), check_other_launchers(), check_ssh(), check_hwloc()});
    check_transports(all);
    all.push_back(check_cuda());
  }
  for (finding& each : all)
    each.host = own_host_name();
  return all;
}

} // namespace missive::doctor
