#include "actors/wire/received_message.hpp"

#include <caf/detail/dynamic_message_data.hpp>
#include <caf/make_counted.hpp>

namespace missive::actors {

received_message::~received_message() {
  if (!types_.plain_size)
    for (std::size_t index = 0; index < size(); ++index)
      if (!is_plain(index))
        delete slots()[index].boxed;
  debtor_->repay(cost);
}

caf::error received_message::fill(reader& source) {
  for (std::size_t index = 0; index < size(); ++index) {
    const signature::element& element = types_.elements[index];
    slot& place = slots()[index];
    if (caf::error problem = is_plain(index)
                                 ? source.apply_raw(element.plain_size, &place)
                                 : (place.boxed = element.make().release())->load(source))
      return problem;
  }
  return {};
}

const void* received_message::get(std::size_t index) const noexcept {
  const slot& place = slots()[index];
  return is_plain(index) ? &place : place.boxed->get();
}

caf::type_erased_value_ptr received_message::copy(std::size_t index) const {
  if (!is_plain(index))
    return slots()[index].boxed->copy();
  caf::type_erased_value_ptr boxed = types_.elements[index].make();
  copy_plain(boxed->get_mutable(), get(index), types_.elements[index].plain_size);
  return boxed;
}

caf::error received_message::save(std::size_t index, caf::serializer& sink) const {
  return is_plain(index) ? copy(index)->save(sink) : slots()[index].boxed->save(sink);
}

caf::error received_message::load(std::size_t index, caf::deserializer& source) {
  if (!is_plain(index))
    return slots()[index].boxed->load(source);
  const caf::type_erased_value_ptr boxed = copy(index);
  caf::error problem = boxed->load(source);
  copy_plain(get_mutable(index), boxed->get(), types_.elements[index].plain_size);
  return problem;
}

caf::message received_message::copy_content_to_message() const {
  return caf::message::copy(*this);
}

// CAF may still look at a message that it has moved from, so fresh values stay behind.
caf::message received_message::move_content_to_message() {
  auto moved = caf::make_counted<caf::detail::dynamic_message_data>();
  for (std::size_t index = 0; index < size(); ++index)
    moved->append(is_plain(index)
                      ? copy(index)
                      : caf::type_erased_value_ptr(std::exchange(
                            slots()[index].boxed, types_.elements[index].make().release())));
  return caf::message(caf::detail::message_data::cow_ptr(std::move(moved)));
}

} // namespace missive::actors
