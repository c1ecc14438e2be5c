#pragma once

#include "actors/support.hpp"
#include "actors/wire/records.hpp"

#include <missive/actors/buffer.hpp>

#include <boost/container/small_vector.hpp>
#include <caf/deserializer.hpp>
#include <caf/sec.hpp>
#include <caf/serializer.hpp>

#include <vector>

// Values travel in the sender's own representation, bit for bit. CAF's binary format loses NaN, -0
// and subnormals, and never returns from an infinity.

namespace missive::actors {

using attachment_list = std::vector<detail::shared_bytes>;

/// The most that a message's values may take, not counting its buffers.
inline constexpr std::size_t largest_serialized = std::size_t{256} << 20;
/// How many `caf::message`s may lie inside each other.
inline constexpr unsigned deepest_message = 64;
/// How much stack a recursive type may take.
inline constexpr std::size_t largest_recursion = 256 << 10;

/// Keeps nesting from overflowing the stack.
class nesting {
public:
  [[nodiscard]] caf::error enter_message();
  void leave_message() noexcept { --messages_; }
  /// CAF doesn't end every sequence that it begins, so this looks at the stack itself.
  [[nodiscard]] caf::error enter_sequence() const;

private:
  unsigned messages_ = 0;
  std::uintptr_t base_ = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
};

/// Gives every number the same treatment: `Self::apply_raw`.
template <class Self, class Processor>
class bit_for_bit : public Processor {
public:
  using Processor::Processor;

  /// What a finished step amounts to. CAF drops the errors of a message inside another value.
  [[nodiscard]] caf::error verdict(caf::error returned) {
    return first_problem_ ? std::move(first_problem_) : std::move(returned);
  }

  /// Runs a step that calls the user's `inspect`, and turns what it throws into an error.
  template <class Step>
  [[nodiscard]] caf::error run(Step step) try {
    return verdict(step());
  } catch (const std::exception& problem) {
    return error_with_text(caf::sec::runtime_error, problem.what());
  }

protected:
  caf::error apply_impl(std::int8_t& value) final { return number(value); }
  caf::error apply_impl(std::uint8_t& value) final { return number(value); }
  caf::error apply_impl(std::int16_t& value) final { return number(value); }
  caf::error apply_impl(std::uint16_t& value) final { return number(value); }
  caf::error apply_impl(std::int32_t& value) final { return number(value); }
  caf::error apply_impl(std::uint32_t& value) final { return number(value); }
  caf::error apply_impl(std::int64_t& value) final { return number(value); }
  caf::error apply_impl(std::uint64_t& value) final { return number(value); }
  caf::error apply_impl(float& value) final { return number(value); }
  caf::error apply_impl(double& value) final { return number(value); }
  caf::error apply_impl(long double& value) final { return number(value); }
  caf::error apply_impl(std::string& value) final { return text(value); }
  caf::error apply_impl(std::u16string& value) final { return text(value); }
  caf::error apply_impl(std::u32string& value) final { return text(value); }

  caf::error end_sequence() final { return {}; }
  caf::error end_object() final {
    depth_.leave_message();
    return {};
  }

  template <class T>
  caf::error number(T& value) {
    return static_cast<Self*>(this)->apply_raw(sizeof value, &value);
  }

  /// Every error passes through here.
  caf::error note(caf::error problem) {
    if (problem && !first_problem_) [[unlikely]]
      first_problem_ = problem;
    return problem;
  }

  nesting depth_;
  caf::error first_problem_;

private:
  template <class String>
  caf::error text(String& value) {
    auto& self = *static_cast<Self*>(this);
    std::size_t length = value.size();
    if (caf::error problem = self.begin_sequence(length))
      return problem;
    if constexpr (Processor::writes_state)
      value.resize(length);
    return self.apply_raw(length * sizeof(typename String::value_type), value.data());
  }
};

class writer final : public bit_for_bit<writer, caf::serializer> {
public:
  /// Large buffers are added to `attachments` if there is such a list, and else written out.
  writer(caf::execution_unit& context, attachment_list* attachments)
      : bit_for_bit(&context), attachments_(attachments) {}

  [[nodiscard]] byte_view bytes() const noexcept { return {bytes_.data(), bytes_.size()}; }

  caf::error begin_object(std::uint16_t& type_number, std::string& name) override;
  caf::error begin_sequence(std::size_t& length) override;
  caf::error apply_raw(std::size_t size, void* data) override;
  caf::error write_buffer(const detail::shared_bytes& data);

private:
  boost::container::small_vector<std::byte, 512> bytes_;
  attachment_list* attachments_;
};

class reader final : public bit_for_bit<reader, caf::deserializer> {
public:
  reader(caf::execution_unit& context, byte_view bytes,
         std::span<detail::shared_bytes> attachments = {})
      : bit_for_bit(&context), bytes_(bytes), attachments_(attachments) {}

  [[nodiscard]] std::size_t bytes_left() const noexcept { return bytes_.size(); }

  caf::error begin_object(std::uint16_t& type_number, std::string& name) override;
  caf::error begin_sequence(std::size_t& length) override;
  caf::error apply_raw(std::size_t size, void* data) override;
  caf::error read_buffer(detail::shared_bytes& data);

private:
  byte_view bytes_;
  std::span<detail::shared_bytes> attachments_;
};

} // namespace missive::actors
