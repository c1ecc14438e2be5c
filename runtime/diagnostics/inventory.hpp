#pragma once

#include "runtime/diagnostics/testimony.hpp"
#include "runtime/mailbox/request.hpp"

#include <sys/types.h>

namespace missive {
class rank_actor;
}

namespace missive::diagnostics {

/// Fills in what a rank has pending, its traffic, and the communicators that matter. Adds a wait
/// for each sleeping thread, without its call, and returns those threads.
[[nodiscard]] std::vector<pid_t> take_inventory(rank_actor& actor, testimony& said);

/// "a send to rank 1 with tag 7 on MPI_COMM_WORLD", for one that may have finished.
[[nodiscard]] std::string describe_transfer(rank_actor& actor, const request& transfer,
                                            bool is_receive);

/// What to call the communicator that a message with this context belongs to.
[[nodiscard]] std::string name_of_context(context_id context);

} // namespace missive::diagnostics
