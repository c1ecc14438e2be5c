#include "tools/mpiexec/progress.hpp"

#include "base/text.hpp"

#include <cstdlib>

namespace missive {

void progress::condemn(cause kind, int status, std::string reason) {
  if (!outcome.fatal)
    outcome = {status, std::move(reason), true, kind};
}

void progress::overrule(int status, std::string reason) {
  if (outcome.status == status)
    outcome.fatal = false;
  condemn(cause::launcher, status, std::move(reason));
}

void progress::include(const progress& part) {
  crowded = crowded || part.crowded;
  any_joined = any_joined || part.any_joined;
  if (!absentee)
    absentee = part.absentee;
  const verdict& theirs = part.outcome;
  if (outcome.fatal ? theirs.fatal && theirs.kind > outcome.kind
                    : theirs.fatal || outcome.status == 0)
    outcome = theirs;
}

void progress::check_attendance() {
  if (absentee && any_joined)
    condemn(cause::exit, EXIT_FAILURE,
            format("rank {} exited with status 0 without calling MPI_Init, which other ranks did",
                   *absentee));
}

} // namespace missive
