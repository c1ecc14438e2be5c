#include "mpi_shim/errors/codes.hpp"

#include "mpi_shim/core/process.hpp"
#include "mpi_shim/errors/classes.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace missive::mpi {
namespace {

// Open MPI returns bare classes, so programs built for it compare codes with them. A class then has
// the message of its latest error.
#ifdef OPEN_MPI
constexpr bool codes_are_classes = true;
#else
constexpr bool codes_are_classes = false;
#endif

// A code with a message is this flag, a serial number and a class. That keeps it apart from added
// codes, whether MPI_ERR_LASTCODE is far below it or, as in MPICH's ABI, just above.
constexpr int message_flag = 1 << 29;
constexpr int class_range = 1 << 12;
constexpr int serial_range = 1 << 16;

struct message {
  int code = 0;
  std::string text;
};

struct added_code {
  int error_class;
  std::string text;
};

struct registry {
  std::mutex lock;
  std::array<message, 256> recent;
  int next_serial = 0;
  std::map<int, added_code> added;
  int last_class = MPI_ERR_LASTCODE;

  message& place_of(int code) {
    return recent[(codes_are_classes ? code : code / class_range) % recent.size()];
  }

  /// `error_class` is none for a new class.
  int add(std::optional<int> error_class) {
    const int code = (added.empty() ? MPI_ERR_LASTCODE : added.rbegin()->first) + 1;
    added[code].error_class = error_class.value_or(code);
    return code;
  }

  added_code& at(int code) {
    const auto found = added.find(code);
    if (found == added.end())
      reject(MPI_ERR_ARG, "{} is not an error class or code that the program added", code);
    return found->second;
  }

  void remove(int code) {
    if (!at(code).text.empty())
      reject(MPI_ERR_ARG, "{} still has a string; call MPI_Remove_error_string first", code);
    added.erase(code);
  }
};

const predefined_class* find_predefined(int value) {
  const auto* const found = std::ranges::find(predefined_classes, value, &predefined_class::value);
  return found != predefined_classes.end() ? found : nullptr;
}

bool has_message(int code) {
  return code / (class_range * serial_range) == message_flag / (class_range * serial_range);
}

template <class Action>
auto with_registry(Action action) {
  auto& codes = process_wide<registry>();
  const std::lock_guard guard(codes.lock);
  return action(codes);
}

} // namespace

int last_predefined_class() noexcept {
  return std::ranges::max(predefined_classes, {}, &predefined_class::value).value;
}

std::string class_name(int error_class) {
  const predefined_class* const known = find_predefined(error_class);
  return known != nullptr ? known->name.data() : format("error class {}", error_class);
}

int attach_message(int code, std::string message) {
  if (code == MPI_ERR_IN_STATUS || find_predefined(code) == nullptr)
    return code;
  return with_registry([&](registry& codes) {
    if (!codes_are_classes)
      code += message_flag + codes.next_serial * class_range;
    codes.next_serial = (codes.next_serial + 1) % serial_range;
    codes.place_of(code) = {code, std::move(message)};
    return code;
  });
}

std::optional<int> find_class(int code) {
  if (const auto* const known = find_predefined(has_message(code) ? code % class_range : code))
    return known->value;
  if (code == MPI_ERR_LASTCODE)
    return code;
  return with_registry([&](registry& codes) -> std::optional<int> {
    const auto found = codes.added.find(code);
    return found != codes.added.end() ? std::optional(found->second.error_class) : std::nullopt;
  });
}

std::string describe_code(int code) {
  const predefined_class* const known = find_predefined(find_class(code).value_or(-1));
  return with_registry([&](registry& codes) -> std::string {
    if (const auto found = codes.added.find(code); found != codes.added.end())
      return found->second.text;
    if (known == nullptr)
      return format("error code {}", code);
    const bool remembered = code != MPI_SUCCESS && codes.place_of(code).code == code;
    return format("{} ({})", remembered ? codes.place_of(code).text.c_str() : known->meaning.data(),
                  known->name.data());
  });
}

int& last_used_code() {
  return process_wide<registry>().last_class;
}

int error_class(int code) {
  const std::optional<int> found = find_class(code);
  if (!found)
    reject(MPI_ERR_ARG, "errorcode is {}, which is not an error code", code);
  return *found;
}

int error_string(int code, text_buffer text) {
  static_cast<void>(error_class(code));
  return text.write(describe_code(code));
}

int add_error_class() {
  return with_registry([](registry& codes) { return codes.last_class = codes.add(std::nullopt); });
}

int add_error_code(int added_to) {
  if (added_to == MPI_SUCCESS || find_class(added_to) != added_to)
    reject(MPI_ERR_ARG, "errorclass is {}, which is not an error class", added_to);
  return with_registry([&](registry& codes) { return codes.add(added_to); });
}

void add_error_string(int code, std::string_view text) {
  if (text.size() >= MPI_MAX_ERROR_STRING)
    reject(MPI_ERR_ARG, "string has {} characters, but at most {} fit", text.size(),
           MPI_MAX_ERROR_STRING - 1);
  with_registry([&](registry& codes) { codes.at(code).text = text; });
}

void remove_error_class(int removed) {
  with_registry([&](registry& codes) {
    if (codes.at(removed).error_class != removed)
      reject(MPI_ERR_ARG, "errorclass is {}, which is a code and not a class", removed);
    int last_class = MPI_ERR_LASTCODE;
    for (const auto& [code, entry] : codes.added) {
      if (code != removed && entry.error_class == removed)
        reject(MPI_ERR_ARG, "errorclass still has the code {}; remove that first", code);
      if (code != removed && entry.error_class == code)
        last_class = code;
    }
    codes.remove(removed);
    codes.last_class = last_class;
  });
}

void remove_error_code(int code) {
  with_registry([&](registry& codes) {
    if (codes.at(code).error_class == code)
      reject(MPI_ERR_ARG, "errorcode is {}, which is a class and not a code", code);
    codes.remove(code);
  });
}

void remove_error_string(int code) {
  with_registry([&](registry& codes) { codes.at(code).text.clear(); });
}

} // namespace missive::mpi
