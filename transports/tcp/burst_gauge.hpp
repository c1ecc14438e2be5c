#pragma once

#include <algorithm>
#include <chrono>

namespace missive::tcp {

/// Decides which frames are worth holding back, to be written together at the next poll. A burst
/// is the frames between two polls. Its first few leave at once: fewer after each long burst that a
/// poll ended promptly, and all of them once the program has gone off to compute after one.
class burst_gauge {
public:
  [[nodiscard]] bool is_under_way() const noexcept { return frames_ != 0; }

  /// Counts a frame, and returns whether it may wait.
  [[nodiscard]] bool admits_delay() noexcept { return ++frames_ > prompt_frames_; }

  /// Call it for a frame that finds nothing waiting ahead of it.
  void mark_time() noexcept {
    // A lone frame that has left teaches nothing, and is the commonest.
    if (frames_ > 1 || prompt_frames_ == 0)
      marked_ = clock::now();
  }

  void end() noexcept {
    if (frames_ > 1 || prompt_frames_ == 0) {
      if (clock::now() - marked_ > longest_delay)
        prompt_frames_ = std::min(std::max(frames_, prompt_frames_), most_prompt_frames);
      else if (frames_ >= long_burst)
        prompt_frames_ = prompt_frames_ * 3 / 4;
      else
        prompt_frames_ = std::max(prompt_frames_, 1U);
    }
    frames_ = 0;
  }

private:
  using clock = std::chrono::steady_clock;

  static constexpr std::chrono::microseconds longest_delay{200};
  static constexpr unsigned long_burst = 4;
  static constexpr unsigned most_prompt_frames = 256;

  unsigned frames_ = 0;
  unsigned prompt_frames_ = long_burst;
  clock::time_point marked_;
};

} // namespace missive::tcp
