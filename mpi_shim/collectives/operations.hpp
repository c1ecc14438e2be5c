#pragma once

// Reduction operations, and their binding to a datatype.

#include "mpi_shim/datatypes/type_object.hpp"
#include "runtime/datatypes/reduction.hpp"

#include <limits>
#include <memory>

namespace missive::mpi {

/// A user's function, called with a datatype, the input, the input and output, and a count.
struct user_function {
  callback<void, void*, void*, std::size_t> call;
  /// The most elements that it takes at once.
  std::size_t count_limit = 0;
};

template <class Count>
[[nodiscard]] user_function
to_user_function(argument<void (*)(void*, void*, Count*, MPI_Datatype*)> function) {
  const auto adapt = [](void (*target)(), abi::handle_bits bits, void* in, void* inout,
                        std::size_t elements) {
    auto count = static_cast<Count>(elements);
    auto type = abi::to_handle<MPI_Datatype>(bits);
    reinterpret_cast<decltype(function.value)>(target)(in, inout, &count, &type);
  };
  return {{&required(function), adapt}, std::numeric_limits<Count>::max()};
}

struct op_object : object {
  using handle_type = MPI_Op;
  static constexpr handle_kind kind = handle_kind::op;
  static constexpr handle_description description{"an operation", "MPI_OP_NULL", MPI_ERR_OP};
  static MPI_Op null() noexcept { return MPI_OP_NULL; }
  static op_object* make_predefined(MPI_Op handle);

  /// Of a predefined one.
  reduce_op built_in = reduce_op::no_op;
  user_function function;
  bool commutative = true;
};

/// What the runtime hands back to call a user's function. The program may free the operation and
/// the datatype while a reduction that uses them is pending.
struct user_context {
  user_function function;
  ref<type_object> type;
};

struct bound_reduction {
  reduction op;
  /// Null for a predefined operation.
  std::unique_ptr<user_context> context;
};

[[nodiscard]] bound_reduction to_reduction(argument<MPI_Op> handle, type_argument type);

[[nodiscard]] MPI_Op op_create(user_function function, int commutative);
[[nodiscard]] inline bool op_commutative(const op_object& op) {
  return op.commutative;
}

} // namespace missive::mpi
