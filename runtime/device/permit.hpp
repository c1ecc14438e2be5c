#pragma once

#include "runtime/progress/condition.hpp"

namespace missive {
class shard;
}

namespace missive::device {

/// The right to run one of the few pipelines that a process has in each direction, which bounds its
/// pinned memory however many messages are pending. As a condition: one is free.
class permit final : public condition {
public:
  enum class way : bool { inward, outward };

  permit(shard& home, way direction) noexcept;
  permit(const permit&) = delete;
  permit& operator=(const permit&) = delete;
  ~permit();

  [[nodiscard]] bool try_take() noexcept;

  [[nodiscard]] bool holds() const noexcept override;
  void arm() const noexcept override;

private:
  struct office;

  shard& home_;
  office& office_;
  bool is_taken_ = false;
};

} // namespace missive::device
