#include "transports/tcp/frame_reader.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace missive::tcp {
namespace {

/// Enough for the frames that lead up to a loan.
constexpr std::size_t cautious_read = 512;
constexpr unsigned frames_between_loans = 4;

} // namespace

frame_reader::places frame_reader::prepare(frame_sink& sink) {
  const std::size_t held = end_ - begin_;
  landing_ = loan_left_ != 0 && held == 0 ? sink.landing(loan_kind_) : std::span<std::byte>();
  landing_ = landing_.first(std::min(landing_.size(), loan_left_));
  if (held == 0 || capacity - end_ < largest_frame) {
    const std::size_t start = (begin_ + landing_.size()) % frame_alignment;
    std::memmove(&bytes_[start], bytes_.data() + begin_, held);
    begin_ = start;
    end_ = start + held;
  }
  const bool is_cautious = cautious_frames_ != 0 && held == 0 && landing_.size() == loan_left_;
  return {landing_, std::span(bytes_).subspan(end_, is_cautious ? cautious_read : capacity - end_)};
}

bool frame_reader::accept(frame_sink& sink, std::size_t count) {
  const std::size_t landed = std::min(count, landing_.size());
  // `prepare` counted on the landing being filled.
  if (landed < landing_.size())
    begin_ = end_ = (end_ - (landing_.size() - landed)) % frame_alignment;
  end_ += count - landed;
  loan_left_ -= landed;
  if (landed != 0 && !sink.on_frame(loan_kind_, {}, landing_.data(), landed))
    return false;
  return deliver(sink);
}

std::size_t frame_reader::lent_bytes_to_deliver(frame_sink& sink) const {
  const std::size_t held = end_ - begin_;
  if (held >= loan_left_)
    return loan_left_;
  return held == 0 || !sink.landing(loan_kind_).empty() ? held : held / 64 * 64;
}

bool frame_reader::deliver(frame_sink& sink) {
  for (;;) {
    if (loan_left_ != 0) [[unlikely]] {
      const std::size_t size = lent_bytes_to_deliver(sink);
      if (size == 0)
        return true;
      loan_left_ -= size;
      if (!sink.on_frame(loan_kind_, {}, &bytes_[std::exchange(begin_, begin_ + size)], size))
        return false;
      continue;
    }
    const std::size_t start = next_frame_at(begin_);
    const std::size_t payload = start + sizeof(frame_prefix);
    if (payload > end_)
      return true;
    frame_prefix prefix;
    std::memcpy(&prefix, &bytes_[start], sizeof prefix);
    const auto kind = static_cast<std::uint8_t>(prefix.kind);
    if (prefix.shape == frame_prefix::form::loan) [[unlikely]] {
      cautious_frames_ = frames_between_loans;
      loan_kind_ = kind;
      loan_left_ = prefix.size;
      begin_ = payload;
      continue;
    }
    if (prefix.shape != frame_prefix::form::whole || prefix.size > largest_payload) [[unlikely]]
      fail(errc::peer_failed, "a peer sent bytes that are not a frame");
    if (payload + prefix.size > end_)
      return true;
    begin_ = payload + prefix.size;
    cautious_frames_ -= cautious_frames_ != 0 ? 1 : 0;
    if (!sink.on_frame(kind, prefix.header, bytes_.data() + payload, prefix.size))
      return false;
  }
}

} // namespace missive::tcp
