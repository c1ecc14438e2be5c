#pragma once

#include "base/function_ref.hpp"

#include <memory>
#include <string>

namespace missive {
class communicator;
}

namespace missive::diagnostics {

/// Keeps a communicator in the process's list of them, so that reports can speak of it.
/// It must be the communicator's last member. Any thread may call it.
class listing {
public:
  explicit listing(communicator& listed) noexcept;
  listing(const listing&) = delete;
  listing& operator=(const listing&) = delete;
  ~listing();

  void set_name(std::string_view name);

  /// Visits each with its name, the newest first. Meanwhile none is made or destroyed.
  static void for_each(function_ref<void(communicator&, std::string_view)> visit);

private:
  communicator& listed_;
  listing* older_;
  listing* newer_ = nullptr;
  std::unique_ptr<std::string> name_;
};

} // namespace missive::diagnostics
