#include "runtime/windows/layout_code.hpp"

#include "runtime/collectives/vote.hpp"
#include "runtime/datatypes/composition.hpp"
#include "runtime/protocols/frames.hpp"

#include <algorithm>
#include <unordered_map>

// The code lists each distinct type after its parts, as a `composition` with an extent: extent,
// blocks, stride, and the lists of displacements, lengths and types, each after its size. Types are
// numbered in that order from 1; 0 is a byte.

namespace missive::windows {
namespace {

using words = std::vector<std::int64_t>;

/// Longer codes aren't worth the memory that remembering them takes.
constexpr std::size_t longest_remembered = 1 << 20;

class encoder {
public:
  /// Returns the type's number.
  std::int64_t add(const datatype& type) {
    if (const auto known = numbers_.find(&type); known != numbers_.end())
      return known->second;
    if (type.is_one_run() || type.size() == 0) {
      code.insert(code.end(), {type.extent(), 1, 0, 1, type.true_lower_bound(), 1,
                               static_cast<std::int64_t>(type.size()), 1, 0});
    } else {
      const composition& parts = *type.parts();
      words types;
      for (const datatype_ref& part : parts.types)
        types.push_back(add(*part));
      code.insert(code.end(),
                  {type.extent(), static_cast<std::int64_t>(parts.blocks), parts.stride});
      append(parts.displacements);
      append(parts.lengths);
      append(types);
    }
    const auto number = static_cast<std::int64_t>(numbers_.size() + 1);
    return numbers_[&type] = number;
  }

  words code;

private:
  void append(const words& list) {
    code.push_back(static_cast<std::int64_t>(list.size()));
    code.insert(code.end(), list.begin(), list.end());
  }

  std::unordered_map<const datatype*, std::int64_t> numbers_;
};

class reader {
public:
  explicit reader(std::span<const std::byte> code) noexcept : rest_(code) {}

  [[nodiscard]] datatype_ref read_all() {
    while (!rest_.empty())
      types_.push_back(read_type());
    return types_.back();
  }

private:
  std::int64_t read_word() {
    const auto word = read_as<std::int64_t>(rest_.data(), rest_.size());
    rest_ = rest_.subspan(sizeof word);
    return word;
  }

  words read_list() {
    const auto size = static_cast<std::size_t>(read_word());
    if (size > rest_.size() / sizeof(std::int64_t))
      fail_malformed_frame();
    words list(size);
    std::ranges::generate(list, [&] { return read_word(); });
    return list;
  }

  datatype_ref read_type() {
    const std::int64_t extent = read_word();
    auto parts = std::make_unique<composition>();
    parts->blocks = static_cast<std::size_t>(read_word());
    parts->stride = read_word();
    parts->displacements = read_list();
    parts->lengths = read_list();
    for (const std::int64_t number : read_list()) {
      if (static_cast<std::size_t>(number) >= types_.size())
        fail_malformed_frame();
      parts->types.push_back(types_[static_cast<std::size_t>(number)]);
    }
    const std::size_t listed = parts->is_strided() ? 1 : parts->displacements.size();
    const auto suits = [&](std::size_t size) { return size == 1 || size == listed; };
    if (!suits(parts->lengths.size()) || !suits(parts->types.size()) ||
        (!parts->is_strided() && parts->blocks != listed) || std::ranges::min(parts->lengths) < 0)
      fail_malformed_frame();
    datatype::summary facts = summarize(*parts);
    facts.lower_bound = 0;
    facts.extent = extent;
    return make_ref<datatype>(facts, std::move(parts));
  }

  std::span<const std::byte> rest_;
  std::vector<datatype_ref> types_{&collectives::byte_type()};
};

} // namespace

words encode_layout(const datatype& type) {
  encoder writer;
  writer.add(type);
  return std::move(writer.code);
}

datatype_ref layout_decoder::decode(std::span<const std::byte> code) {
  for (const entry& known : recent_)
    if (known.code.size() == code.size() &&
        std::memcmp(known.code.data(), code.data(), code.size()) == 0)
      return known.type;
  datatype_ref type = reader(code).read_all();
  if (type->size() == 0)
    fail_malformed_frame();
  type->commit();
  if (code.size() <= longest_remembered)
    recent_[next_++ % recent_.size()] = {{code.begin(), code.end()}, type};
  return type;
}

} // namespace missive::windows
