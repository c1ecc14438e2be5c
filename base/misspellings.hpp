#pragma once

#include <string>

namespace missive {

/// A line for each variable of the environment that is no setting but looks like one, with the
/// setting that was probably meant. Empty if there is none.
[[nodiscard]] std::string describe_misspellings();

} // namespace missive
