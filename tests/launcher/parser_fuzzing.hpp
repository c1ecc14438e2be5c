#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

/// Gives the bytes after the first to the parser that the first one chooses. It must either accept
/// them or throw `missive::error`, which ends here. This is also the entry point for libFuzzer.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace missive {

/// Whether the parser accepted them.
bool parses(std::string_view input);

/// An input that is accepted, for each parser.
[[nodiscard]] std::vector<std::string> valid_parser_inputs();

} // namespace missive
