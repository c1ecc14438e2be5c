#include "runtime/collectives/vote.hpp"

#include "runtime/datatypes/constructors.hpp"

namespace missive::collectives {

const datatype& byte_type() {
  // Never destroyed, since an exit handler may still call a collective.
  static const datatype* const type = make_scalar(scalar::byte).detach();
  return *type;
}

allreduce unanimity(bool& vote) {
  return {{&vote, &vote, sizeof vote, reduction(reduce_op::bitwise_and, byte_type())}};
}

} // namespace missive::collectives
