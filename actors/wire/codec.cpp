#include "actors/wire/codec.hpp"

#include "actors/wire/signature.hpp"

#include <caf/actor_system.hpp>

namespace missive::actors {
namespace {

using caf::sec;
using detail::shared_bytes;

/// Smaller buffers are cheaper to copy into the frame.
constexpr std::size_t smallest_attachment = 1 << 10;
/// In a buffer's size: its bytes are the next attachment.
constexpr std::uint32_t attached = UINT32_MAX;
/// Elements of an empty type take no bytes, and so escape the check against what is left.
constexpr std::size_t most_empty_elements = 1 << 20;
constexpr std::string_view empty_message = "@<>";

caf::error too_large() {
  return failure(sec::invalid_argument,
                 "the message is too large: its values take more than {} MiB. Put bulk data in a "
                 "missive::actors::buffer, which has no limit",
                 largest_serialized >> 20);
}

caf::error truncated(std::size_t wanted, std::size_t left) {
  return failure(sec::end_of_stream, "the message is truncated: it has {} bytes left, not {}", left,
                 wanted);
}

caf::error unreachable_gpu() {
  return failure(sec::unexpected_message, "a device_buffer travels only in a message to an actor");
}

} // namespace

caf::error nesting::enter_message() {
  if (++messages_ > deepest_message)
    return failure(sec::invalid_argument, "the message nests more than {} messages in each other",
                   deepest_message);
  return {};
}

caf::error nesting::enter_sequence() const {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (here < base_ && base_ - here > largest_recursion)
    return failure(sec::invalid_argument,
                   "the message nests its containers too deeply: they need over {} KiB of stack",
                   largest_recursion >> 10);
  return {};
}

caf::error writer::begin_object(std::uint16_t& type_number, std::string& name) {
  return caf::error::eval([&] { return note(depth_.enter_message()); },
                          [&] { return (*this)(type_number, name); });
}

caf::error writer::begin_sequence(std::size_t& length) {
  if (length >= attached)
    return note(too_large());
  auto narrow = static_cast<std::uint32_t>(length);
  return caf::error::eval([&] { return note(depth_.enter_sequence()); },
                          [&] { return number(narrow); });
}

caf::error writer::apply_raw(std::size_t size, void* data) {
  const std::size_t before = bytes_.size();
  if (size > largest_serialized - before) [[unlikely]]
    return note(too_large());
  bytes_.resize(before + size, boost::container::default_init);
  std::copy_n(static_cast<const std::byte*>(data), size, bytes_.data() + before);
  return {};
}

caf::error writer::write_buffer(const shared_bytes& data) {
  std::size_t size = data.view().size();
  if (attachments_ == nullptr && data.is_on_gpu())
    return note(unreachable_gpu());
  if (attachments_ == nullptr || (size < smallest_attachment && !data.is_on_gpu()))
    return caf::error::eval([&] { return begin_sequence(size); },
                            [&] { return apply_raw(size, data.view().data()); });
  attachments_->push_back(data);
  std::uint32_t mark = attached;
  return number(mark);
}

caf::error reader::begin_object(std::uint16_t& type_number, std::string& name) {
  if (caf::error problem = (*this)(type_number, name))
    return problem;
  // CAF doesn't end an empty message when it loads one.
  if (name == empty_message)
    return {};
  const caf::actor_system& system = context()->system();
  // The name is the empty message's, then each type's after a plus.
  for (std::size_t plus = name.find('+'); plus != std::string::npos;) {
    const std::size_t start = std::exchange(plus, name.find('+', plus + 1)) + 1;
    const std::string type = name.substr(start, plus - start);
    if (!type.starts_with('@') && !system.types().make_value(type))
      return note(unknown_here(type));
  }
  return note(depth_.enter_message());
}

caf::error reader::begin_sequence(std::size_t& length) {
  std::uint32_t narrow = 0;
  if (caf::error problem = number(narrow))
    return problem;
  length = narrow;
  // CAF allocates before it reads. A `vector<bool>` has eight elements to a byte.
  if (length > 8 * bytes_.size() + most_empty_elements)
    return note(truncated(length, bytes_.size()));
  return note(depth_.enter_sequence());
}

caf::error reader::apply_raw(std::size_t size, void* data) {
  if (size > bytes_.size()) [[unlikely]]
    return note(truncated(size, bytes_.size()));
  std::ranges::copy(take_bytes(bytes_, size), static_cast<std::byte*>(data));
  return {};
}

caf::error reader::read_buffer(shared_bytes& data) {
  std::uint32_t size = 0;
  if (caf::error problem = number(size))
    return problem;
  if (size == attached && !attachments_.empty()) {
    data = std::move(attachments_.front());
    attachments_ = attachments_.subspan(1);
  } else if (size <= bytes_.size()) {
    data = shared_bytes(take_bytes(bytes_, size));
  } else {
    return note(truncated(size, bytes_.size()));
  }
  return {};
}

// A program may also save a buffer with one of CAF's own serialisers.

caf::error shared_bytes::save(caf::serializer& sink) const {
  if (typeid(sink) == typeid(writer))
    return static_cast<writer&>(sink).write_buffer(*this);
  if (is_on_gpu())
    return unreachable_gpu();
  std::size_t size = view_.size();
  return caf::error::eval([&] { return sink.begin_sequence(size); },
                          [&] { return sink.apply_raw(size, view_.data()); },
                          [&] { return sink.end_sequence(); });
}

caf::error shared_bytes::load(caf::deserializer& source, std::size_t width, bool wants_gpu) {
  std::size_t size = 0;
  const auto fill = [&] {
    return source.apply_raw(size, (*this = shared_bytes(size)).view_.data());
  };
  caf::error problem = typeid(source) == typeid(reader)
                           ? static_cast<reader&>(source).read_buffer(*this)
                           : caf::error::eval([&] { return source.begin_sequence(size); }, fill,
                                              [&] { return source.end_sequence(); });
  if (!problem && !view_.empty() && is_on_gpu() != wants_gpu)
    return failure(sec::runtime_error, "a device_buffer did not reach this rank's GPU");
  if (!problem && view_.size() % width != 0)
    return failure(sec::end_of_stream,
                   "a buffer of {} bytes has no whole number of {}-byte elements", view_.size(),
                   width);
  return problem;
}

} // namespace missive::actors
