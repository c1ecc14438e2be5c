#pragma once

#include "runtime/windows/attachments.hpp"
#include "runtime/windows/conversation.hpp"

namespace missive::windows {

/// Serves the orders that other ranks, and this one, give this rank's part of a window. It runs as
/// the owner of the shard, which is what makes accesses atomic, and only the owner may call it,
/// except where noted.
class server {
public:
  server(conversations& talks, bool is_dynamic) noexcept : talks_(talks), is_dynamic_(is_dynamic) {}

  void on_order(conversation& from, frame_header header, const std::byte* payload,
                std::size_t size);

  void on_death(conversation& origin);

  [[nodiscard]] attachments& attached() noexcept { return attached_; }

  // Any thread may ask these.

  /// How many access epochs other ranks have completed here.
  [[nodiscard]] std::uint64_t completions() const noexcept {
    return completions_.load(std::memory_order_acquire);
  }
  /// Whether no job will touch the window again.
  [[nodiscard]] bool is_idle() const noexcept { return jobs_.load(std::memory_order_acquire) == 0; }

private:
  class backlog_job;

  struct lock_wish {
    conversation* from;
    hold wanted;
  };

  /// Where an order's data is.
  struct located {
    buffer data;
    datatype_ref layout;
    whereabouts where;
  };

  /// Returns false, having done nothing, if the order needs messages or a GPU.
  [[nodiscard]] bool try_serve(conversation& from, frame_header header, const std::byte* payload,
                               std::size_t size);
  [[nodiscard]] bool try_access(conversation& from, const order& given);
  void synchronize(conversation& from, label heading);
  void defer(conversation& from, frame_header header, const std::byte* payload, std::size_t size);
  void start_job(conversation& from);
  [[nodiscard]] located locate(const order& given, const std::byte* layout);
  void grant_locks();

  [[nodiscard]] static frame_header answer_header(conversation& to, bool is_refusal = false);
  static void answer(conversation& to, const buffer& result = {});
  static void refuse(conversation& to, const order& given, errc reason);

  conversations& talks_;
  bool is_dynamic_;
  attachments attached_;
  std::atomic<std::uint64_t> completions_ = 0;
  std::atomic<int> jobs_ = 0;
  /// A job is between reading and writing GPU memory.
  std::atomic<bool> is_staging_ = false;

  int readers_ = 0;
  bool has_writer_ = false;
  /// The writer has died, perhaps halfway through an update.
  bool is_orphaned_ = false;
  std::list<lock_wish> wishes_;
};

} // namespace missive::windows
