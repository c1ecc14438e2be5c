#include "mpi_shim/info/info.hpp"

#include "mpi_shim/environment/environment.hpp"
#include "mpi_shim/gpu/queries.hpp"
#include "runtime/instance.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace missive::mpi {
namespace {

/// Only MPICH's limit leaves out the terminator.
constexpr std::size_t longest_key =
    MPI_MAX_INFO_KEY - (std::string_view(abi::name) == "MPICH" ? 0 : 1);

void check_key(std::string_view key) {
  if (key.empty() || key.size() > longest_key)
    reject(MPI_ERR_INFO_KEY, "key has {} characters, but must have from 1 to {}", key.size(),
           longest_key);
}

/// The caller holds the lock.
auto find_entry(info_object& info, std::string_view key) {
  check_key(key);
  return std::ranges::find(info.entries, key, &info_entry::key);
}

/// Only what is the same before and after `MPI_Init`.
std::vector<info_entry> describe_environment(std::span<char*> arguments) {
  std::vector<info_entry> entries;
  const auto add = [&](const char* key, std::string_view value) {
    entries.push_back({key, std::string(value.substr(0, MPI_MAX_INFO_VAL))});
  };
  add("command", arguments.empty() ? program_invocation_name : arguments.front());
  if (arguments.size() > 1) {
    std::string joined = arguments[1];
    for (const char* word : arguments.subspan(2))
      joined.append(" ").append(word);
    add("argv", joined);
  }
  if (utsname system{}; uname(&system) == 0) {
    add("host", system.nodename);
    add("arch", system.machine);
  }
  if (std::array<char, PATH_MAX> folder{}; getcwd(folder.data(), folder.size()) != nullptr)
    add("wdir", folder.data());
  return entries;
}

} // namespace

info_object* info_object::make_predefined(MPI_Info handle) {
  if (handle != MPI_INFO_ENV)
    return nullptr;
  std::vector<info_entry> entries = describe_environment({});
  if (current_stage() != lifetime::before_init) {
    entries.push_back(memory_kinds());
    entries.push_back({"maxprocs", std::to_string(process.runtime->launcher().info().size)});
    entries.push_back({"thread_level", thread_level_name(process.thread_level)});
  }
  return new info_object(std::move(entries));
}

std::optional<std::string> info_object::find(std::string_view key) {
  const std::lock_guard guard(lock);
  const auto found = find_entry(*this, key);
  return found != entries.end() ? std::optional(found->value) : std::nullopt;
}

hints to_hints(argument<MPI_Info> info) {
  return {to_nullable<info_object>(info)};
}

MPI_Info info_create() {
  return make_handle<info_object>();
}

MPI_Info info_create_env(std::span<char*> arguments) {
  return make_handle<info_object>(describe_environment(arguments));
}

MPI_Info info_dup(info_object& info) {
  std::unique_lock guard(info.lock);
  std::vector<info_entry> entries = info.entries;
  guard.unlock();
  return make_handle<info_object>(std::move(entries));
}

void info_set(info_object& info, std::string_view key, std::string_view value) {
  if (value.size() > MPI_MAX_INFO_VAL)
    reject(MPI_ERR_INFO_VALUE, "value has {} characters, but may have at most {}", value.size(),
           MPI_MAX_INFO_VAL);
  const std::lock_guard guard(info.lock);
  if (const auto found = find_entry(info, key); found != info.entries.end())
    found->value = value;
  else
    info.entries.push_back({std::string(key), std::string(value)});
}

void info_delete(info_object& info, std::string_view key) {
  const std::lock_guard guard(info.lock);
  const auto found = find_entry(info, key);
  if (found == info.entries.end())
    reject(MPI_ERR_INFO_NOKEY, "key is \"{}\", which info doesn't have", key);
  info.entries.erase(found);
}

bool info_get(info_object& info, std::string_view key, std::int64_t length, text_buffer value) {
  const std::optional<std::string> found = info.find(key);
  if (found)
    text_buffer{value.data, length + 1}.write(*found);
  return found.has_value();
}

bool info_get_string(info_object& info, std::string_view key, int& capacity, char* value) {
  const text_buffer room{value, to_length({capacity, "buflen"}, MPI_ERR_ARG)};
  if (value == nullptr && capacity != 0)
    reject_null("value");
  const std::optional<std::string> found = info.find(key);
  if (found) {
    room.write(*found);
    capacity = static_cast<int>(found->size()) + 1;
  }
  return found.has_value();
}

bool info_get_valuelen(info_object& info, std::string_view key, int& length) {
  const std::optional<std::string> found = info.find(key);
  if (found)
    length = static_cast<int>(found->size());
  return found.has_value();
}

int info_get_nkeys(info_object& info) {
  const std::lock_guard guard(info.lock);
  return static_cast<int>(info.entries.size());
}

void info_get_nthkey(info_object& info, int position, text_buffer key) {
  const std::lock_guard guard(info.lock);
  if (static_cast<std::size_t>(position) >= info.entries.size())
    reject(MPI_ERR_ARG, "n is {}, but info has {} keys", position, info.entries.size());
  // A caller has room for the longest key and its terminator.
  text_buffer{key.data, key.capacity + 1}.write(info.entries[position].key);
}

} // namespace missive::mpi
