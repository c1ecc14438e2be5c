// What becomes of a datatype in a representation other than the native one.

#include "mpi_shim/files/representations.hpp"
#include "runtime/collectives/vote.hpp"
#include "runtime/datatypes/checked.hpp"
#include "runtime/datatypes/composition.hpp"
#include "runtime/datatypes/constructors.hpp"

#include <map>

namespace missive::mpi {
namespace {

using files::item;
using files::signature;

const type_definition& original_of(const type_definition& type) noexcept {
  const type_definition* original = &type;
  while (original->combiner == MPI_COMBINER_DUP)
    original = original->parts[0].get();
  return *original;
}

/// Whether the constructor's displacements count extents of its old type, and not bytes.
bool is_portable(int combiner) noexcept {
  return combiner == MPI_COMBINER_CONTIGUOUS || combiner == MPI_COMBINER_VECTOR ||
         combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK ||
         combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY;
}

bool is_resized(const datatype& level) noexcept {
  const composition& parts = *level.parts();
  return level.facts().explicit_upper_bound && parts.is_strided() && parts.blocks == 1 &&
         parts.length(0) == 1 &&
         (level.lower_bound() != parts.type(0).lower_bound() ||
          level.extent() != parts.type(0).extent() || !parts.type(0).facts().explicit_upper_bound);
}

/// external32 gives a few types fewer bytes than memory does.
item external32_item(const datatype& basic, MPI_Datatype handle) {
  const scalar kind = basic.uniform_element()->value;
  const auto bytes = static_cast<std::int64_t>(basic.size());
  if (handle == MPI_LONG || handle == MPI_UNSIGNED_LONG || handle == MPI_LONG_INT)
    return {kind, bytes, 4};
  if (handle == MPI_WCHAR)
    return {scalar::uint32, bytes, 2};
  return {kind, bytes, bytes};
}

/// Each of a type's parts is translated once, however often it occurs.
class translator {
public:
  explicit translator(const representation& form) noexcept : form_(form) {}

  const signature& signature_of(const type_definition& given) {
    const type_definition& type = original_of(given);
    ref<signature>& known = signatures_[&type];
    if (!known)
      known = is_basic(type) ? basic_signature(type) : derived_signature(type);
    return *known;
  }

  const datatype& layout_of(const type_definition& given) {
    const type_definition& type = original_of(given);
    datatype_ref& known = layouts_[&type];
    if (!known)
      known = make_layout(type);
    return *known;
  }

private:
  static bool is_basic(const type_definition& type) noexcept { return type.parts.empty(); }

  [[nodiscard]] std::int64_t ask_extent(const type_definition& type) const {
    MPI_Aint extent = 0;
    const int code =
        form_.on_extent(abi::to_bits(type.permanent_handle), &extent, form_.extra_state);
    if (code != MPI_SUCCESS || extent <= 0)
      reject(
          code == MPI_SUCCESS && extent == MPI_UNDEFINED ? MPI_ERR_VALUE_TOO_LARGE
                                                         : MPI_ERR_CONVERSION,
          "the extent function of the data representation \"{}\" returned {} and an extent of {}",
          form_.name, code, extent);
    return extent;
  }

  [[nodiscard]] ref<signature> basic_signature(const type_definition& type) const {
    const datatype& layout = *type.layout;
    if (layout.size() == 0)
      return make_ref<signature>();
    if (form_.kind == representation::family::registered)
      return make_ref<signature>(
          item{scalar::byte, static_cast<std::int64_t>(layout.size()), ask_extent(type)});
    const composition* const pair = layout.parts();
    if (pair == nullptr)
      return make_ref<signature>(external32_item(layout, type.permanent_handle));
    auto both = make_ref<signature>();
    for (std::size_t block = 0; block < pair->blocks; ++block)
      both->append(static_cast<std::int64_t>(pair->length(block)),
                   *make_ref<signature>(external32_item(pair->type(block), type.permanent_handle)));
    return both;
  }

  ref<signature> derived_signature(const type_definition& type) {
    auto all = make_ref<signature>();
    for (std::size_t index = 0; index < type.parts.size(); ++index) {
      const type_definition& part = *type.parts[index];
      if (part.layout->size() == 0)
        continue;
      const std::size_t count = type.parts.size() == 1 ? type.layout->size() / part.layout->size()
                                                       : type.layout->parts()->length(index);
      all->append(static_cast<std::int64_t>(count), signature_of(part));
    }
    return all;
  }

  datatype_ref make_layout(const type_definition& type) {
    if (is_basic(type) && type.layout->size() == 0)
      return type.layout;
    // Made of bytes, it brings no padding into a struct.
    if (type.permanent_handle != MPI_DATATYPE_NULL)
      return make_contiguous(signature_of(type).size().file_bytes, collectives::byte_type());
    if (type.combiner == MPI_COMBINER_RESIZED)
      return make_resized(layout_of(*type.parts[0]), type.layout->lower_bound(),
                          type.layout->extent());
    if (type.parts.size() == 1)
      return replace(*type.layout, *type.parts[0], is_portable(type.combiner));
    const composition& old = *type.layout->parts();
    std::vector<const datatype*> members;
    for (const ref<type_definition>& part : type.parts)
      members.push_back(&layout_of(*part));
    return make_struct(old.lengths, old.displacements, members);
  }

  /// Rebuilds the levels that one constructor put on top of `old`.
  datatype_ref replace(const datatype& level, const type_definition& old, bool scales) {
    const datatype& fresh = layout_of(old);
    if (&level == old.layout.get())
      return &fresh;
    const std::int64_t unit = old.layout->extent();
    const auto scale = [&](std::int64_t bytes) {
      return scales && unit != 0 ? checked::multiply(bytes / unit, fresh.extent()) : bytes;
    };
    const composition& parts = *level.parts();
    std::vector<datatype_ref> types;
    for (const datatype_ref& type : parts.types)
      types.push_back(replace(*type, old, scales));
    datatype_ref result = arrange(parts, types, scale);
    // The array constructors resize what they have built.
    if (scales && is_resized(level))
      result = make_resized(*result, scale(level.lower_bound()), scale(level.extent()));
    return result;
  }

  static datatype_ref arrange(const composition& parts, const std::vector<datatype_ref>& types,
                              function_ref<std::int64_t(std::int64_t)> scale) {
    if (parts.is_strided())
      return make_hvector(static_cast<std::int64_t>(parts.blocks),
                          parts.blocks != 0 ? parts.lengths[0] : 0, scale(parts.stride), *types[0]);
    integer_vector lengths;
    integer_vector displacements;
    std::vector<const datatype*> members;
    for (std::size_t block = 0; block < parts.blocks; ++block) {
      lengths.push_back(static_cast<std::int64_t>(parts.length(block)));
      displacements.push_back(scale(parts.displacements[block]));
      members.push_back(types[types.size() == 1 ? 0 : block].get());
    }
    return make_struct(std::move(lengths), std::move(displacements), members);
  }

  const representation& form_;
  std::map<const type_definition*, ref<signature>> signatures_;
  std::map<const type_definition*, datatype_ref> layouts_;
};

} // namespace

datatype_ref representation::layout_of(const type_definition& type) const {
  if (kind == family::native)
    return type.layout;
  return &translator(*this).layout_of(type);
}

ref<const signature> representation::signature_of(const type_definition& type) const {
  return &translator(*this).signature_of(type);
}

} // namespace missive::mpi
