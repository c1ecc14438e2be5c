#include "runtime/files/storage.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <utility>

namespace missive::files {
namespace {

constexpr std::array<std::string_view, 9> prefixes{
    "ufs:", "nfs:", "xfs:", "lustre:", "gpfs:", "panfs:", "pvfs2:", "daos:", "quobyte:"};

bool has_prefix(std::string_view name, std::string_view prefix) noexcept {
  return name.size() >= prefix.size() &&
         ::strncasecmp(name.data(), prefix.data(), prefix.size()) == 0;
}

} // namespace

storage::storage(std::string_view name) : always_locks_(has_prefix(name, "nfs:")) {
  const auto* const prefix =
      std::ranges::find_if(prefixes, [&](auto known) { return has_prefix(name, known); });
  path_ = name.substr(prefix != prefixes.end() ? prefix->size() : 0);
}

storage::~storage() {
  if (descriptor_ >= 0)
    ::close(descriptor_);
}

void storage::fail_to(std::string_view action, int number) const {
  throw io_error(number, format("cannot {} \"{}\": {}", action, path_,
                                std::generic_category().message(number)));
}

void storage::open(const open_mode& mode) {
  const int flags =
      O_CLOEXEC | (mode.creates ? O_CREAT : 0) | (mode.creates && mode.exclusive ? O_EXCL : 0);
  const auto attempt = [&](int access) {
    return TEMP_FAILURE_RETRY(::open(path_.c_str(), flags | access, mode.permissions));
  };
  // Only a descriptor that can also read can be mapped.
  int opened = attempt(mode.writes ? O_RDWR : O_RDONLY);
  const bool is_mappable = opened >= 0 && mode.writes;
  if (opened < 0 && errno == EACCES && !mode.reads)
    opened = attempt(O_WRONLY);
  if (opened < 0)
    fail_to("open", errno);
  descriptor_ = opened;
  identify_file_system(is_mappable);
}

void storage::identify_file_system(bool is_mappable) {
  struct stat file{};
  struct statfs system{};
  if (::fstat(descriptor_, &file) != 0 || ::fstatfs(descriptor_, &system) != 0)
    fail_to("examine", errno);
  if (S_ISDIR(file.st_mode))
    fail_to("open", EISDIR);
  const auto type = static_cast<std::uint32_t>(system.f_type);
  // An NFS client that holds no lock may write back more of a page than it changed.
  always_locks_ |= type == NFS_SUPER_MAGIC;
  // These write in place, so a page that has once had room on the disk keeps it.
  const bool keeps_room =
      type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC || type == TMPFS_MAGIC;
  is_local_ =
      !always_locks_ && (keeps_room || type == BTRFS_SUPER_MAGIC || type == OVERLAYFS_SUPER_MAGIC);
  can_map_ = is_mappable && is_local_ && keeps_room && S_ISREG(file.st_mode);
}

void storage::close() {
  // Network file systems report late failures here. The descriptor is gone either way.
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR)
    fail_to("close", errno);
}

void storage::remove() const {
  if (::unlink(path_.c_str()) != 0)
    fail_to("delete", errno);
}

void storage::anchor() {
  if (path_.starts_with('/'))
    return;
  const std::unique_ptr<char, void (*)(void*)> folder(::get_current_dir_name(), std::free);
  if (!folder)
    fail_to("find the folder of", errno);
  path_ = format("{}/{}", folder.get(), path_);
}

std::int64_t storage::size() const {
  // Unlike `fstat`, this also knows block devices. No call uses the descriptor's own offset.
  const off_t end = ::lseek(descriptor_, 0, SEEK_END);
  if (end < 0)
    fail_to("find the size of", errno);
  return end;
}

void storage::resize(std::int64_t bytes) {
  if (TEMP_FAILURE_RETRY(::ftruncate(descriptor_, bytes)) != 0)
    fail_to("resize", errno);
  is_dirty_ = true;
}

void storage::preallocate(std::int64_t bytes) {
  // Where the file system can't do this, the C library writes to each block.
  int number = bytes != 0 ? EINTR : 0;
  while (number == EINTR)
    number = ::posix_fallocate(descriptor_, 0, bytes);
  if (number != 0)
    fail_to("reserve room for", number);
  is_dirty_ = true;
}

void storage::flush() {
  // A device that has nothing to flush says EINVAL.
  if (is_dirty_.exchange(false) && TEMP_FAILURE_RETRY(::fdatasync(descriptor_)) != 0 &&
      errno != EINVAL)
    fail_to("flush", errno);
}

std::int64_t storage::read(range offsets, std::byte* out) const {
  std::int64_t done = 0;
  while (done < offsets.size()) {
    const ssize_t got = TEMP_FAILURE_RETRY(
        ::pread(descriptor_, out + done, offsets.size() - done, offsets.first + done));
    if (got < 0)
      fail_to("read", errno);
    if (got == 0)
      break;
    done += got;
  }
  return done;
}

void storage::write(range offsets, const std::byte* data) {
  for (std::int64_t done = 0; done < offsets.size();) {
    const ssize_t put = TEMP_FAILURE_RETRY(
        ::pwrite(descriptor_, data + done, offsets.size() - done, offsets.first + done));
    if (put <= 0)
      fail_to("write", put < 0 ? errno : ENOSPC);
    is_dirty_.store(true, std::memory_order_release);
    done += put;
  }
}

bool storage::write_in_place(range offsets, std::byte last, function_ref<void(std::byte*)> store) {
  if (!can_map_)
    return false;
  // Unlike `ftruncate`, this never shortens a file that another rank has just extended.
  write({offsets.end - 1, offsets.end}, &last);
  static const long page = ::sysconf(_SC_PAGESIZE);
  const std::int64_t lead = offsets.first % page;
  const auto bytes = static_cast<std::size_t>(lead + offsets.size());
  void* const pages =
      ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, offsets.first - lead);
  if (pages == MAP_FAILED)
    return false;
  // This fails where a store would raise SIGBUS, and on kernels before 5.14.
  const bool has_room = ::madvise(pages, bytes, MADV_POPULATE_WRITE) == 0;
  if (has_room)
    store(static_cast<std::byte*>(pages) + lead);
  ::munmap(pages, bytes);
  is_dirty_.store(true, std::memory_order_release);
  return has_room;
}

storage::range_lock::range_lock(storage& locked, range offsets, way direction, bool atomic)
    : locked_(locked), offsets_(offsets) {
  if ((!atomic && !locked.always_locks_) || offsets.is_empty())
    return;
  among_threads_ = std::unique_lock(locked.lock_owner_);
  if (!set(direction == way::write ? F_WRLCK : F_RDLCK))
    locked.fail_to("lock a part of", errno);
}

storage::range_lock::~range_lock() {
  // NFS writes back here. It reports a failure again when the file is flushed or closed.
  if (among_threads_)
    static_cast<void>(set(F_UNLCK));
}

bool storage::range_lock::set(short type) const noexcept {
  struct flock wish{};
  wish.l_type = type;
  wish.l_whence = SEEK_SET;
  wish.l_start = offsets_.first;
  wish.l_len = offsets_.size();
  return TEMP_FAILURE_RETRY(::fcntl(locked_.descriptor_, F_OFD_SETLKW, &wish)) == 0;
}

} // namespace missive::files
