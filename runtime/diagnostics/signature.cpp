#include "runtime/diagnostics/signature.hpp"

#include "runtime/datatypes/composition.hpp"

#include <algorithm>

namespace missive::diagnostics {
namespace {

constexpr std::uint32_t longest_run = (1U << 24) - 1;
/// Bounds the time that a message's check takes.
constexpr int most_steps = 1024;

class signer {
public:
  /// Returns false once there is no room or time for more.
  bool add(const datatype& type, std::size_t count) noexcept {
    if (count == 0 || type.size() == 0)
      return true;
    if (const auto& only = type.uniform_element(); only && !only->index)
      return add(only->value, count * (type.size() / size_of(only->value)));
    const composition& parts = *type.parts();
    for (; count > 0; --count)
      for (std::size_t block = 0; block < parts.blocks; ++block)
        if (++steps_ > most_steps || !add(parts.type(block), parts.length(block)))
          return false;
    return true;
  }

  signature result;

private:
  bool add(scalar kind, std::size_t count) noexcept {
    const auto code = static_cast<std::uint8_t>(kind);
    if (result.length == 0 || result.runs[result.length - 1].kind != code) {
      if (result.length == result.runs.size())
        return false;
      result.runs[result.length++] = {code, 0};
    }
    signature::run& last = result.runs[result.length - 1];
    const std::size_t total = last.count + count;
    last.count = std::min<std::size_t>(total, longest_run) & longest_run;
    return total <= longest_run;
  }

  int steps_ = 0;
};

/// A place in an array of a type.
class cursor {
public:
  explicit cursor(const signature& type) noexcept : type_(type) {}

  /// Also for a signature that makes no sense, as a peer sent it.
  [[nodiscard]] bool is_lost() const noexcept {
    return run_ >= type_.length || run_ >= type_.runs.size() ||
           type_.runs[run_].kind >= scalar_count || kind() == scalar::byte;
  }
  [[nodiscard]] scalar kind() const noexcept { return static_cast<scalar>(type_.runs[run_].kind); }
  /// How many more elements are of that kind.
  [[nodiscard]] std::uint64_t left() const noexcept {
    return is_uniform() ? UINT64_MAX : type_.runs[run_].count - passed_;
  }

  void skip(std::uint64_t count) noexcept {
    if (is_uniform() || (passed_ += count) < type_.runs[run_].count)
      return;
    passed_ = 0;
    if (++run_ == type_.length && type_.is_whole)
      run_ = 0;
  }

private:
  [[nodiscard]] bool is_uniform() const noexcept { return type_.is_whole && type_.length == 1; }

  const signature& type_;
  std::size_t run_ = 0;
  std::uint64_t passed_ = 0;
};

} // namespace

signature signature::of(const datatype& type) noexcept {
  signer walk;
  walk.result.is_whole = walk.add(type, 1);
  return walk.result;
}

std::optional<type_mismatch> compare(const signature& one, const signature& other,
                                     std::uint64_t bytes) noexcept {
  cursor first(one);
  cursor second(other);
  std::uint64_t element = 0;
  for (int step = 0; step < most_steps && bytes > 0 && !first.is_lost() && !second.is_lost();
       ++step) {
    if (first.kind() != second.kind())
      return type_mismatch{element, first.kind(), second.kind()};
    const std::size_t size = size_of(first.kind());
    const std::uint64_t count = std::min({first.left(), second.left(), ((bytes - 1) / size) + 1});
    bytes -= std::min(bytes, count * size);
    element += count;
    first.skip(count);
    second.skip(count);
  }
  return std::nullopt;
}

} // namespace missive::diagnostics
