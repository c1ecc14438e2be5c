#pragma once

#include <span>

// The commands of `missive`. Each gets its own name and what follows, and returns the exit status.

namespace missive {

int run_doctor(std::span<char*> arguments);
int run_exec(std::span<char*> arguments);
int run_inspect(std::span<char*> arguments);
int run_settings(std::span<char*> arguments);

} // namespace missive
