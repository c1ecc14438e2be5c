#pragma once

#include "mpi_shim/attributes/attributes.hpp"
#include "runtime/datatypes/buffer.hpp"

#include <climits>

namespace missive::mpi {

/// A datatype's layout and the call that made it. It outlives its handle in the types that were
/// built from it.
struct type_definition : ref_counted<type_definition> {
  ~type_definition();

  datatype_ref layout;
  /// Set if the type has one handle for ever.
  MPI_Datatype permanent_handle = MPI_DATATYPE_NULL;
  int combiner = MPI_COMBINER_NAMED;
  std::vector<int> integers;
  integer_vector addresses;
  integer_vector large_counts;
  std::vector<ref<type_definition>> parts;
};

struct type_object : annotated {
  using handle_type = MPI_Datatype;
  static constexpr handle_kind kind = handle_kind::datatype;
  static constexpr handle_description description{"a datatype", "MPI_DATATYPE_NULL", MPI_ERR_TYPE};
  static MPI_Datatype null() noexcept { return MPI_DATATYPE_NULL; }
  static type_object* make_predefined(MPI_Datatype handle);

  explicit type_object(ref<type_definition> made) noexcept
      : definition(std::move(made)), layout(*definition->layout) {}

  void commit();
  /// Throws unless it is committed. The first call compiles its plan: programs also commit types
  /// that only become parts of others.
  void prepare_for_data(const char* argument_name) const;

  const ref<type_definition> definition;
  const datatype& layout;
  /// The size of a committed type whose arrays are one run from their address on; otherwise 0.
  std::uint32_t plain_size = 0;
  bool committed = false;
  /// Under `MISSIVE_CHECK` no type is plain: buffers keep their layout, for messages to compare.
  bool is_checked = false;
};

using type_argument = argument<MPI_Datatype>;

[[nodiscard]] inline type_object& to_committed(type_argument handle) {
  auto& type = to_object<type_object>(handle);
  if (type.plain_size == 0) [[unlikely]]
    type.prepare_for_data(handle.name);
  return type;
}

[[nodiscard]] std::vector<type_object*> to_types(argument<const MPI_Datatype*> handles,
                                                 std::int64_t count);

[[nodiscard]] inline bool is_ordinary(const void* address) noexcept {
  return address != nullptr && address != MPI_IN_PLACE;
}

/// For an address that isn't ordinary. Null is fine without data, and as `MPI_BOTTOM`.
void check_special_address(address_argument address, std::int64_t count, const datatype& type);

inline void check_address(address_argument address, std::int64_t count, const datatype& type) {
  if (!is_ordinary(address.value)) [[unlikely]]
    check_special_address(address, count, type);
}

/// None unless the arguments are valid and the type has a plain size.
[[nodiscard]] inline std::optional<buffer> plain_buffer(const void* address, std::int64_t count,
                                                        MPI_Datatype handle) noexcept {
  if (count < 0 || count > INT_MAX || !is_ordinary(address)) [[unlikely]]
    return std::nullopt;
  const type_object* const type = handle_table<type_object>::find(handle);
  if (type == nullptr || type->plain_size == 0) [[unlikely]]
    return std::nullopt;
  return make_buffer(address, static_cast<std::size_t>(count) * type->plain_size);
}

[[nodiscard]] buffer to_buffer(address_argument address, integer_argument count,
                               type_argument type);

} // namespace missive::mpi
