#pragma once

#include "mpi_shim/errors/handlers.hpp"
#include "mpi_shim/files/representations.hpp"
#include "mpi_shim/requests/operation.hpp"
#include "runtime/files/file.hpp"

#include <memory>

namespace missive::mpi {

/// What `MPI_File_set_view` was given, and what follows from it.
struct file_view {
  file_view(std::int64_t displacement, ref<type_definition> elementary, ref<type_definition> tile,
            const representation& stored);

  /// The positions of `length` bytes from `offset` etypes on. Throws if the view has none such.
  [[nodiscard]] files::range positions_at(std::int64_t offset, std::int64_t length) const;
  /// Where the etype at `offset` starts in the file.
  [[nodiscard]] std::int64_t byte_offset(std::int64_t offset) const;

  ref<type_definition> etype;
  ref<type_definition> filetype;
  const representation& form;
  /// An etype's size in the file.
  std::int64_t unit;
  files::view bytes;
};

struct session_state;

struct file_hints {
  files::merging_hints merging;
  bool flushes_on_close = true;
};

struct file_object : error_scope {
  using handle_type = MPI_File;
  static constexpr handle_kind kind = handle_kind::file;
  static constexpr handle_description description{"an open file", "MPI_FILE_NULL", MPI_ERR_FILE};
  static MPI_File null() noexcept { return MPI_FILE_NULL; }

  [[nodiscard]] std::shared_ptr<const file_view> current_view() {
    const std::lock_guard guard(lock);
    return view;
  }
  [[nodiscard]] file_hints current_hints() {
    const std::lock_guard guard(lock);
    return wishes;
  }

  /// Throw unless the access mode allows it.
  void require_access(files::way direction) const;
  void require_random_access() const;
  /// Throws while a split collective is under way.
  void require_no_split() const;

  ref<files::file> opened;
  /// Of the communicator that opened it; null in the World model.
  std::shared_ptr<session_state> session;
  int amode = 0;
  /// These two are guarded by `lock`.
  std::shared_ptr<const file_view> view;
  file_hints wishes;
  /// The individual pointer, in etypes.
  std::atomic<std::int64_t> pointer = 0;
  /// What a `_begin` call has started.
  std::unique_ptr<operation> split;
  files::way split_direction = {};
};

/// Has the handler of `MPI_FILE_NULL`, which new files inherit.
[[nodiscard]] error_scope& null_file_scope() noexcept;

/// The file's, or else that one.
[[nodiscard, gnu::cold]] error_scope* find_file_scope(MPI_File handle) noexcept;
[[nodiscard, gnu::cold]] error_scope* find_file_scope(const MPI_File* handle) noexcept;

[[nodiscard]] error_scope& to_file_scope(argument<MPI_File> handle);

} // namespace missive::mpi
