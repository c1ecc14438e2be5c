#include "mpi_shim/files/files.hpp"

#include "mpi_shim/communicators/groups.hpp"
#include "mpi_shim/errors/failure_for.hpp"
#include "mpi_shim/errors/first_handler.hpp"
#include "mpi_shim/sessions/sessions.hpp"

#include <bit>
#include <charconv>

namespace missive::mpi {
namespace {

using files::merging_wish;

/// A hint that makes no sense is ignored, like an unknown one.
std::optional<std::int64_t> find_number(hints given, std::string_view key, int base = 10) {
  const std::optional<std::string> text = given.find(key);
  std::int64_t number = -1;
  if (!text)
    return std::nullopt;
  const char* const end = text->data() + text->size();
  const bool is_whole = std::from_chars(text->data(), end, number, base).ptr == end;
  return only_if(is_whole && number >= 0, number);
}

void update_wish(merging_wish& wish, const std::optional<std::string>& text) {
  if (text == "enable")
    wish = merging_wish::always;
  else if (text == "disable" || text == "false")
    wish = merging_wish::never;
  else if (text == "automatic" || text == "true")
    wish = merging_wish::automatic;
}

const char* text_of(merging_wish wish) {
  if (wish == merging_wish::automatic)
    return "automatic";
  return wish == merging_wish::always ? "enable" : "disable";
}

files::open_options to_options(int amode, hints given) {
  const auto has = [&](int flags) { return (amode & flags) != 0; };
  const int access = MPI_MODE_RDONLY | MPI_MODE_RDWR | MPI_MODE_WRONLY;
  if (has(~(access | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
            MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND)))
    reject(MPI_ERR_AMODE, "amode is {}, which has bits that are no mode of a file", amode);
  if (!std::has_single_bit(static_cast<unsigned>(amode & access)))
    reject(MPI_ERR_AMODE,
           "amode must have exactly one of MPI_MODE_RDONLY, MPI_MODE_RDWR and MPI_MODE_WRONLY");
  if (has(MPI_MODE_RDONLY) && has(MPI_MODE_CREATE | MPI_MODE_EXCL))
    reject(MPI_ERR_AMODE, "amode has MPI_MODE_RDONLY with MPI_MODE_CREATE or MPI_MODE_EXCL");
  if (has(MPI_MODE_RDWR) && has(MPI_MODE_SEQUENTIAL))
    reject(MPI_ERR_AMODE, "amode has MPI_MODE_RDWR with MPI_MODE_SEQUENTIAL");
  files::open_mode mode{!has(MPI_MODE_WRONLY), !has(MPI_MODE_RDONLY), has(MPI_MODE_CREATE),
                        has(MPI_MODE_EXCL)};
  if (const auto permissions = find_number(given, "file_perm", 8))
    mode.permissions = static_cast<unsigned>(*permissions) & 0777U;
  return {mode, has(MPI_MODE_DELETE_ON_CLOSE), has(MPI_MODE_APPEND), amode};
}

} // namespace

void file_open(const comm_object& comm, std::string_view name, int amode, hints given,
               MPI_File& handle) {
  handle = MPI_FILE_NULL;
  const files::open_options options = to_options(amode, given);
  ref<file_object> file(&handle_table<file_object>::create(), false);
  const ref<type_definition>& bytes = to_object<type_object>({MPI_BYTE, "etype"}).definition;
  file->view = std::make_shared<file_view>(0, bytes, bytes, find_representation("native"));
  file->amode = amode;
  file->session = comm.session;
  file->handler = null_file_scope().current_handler();
  file_set_info(*file, given);
  file->opened = make_ref<files::file>(*comm.team, name, options);
  file->pointer = file->opened->first_offset();
  handle = handle_of(*file.detach());
}

void file_close(const owned<file_object>& file) {
  file.target.require_no_split();
  try {
    file.target.opened->close(file.target.current_hints().flushes_on_close);
  } catch (const std::exception& caught) {
    // The file is closed all the same, but its handler is still to get this error.
    error_scope* const scope = unborn_scope<file_object>(handle_of(*file.target.current_handler()));
    free_handle(file);
    throw failure_for(caught, scope);
  }
  free_handle(file);
}

void file_delete(std::string_view name, hints /*given*/) {
  files::storage(name).remove();
}

void file_set_size(file_object& file, std::int64_t bytes) {
  file.require_access(files::way::write);
  file.require_random_access();
  file.opened->resize(bytes);
}

void file_preallocate(file_object& file, std::int64_t bytes) {
  file.require_access(files::way::write);
  file.require_random_access();
  file.opened->preallocate(bytes);
}

std::int64_t file_get_size(const file_object& file) {
  return file.opened->disk().size();
}

MPI_Group file_get_group(const file_object& file) {
  return make_group(file.opened->team().members(), file.session);
}

void file_set_info(file_object& file, hints given) {
  const std::lock_guard guard(file.lock);
  files::merging_hints& merging = file.wishes.merging;
  for (const auto& [wish, key] :
       {std::pair{&merging.reads, "romio_cb_read"}, {&merging.writes, "romio_cb_write"}}) {
    update_wish(*wish, given.find("collective_buffering"));
    update_wish(*wish, given.find(key));
  }
  merging.window_bytes = find_number(given, "cb_buffer_size").value_or(merging.window_bytes);
  merging.aggregators = find_number(given, "cb_nodes").value_or(merging.aggregators);
  if (const auto flushes = given.find("missive_sync_on_close"))
    file.wishes.flushes_on_close = flushes != "false";
}

MPI_Info file_get_info(file_object& file) {
  const file_hints wishes = file.current_hints();
  const files::merging_hints& merging = wishes.merging;
  const auto [window_bytes, aggregators] =
      files::lay_out_windows(merging, file.opened->team().size());
  const bool merges = merging.reads != merging_wish::never || merging.writes != merging_wish::never;
  return make_handle<info_object>(std::vector<info_entry>{
      {"filename", file.opened->disk().path().substr(0, MPI_MAX_INFO_VAL - 1)},
      {"collective_buffering", merges ? "true" : "false"},
      {"cb_buffer_size", std::to_string(window_bytes)},
      {"cb_nodes", std::to_string(aggregators)},
      {"romio_cb_read", text_of(merging.reads)},
      {"romio_cb_write", text_of(merging.writes)},
      {"missive_sync_on_close", wishes.flushes_on_close ? "true" : "false"},
      memory_kinds_in(file.session.get())});
}

void file_set_atomicity(file_object& file, int atomic) {
  file.opened->set_atomic(atomic != 0);
}

void file_sync(file_object& file) {
  file.require_no_split();
  file.opened->sync();
}

} // namespace missive::mpi
