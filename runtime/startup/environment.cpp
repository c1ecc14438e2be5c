#include "runtime/startup/environment.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace missive {
namespace {

struct foreign_sign {
  const char* variable;
  /// Whether the variable holds the job's size; otherwise it only shows that there is a job.
  bool is_size;
  std::string_view launcher;
  std::string_view remedy = "Missive's mpiexec";
};

// The first that is set decides. Slurm sets SLURM_NTASKS for a whole allocation, in which a plain
// run is a job of one, and SLURM_STEP_NUM_TASKS only for what srun starts.
constexpr std::array foreign_signs{
    foreign_sign{"OMPI_COMM_WORLD_SIZE", true, "Open MPI's mpirun"},
    foreign_sign{"PMI_SIZE", true, "a launcher that gave it no PMI_FD"},
    foreign_sign{"PMI_PORT", false, "a launcher that gave it no PMI_ID"},
    foreign_sign{"MV2_COMM_WORLD_SIZE", true, "MVAPICH's mpirun_rsh"},
    foreign_sign{"PMIX_RANK", false, "a launcher that gave it no PMIX_NAMESPACE"},
    foreign_sign{"SLURM_STEP_NUM_TASKS", true, "Slurm's srun without PMI",
                 "`srun --mpi=pmi2`, `srun --mpi=pmix` or Missive's mpiexec"},
};

} // namespace

std::string_view environment_text(const char* name) noexcept {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

int environment_count(const char* name) {
  const std::string_view text = environment_text(name);
  const int count = parse_number<int>(text).value_or(-1);
  if (count < 0)
    fail(errc::invalid_argument, "{} is \"{}\", but the launcher should have set it to a number",
         name, text);
  return count;
}

void refuse_foreign_job() {
  for (const foreign_sign& sign : foreign_signs) {
    const std::string_view value = environment_text(sign.variable);
    if (value.empty())
      continue;
    if (sign.is_size && value == "1")
      return;
    fail(errc::system,
         "this process was started by {} ({}={}), whose job Missive cannot join. Start it with "
         "{}, or unset {} to run it as a job of one.",
         sign.launcher, sign.variable, value, sign.remedy, sign.variable);
  }
}

bool is_slurms_pmi() noexcept {
  return !environment_text("PMI_JOBID").empty() && environment_text("MPI_LOCALRANKID").empty();
}

bool is_alone_under_pmix() noexcept {
  const bool is_slurm = environment_text("PMIX_NAMESPACE").starts_with("slurm.");
  return environment_text(is_slurm ? "SLURM_STEP_NUM_TASKS" : "OMPI_COMM_WORLD_SIZE") == "1";
}

bool describes_foreign_job(std::string_view name) noexcept {
  return name == "PMI_FD" || name == "PMI_RANK" || name == "PMI_ID" || name == "PMI_JOBID" ||
         name == "PMIX_NAMESPACE" ||
         std::ranges::any_of(foreign_signs,
                             [&](const foreign_sign& sign) { return name == sign.variable; });
}

} // namespace missive
