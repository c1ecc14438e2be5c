#include "mpi_shim/windows/attributes.hpp"

#include "mpi_shim/communicators/groups.hpp"
#include "mpi_shim/sessions/sessions.hpp"

#include <algorithm>

namespace missive::mpi {
namespace {

bool is_boolean(std::string_view value) {
  return value == "true" || value == "false";
}

bool is_ordering(std::string_view value) {
  if (value == "none")
    return true;
  for (;; value.remove_prefix(4)) {
    const std::string_view word = value.substr(0, value.find(','));
    if (word != "rar" && word != "raw" && word != "war" && word != "waw")
      return false;
    if (word == value)
      return true;
  }
}

bool is_operation_promise(std::string_view value) {
  return value == "same_op" || value == "same_op_no_op";
}

bool is_number(std::string_view value) {
  return !value.empty() && value.find_first_not_of("0123456789") == std::string_view::npos;
}

struct known_hint {
  const char* key;
  const char* usual;
  bool (*accepts)(std::string_view);
  bool can_change;
};

constexpr std::array known_hints{
    known_hint{"no_locks", "false", is_boolean, true},
    known_hint{"accumulate_ordering", "rar,raw,war,waw", is_ordering, true},
    known_hint{"accumulate_ops", "same_op_no_op", is_operation_promise, true},
    known_hint{"mpi_accumulate_granularity", "0", is_number, true},
    known_hint{"same_size", "false", is_boolean, false},
    known_hint{"same_disp_unit", "false", is_boolean, false},
    known_hint{"alloc_shared_noncontig", "false", is_boolean, false}};

void apply(hints wishes, std::vector<info_entry>& settings, bool is_new) {
  for (std::size_t index = 0; index < known_hints.size(); ++index) {
    const known_hint& hint = known_hints[index];
    const std::optional<std::string> value = wishes.find(hint.key);
    if (value && hint.accepts(*value) && (is_new || hint.can_change))
      settings[index].value = *value;
  }
}

} // namespace

std::vector<info_entry> first_settings(hints wishes) {
  std::vector<info_entry> settings;
  settings.reserve(known_hints.size());
  for (const known_hint& hint : known_hints)
    settings.push_back({hint.key, hint.usual});
  apply(wishes, settings, true);
  return settings;
}

void win_set_info(window_object& win, hints wishes) {
  const std::lock_guard guard(win.lock);
  apply(wishes, win.settings, false);
}

MPI_Info win_get_info(window_object& win) {
  std::vector<info_entry> entries{memory_kinds_in(win.session.get())};
  const std::lock_guard guard(win.lock);
  entries.insert(entries.end(), win.settings.begin(), win.settings.end());
  return make_handle<info_object>(std::move(entries));
}

MPI_Group win_get_group(const window_object& win) {
  return make_group(win.core->team().members(), win.session);
}

bool win_get_attr(window_object& win, argument<int> keyval, void*& value) {
  if (keyval.value == MPI_WIN_BASE)
    value = win.own.base;
  else if (keyval.value == MPI_WIN_SIZE)
    value = &win.own.size;
  else if (keyval.value == MPI_WIN_DISP_UNIT)
    value = &win.own.disp_unit;
  else if (keyval.value == MPI_WIN_CREATE_FLAVOR)
    value = &win.own.flavor;
  else if (keyval.value == MPI_WIN_MODEL)
    value = &win.own.model;
  else
    return get_attribute(win, keyval, value);
  return true;
}

} // namespace missive::mpi
