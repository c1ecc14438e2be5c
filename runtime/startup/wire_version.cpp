#include "runtime/startup/wire.hpp"

namespace missive::wire {

// In a file of its own, the text stays in one piece, where `strings` and the tests find it.
const std::string_view version = MISSIVE_VERSION " (wire protocol 3)";

} // namespace missive::wire
