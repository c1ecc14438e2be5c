#include "actors/support.hpp"

#include <boost/core/demangle.hpp>
#include <caf/abstract_actor.hpp>
#include <caf/sec.hpp>

#include <mutex>
#include <vector>

namespace missive::actors {

caf::error error_with_text(caf::sec code, std::string text) {
  return caf::make_error(code, std::move(text));
}

std::string name_of(const std::type_info& type) {
  return boost::core::demangle(type.name());
}

bool has_ended(const caf::abstract_actor& actor) noexcept {
  return actor.getf(caf::abstract_actor::is_terminated_flag);
}

void keep_until_exit(std::shared_ptr<void> object) {
  static constinit std::mutex mutex;
  static auto& kept = *new std::vector<std::shared_ptr<void>>;
  const std::scoped_lock lock(mutex);
  kept.push_back(std::move(object));
}

} // namespace missive::actors
