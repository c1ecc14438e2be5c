#include "mpi_shim/core/handle_table.hpp"

namespace missive::mpi {

void reject_handle(argument<abi::handle_bits> handle, bool is_null,
                   handle_description description) {
  if (is_null)
    reject(description.error_class, "{} is {}", handle.name, description.null_name);
  reject(description.error_class, "{} is {:#x}, which is not {}: it was freed, or never created",
         handle.name, handle.value, description.noun);
}

void check_freeable(const object& target, const char* name, handle_description description) {
  if (target.predefined)
    reject(description.error_class, "{} is predefined, so it can't be freed", name);
  if (target.program_handles.load(std::memory_order_relaxed) <= 0)
    reject_handle({target.bits, name}, false, description);
}

} // namespace missive::mpi
