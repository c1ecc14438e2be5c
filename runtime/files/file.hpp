#pragma once

#include "runtime/files/merging.hpp"
#include "runtime/files/shared_pointer.hpp"

#include <atomic>
#include <optional>

namespace missive::files {

struct open_options {
  open_mode mode;
  bool deletes_on_close = false;
  /// The shared pointer starts at the end of the file.
  bool appends = false;
  /// A summary of the above, which must be the same on all ranks.
  std::int64_t fingerprint = 0;
};

/// The ranks of a collective call passed different values.
class mismatch_error : public error {
public:
  explicit mismatch_error(std::string_view argument)
      : error(errc::invalid_argument, format("{} is not the same on all ranks", argument)) {}
};

/// A file that the ranks of a communicator have opened together. access.hpp reads and writes it.
/// All ranks make the collective calls in one order, and each fails on all of them or on none.
class file : public ref_counted<file> {
public:
  /// Collective.
  file(communicator& parent, std::string_view name, const open_options& options);

  [[nodiscard]] communicator& team() const noexcept { return *team_; }
  [[nodiscard]] storage& disk() noexcept { return disk_; }
  /// Where the pointers started, in bytes.
  [[nodiscard]] std::int64_t first_offset() const noexcept { return first_offset_; }
  [[nodiscard]] bool is_atomic() const noexcept { return is_atomic_; }

  /// Returns the shared pointer's value before. Its unit is the caller's.
  [[nodiscard]] std::int64_t advance_shared(std::int64_t distance) {
    return pointer_.advance(distance);
  }

  // These are collective.

  /// The file is closed even if this throws.
  void close(bool flushes);
  void resize(std::int64_t bytes);
  void preallocate(std::int64_t bytes);
  void sync();
  void set_atomic(bool atomic);
  /// Waits for all ranks, and throws `mismatch_error` unless they passed one value.
  void require_same(std::string_view argument, std::int64_t value);
  /// Gives each rank its place after those of the lower ranks.
  [[nodiscard]] std::int64_t advance_shared_in_order(std::int64_t distance);

  struct pointer_move {
    std::int64_t from;
    std::int64_t to;
  };
  /// Call it once all ranks are known to have stopped using the pointer. Rank 0 gives `choose`
  /// its value, and moves it to the result unless that is negative.
  pointer_move move_shared(function_ref<std::int64_t(std::int64_t)> choose);

  // The rest is for accesses.

  /// The first of two tags for a collective access.
  [[nodiscard]] int take_tags() noexcept {
    return first_free_tag + static_cast<int>(2 * (collective_accesses_++ % (first_free_tag / 2)));
  }
  /// How many nonblocking ones are under way. Each leaves before it completes its request.
  std::atomic<int> pending = 0;

private:
  void wait_for_pending();
  void on_first_rank(std::string_view action, function_ref<void()> work);

  ref<communicator> team_;
  storage disk_;
  shared_pointer pointer_;
  bool deletes_on_close_;
  std::int64_t first_offset_ = 0;
  std::atomic<bool> is_atomic_ = false;
  std::uint32_t collective_accesses_ = 0;
};

} // namespace missive::files
