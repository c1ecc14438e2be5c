#pragma once

#include "base/error.hpp"
#include "runtime/files/view.hpp"

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

namespace missive::files {

enum class way : bool { read, write };

/// A system call on a file failed, on this rank or on another of a collective call.
class io_error : public error {
public:
  io_error(int number, const std::string& message)
      : error(errc::system, message), number_(number) {}

  /// The value of `errno`.
  [[nodiscard]] int number() const noexcept { return number_; }

private:
  int number_;
};

struct open_mode {
  bool reads = false;
  bool writes = false;
  bool creates = false;
  bool exclusive = false;
  /// Of a new file, before the umask.
  unsigned permissions = 0666;
};

/// A file as this process has it open. Any thread may call it. Failures throw `io_error`.
class storage {
public:
  /// `name` may start with one of ROMIO's prefixes for a file system, such as `ufs:`.
  explicit storage(std::string_view name);
  storage(const storage&) = delete;
  storage& operator=(const storage&) = delete;
  ~storage();

  void open(const open_mode& mode);
  void close();
  void remove() const;
  /// Makes the path independent of the working directory.
  void anchor();

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  /// Whether a call costs little more than its copy, as on a file system of this host.
  [[nodiscard]] bool is_local() const noexcept { return is_local_; }
  [[nodiscard]] bool can_map() const noexcept { return can_map_; }

  [[nodiscard]] std::int64_t size() const;
  void resize(std::int64_t bytes);
  void preallocate(std::int64_t bytes);
  /// Sends this process's writes to the device, if it made any.
  void flush();

  /// Returns fewer bytes than were asked for only at the end of the file.
  [[nodiscard]] std::int64_t read(range offsets, std::byte* out) const;
  void write(range offsets, const std::byte* data);

  /// Lets `store` write some of the bytes of `offsets` in place, and so disturbs none of the
  /// others. `last` is what it will put in the last. Returns false if the file can't be mapped or
  /// has no room, which ordinary writes then report.
  [[nodiscard]] bool write_in_place(range offsets, std::byte last,
                                    function_ref<void(std::byte*)> store);

  /// Keeps conflicting accesses away while it lasts, if `atomic` or the file system needs that.
  class range_lock {
  public:
    range_lock(storage& locked, range offsets, way direction, bool atomic);
    range_lock(const range_lock&) = delete;
    range_lock& operator=(const range_lock&) = delete;
    ~range_lock();

  private:
    [[nodiscard]] bool set(short type) const noexcept;

    storage& locked_;
    range offsets_;
    std::unique_lock<std::mutex> among_threads_;
  };

  /// Throws "cannot <action> <path>: <the text of `number`>".
  [[noreturn, gnu::cold]] void fail_to(std::string_view action, int number) const;

private:
  void identify_file_system(bool is_mappable);

  std::string path_;
  int descriptor_ = -1;
  bool is_local_ = false;
  bool can_map_ = false;
  bool always_locks_ = false;
  std::atomic<bool> is_dirty_ = false;
  /// The kernel's locks belong to the descriptor, so they don't keep its threads apart.
  std::mutex lock_owner_;
};

} // namespace missive::files
