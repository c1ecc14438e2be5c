#include "runtime/startup/job.hpp"

#include "base/misspellings.hpp"
#include "base/text.hpp"
#include "runtime/startup/cores.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/job_client.hpp"
#include "runtime/startup/job_server.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/pmi/pmi_job.hpp"

#include <cstdlib>

namespace missive {
namespace {

class job_of_one final : public job {
public:
  job_of_one() {
    static_cast<job_layout&>(info()) = new_job_layout(host_map(1), {own_host_name()});
    info().host_memory = new_host_memory();
  }

  void publish(std::string_view address) override { address_ = address; }
  std::string address_of(int /*rank*/) override { return address_; }
  void leave() override {}

  [[noreturn]] void abort(int code, std::string_view reason) noexcept override {
    announce_abort(0, code, reason);
    std::_Exit(abort_status(code));
  }

private:
  std::string address_;
};

std::unique_ptr<job> join_nearest_launcher() {
  const auto is_set = [](const char* name) { return !environment_text(name).empty(); };
  // mpiexec removes other launchers' variables, so any that are here come from a nearer launcher.
  // Open MPI's leaves those of an outer one, but not its descriptor.
  if (is_set("PMI_FD") && (has_pmi_descriptor() || !is_set("OMPI_COMM_WORLD_SIZE"))) {
    if (is_slurms_pmi() && environment_text("PMI_SIZE") == "1")
      return std::make_unique<job_of_one>();
    return join_pmi_job(connect_to_pmi_descriptor());
  }
  if (is_set("PMI_PORT") && is_set("PMI_ID"))
    return join_pmi_job(connect_to_pmi_port());
  if (is_set("PMIX_NAMESPACE") && is_set("PMIX_RANK")) {
    if (!is_alone_under_pmix())
      return join_pmi_job(connect_to_pmix());
  } else {
    refuse_foreign_job();
  }
  if (is_set(job_variable))
    return join_mpiexec_job();
  return std::make_unique<job_of_one>();
}

} // namespace

std::unique_ptr<job> join_job() {
  std::unique_ptr<job> joined = join_nearest_launcher();
  if (joined->info().rank == 0)
    if (const std::string slips = describe_misspellings(); !slips.empty())
      log_line(slips);
  // Being woken by the server tends to leave ranks on its CPU, where they would spin in each
  // other's way until the scheduler noticed. The id keeps two jobs from starting at the same CPU.
  if (const job_info& info = joined->info(); info.size > 1 && !info.crowded)
    move_to_cpu(info.id % cpu_mask().size() +
                static_cast<std::size_t>(info.hosts.index_on_host(info.rank)));
  return joined;
}

} // namespace missive
