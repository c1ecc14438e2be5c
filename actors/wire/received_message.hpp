#pragma once

#include "actors/remote/account.hpp"
#include "actors/wire/codec.hpp"
#include "actors/wire/signature.hpp"

#include <caf/mailbox_element.hpp>

namespace missive::actors {

/// A message from another rank, in one allocation with its numbers. Destroying it gives its sender
/// room for more.
class received_message final : public caf::mailbox_element, public caf::type_erased_tuple {
public:
  using pointer = std::unique_ptr<received_message, caf::detail::disposer>;

  /// `types` must outlive it. Set `mid` and `cost`, and call one of the `fill`s.
  [[nodiscard]] static pointer make(const signature& types, caf::strong_actor_ptr from,
                                    ref<account> debtor) {
    void* const memory =
        ::operator new(sizeof(received_message) + types.elements.size() * sizeof(slot));
    return pointer(::new (memory) received_message(types, std::move(from), std::move(debtor)));
  }
  static void operator delete(void* memory) noexcept { ::operator delete(memory); }
  ~received_message() override;

  /// `values` has the signature's `plain_size`.
  void fill(const std::byte* values) noexcept {
    slot* place = slots();
    for (const signature::element& element : types_.elements) {
      copy_plain(place++, values, element.plain_size);
      values += element.plain_size;
    }
  }
  [[nodiscard]] caf::error fill(reader& source);

  type_erased_tuple& content() override { return *this; }
  const type_erased_tuple& content() const override { return *this; }
  caf::message move_content_to_message() override;
  caf::message copy_content_to_message() const override;

  std::size_t size() const noexcept override { return types_.elements.size(); }
  std::uint32_t type_token() const noexcept override { return types_.token; }
  caf::rtti_pair type(std::size_t index) const noexcept override {
    return types_.elements[index].type;
  }
  const void* get(std::size_t index) const noexcept override;
  void* get_mutable(std::size_t index) override { return const_cast<void*>(get(index)); }
  std::string stringify(std::size_t index) const override { return copy(index)->stringify(); }
  caf::type_erased_value_ptr copy(std::size_t index) const override;
  caf::error save(std::size_t index, caf::serializer& sink) const override;
  caf::error load(std::size_t index, caf::deserializer& source) override;

  /// What it took from its sender's window.
  std::size_t cost = 0;

private:
  union slot {
    std::uint64_t plain;
    /// Owned.
    caf::type_erased_value* boxed;
  };

  received_message(const signature& types, caf::strong_actor_ptr from, ref<account> debtor)
      : mailbox_element(std::move(from), {}, {}), types_(types), debtor_(std::move(debtor)) {
    if (!types.plain_size)
      std::uninitialized_fill_n(slots(), size(), slot{.boxed = nullptr});
  }

  [[nodiscard]] slot* slots() const noexcept {
    return reinterpret_cast<slot*>(const_cast<received_message*>(this) + 1);
  }
  [[nodiscard]] bool is_plain(std::size_t index) const noexcept {
    return types_.elements[index].plain_size != 0;
  }

  const signature& types_;
  ref<account> debtor_;
};

} // namespace missive::actors
