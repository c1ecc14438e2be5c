#pragma once

#include "base/function_ref.hpp"
#include "runtime/device/pipeline.hpp"
#include "runtime/messaging.hpp"
#include "runtime/protocols/diversion.hpp"
#include "transports/transport.hpp"

// How the two ends of a diverted message agree on its way. The receiver sends wishes:
//
//   pin       by a receiver whose network device could read the data. The answer may say where.
//   lend      to a sender on a GPU. The answer says that its data is ready, and may lend it.
//   fill      lends the receiver's buffer to a sender on the host. The answer says if it is full.
//   stream    the data then comes in chunks, which ends the conversation.
//   done      ends it too.
//
// A sender that has failed lends nothing and sends empty chunks.

namespace missive {
class link;
}

namespace missive::device {

/// Memory that the other end may copy from or to.
struct loan {
  cuda::exported_memory allocation;
  std::uint64_t offset;
};

struct note {
  enum class wish : std::uint8_t { pin, lend, fill, stream, done };

  wish kind = wish::done;
  /// In `lend`: the receiver could use a loan. In the answer to `fill`: its buffer is full.
  bool agrees = false;
  /// How many the receiver wants.
  std::uint64_t bytes = 0;
  std::optional<loan> lent = std::nullopt;
  /// In the answer to `pin`; without bytes if that was refused.
  remote_memory pinned{};
};

/// A loan, as this process reaches it while this lives.
class borrowed {
public:
  borrowed(cuda::context& owner, const diversion& way, const shard& home, const loan& lent,
           std::size_t bytes) noexcept;
  borrowed(const borrowed&) = delete;
  borrowed& operator=(const borrowed&) = delete;
  ~borrowed();

  /// Empty if the driver refused.
  [[nodiscard]] const std::optional<region>& memory() const noexcept { return memory_; }

private:
  cuda::context& owner_;
  std::byte* mapping_ = nullptr;
  std::optional<region> memory_;
};

/// A job that is one end of a message.
class conversation : public job, private stage {
protected:
  enum class role : bool { sender, receiver };

  conversation(shard& home, request& promise, role own, const region& memory) noexcept
      : job(home, promise), memory_(memory), role_(own) {}

  /// Whether the two ends may try to reach each other's memory.
  [[nodiscard]] bool is_near() const noexcept;
  /// Empty unless the driver exports `flat`.
  [[nodiscard]] std::optional<loan> lend(const region& flat) const noexcept;

  /// Whether the network device between the two ends may reach this end's memory itself.
  [[nodiscard]] bool is_open_to_network() const;
  /// Runs `command` on the link to the other end, as the owner of its shard.
  void with_link(function_ref<void(link&)> command) const;

  task tell(note said);
  /// Gives `done` if the other end is gone.
  task hear(note& heard);

  /// Sends or receives the data in chunks.
  task stream(std::size_t bytes, const combiner* combine = nullptr);

  region memory_;
  diversion way_{};

private:
  /// Holds once a chunk's message has finished, and tells the job if that went wrong.
  struct chunk_message final : missive::condition {
    [[nodiscard]] bool holds() const noexcept override;

    request message;
    /// Null if there is no message.
    job* user = nullptr;
    /// Zero in a send.
    std::size_t expected = 0;
  };

  void fill(const chunk& piece) override;
  void empty(const chunk& piece) override;
  [[nodiscard]] const missive::condition& end_of(unsigned slot) const noexcept override {
    return chunks_[slot];
  }

  [[nodiscard]] envelope label_from(role author) const noexcept;
  [[nodiscard]] recipient other_end() const noexcept;
  [[nodiscard]] selector from_other_end() const noexcept;

  role role_;
  std::array<chunk_message, pipeline_depth> chunks_;
};

} // namespace missive::device
