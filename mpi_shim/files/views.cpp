#include "mpi_shim/files/views.hpp"

#include "mpi_shim/datatypes/queries.hpp"
#include "mpi_shim/files/files.hpp"

namespace missive::mpi {
namespace {

// The standard names no class for these. Programs that look expect ROMIO's.
void check_displacements(const file_object& file, const char* name, const datatype_ref& layout) {
  if (layout->size() != 0 && layout->true_lower_bound() < 0)
    reject(MPI_ERR_IO, "{} has the negative displacement {}", name, layout->true_lower_bound());
  const files::view tiled(0, layout);
  if (tiled.has_ordered_tile())
    return;
  std::int64_t last = 0;
  tiled.for_each_stripe({0, static_cast<std::int64_t>(layout->size())}, [&](const auto& runs) {
    if (runs.offset < last || runs.stride < 0)
      reject(MPI_ERR_IO, "{} has displacements that decrease", name);
    last = runs.offset + ((runs.count - 1) * runs.stride);
  });
  if ((file.amode & MPI_MODE_RDONLY) == 0)
    reject(MPI_ERR_IO, "{} has blocks that overlap, and fh is open for writing", name);
}

void check_whence(int whence) {
  if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR && whence != MPI_SEEK_END)
    reject(MPI_ERR_ARG, "whence is {}, but must be MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END",
           whence);
}

/// Negative if there is no such place.
std::int64_t target_of(file_object& file, std::int64_t current, std::int64_t offset, int whence) {
  std::int64_t origin = whence == MPI_SEEK_CUR ? current : 0;
  if (const auto view = file.current_view(); whence == MPI_SEEK_END && view->unit != 0)
    origin = (view->bytes.position_at(file_get_size(file)) + view->unit - 1) / view->unit;
  return __builtin_add_overflow(origin, offset, &offset) ? -1 : offset;
}

void check_target(std::int64_t target, std::int64_t offset) {
  if (target < 0)
    reject(MPI_ERR_ARG, "offset is {}, which leads to a position outside the view", offset);
}

} // namespace

void file_set_view(file_object& file, std::int64_t displacement, const type_object& etype,
                   const type_object& filetype, std::string_view datarep, hints given) {
  file.require_no_split();
  const bool continues = displacement == MPI_DISPLACEMENT_CURRENT;
  if (continues && (file.amode & MPI_MODE_SEQUENTIAL) == 0)
    reject(MPI_ERR_ARG, "disp is MPI_DISPLACEMENT_CURRENT, which needs MPI_MODE_SEQUENTIAL");
  if (!continues)
    static_cast<void>(to_length({displacement, "disp"}, MPI_ERR_ARG));
  const representation& form = find_representation(datarep);
  const datatype_ref unit = form.layout_of(*etype.definition);
  const datatype_ref tile = form.layout_of(*filetype.definition);
  if (tile->size() != 0 && (unit->size() == 0 || tile->size() % unit->size() != 0))
    reject(MPI_ERR_TYPE, "filetype has {} bytes, which are not whole etypes of {}", tile->size(),
           unit->size());
  check_displacements(file, "etype", unit);
  check_displacements(file, "filetype", tile);

  file.opened->require_same("datarep",
                            static_cast<std::int64_t>(std::hash<std::string_view>{}(datarep)));
  const std::int64_t reached = file.opened->move_shared([](std::int64_t) { return 0; }).from;
  auto view = std::make_shared<const file_view>(
      continues ? file.current_view()->byte_offset(reached) : displacement, etype.definition,
      filetype.definition, form);
  file_set_info(file, given);
  const std::lock_guard guard(file.lock);
  file.view.swap(view);
  file.pointer = 0;
}

void file_get_view(file_object& file, MPI_Offset& displacement, MPI_Datatype& etype,
                   MPI_Datatype& filetype, text_buffer datarep) {
  const auto view = file.current_view();
  displacement = view->bytes.displacement();
  etype = handle_for(view->etype);
  filetype = handle_for(view->filetype);
  datarep.write(view->form.name);
}

std::int64_t file_get_type_extent(file_object& file, const type_object& type) {
  return file.current_view()->form.layout_of(*type.definition)->extent();
}

std::int64_t file_get_byte_offset(file_object& file, std::int64_t offset) {
  return file.current_view()->byte_offset(offset);
}

void file_seek(file_object& file, std::int64_t offset, int whence) {
  file.require_random_access();
  check_whence(whence);
  std::int64_t current = file.pointer;
  std::int64_t target = 0;
  do {
    target = target_of(file, current, offset, whence);
    check_target(target, offset);
  } while (!file.pointer.compare_exchange_weak(current, target));
}

void file_seek_shared(file_object& file, std::int64_t offset, int whence) {
  file.require_random_access();
  check_whence(whence);
  file.opened->require_same("offset or whence", static_cast<std::int64_t>(mix(whence, offset)));
  const auto choose = [&](std::int64_t current) {
    return target_of(file, current, offset, whence);
  };
  check_target(file.opened->move_shared(choose).to, offset);
}

std::int64_t file_get_position(const file_object& file) {
  file.require_random_access();
  return file.pointer;
}

std::int64_t file_get_position_shared(const file_object& file) {
  return file.opened->advance_shared(0);
}

} // namespace missive::mpi
