#include "mpi_shim/tool/events.hpp"

#include "mpi_shim/tool/enumerations.hpp"
#include "runtime/progress/statistics.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstring>
#include <memory>

namespace missive::mpi {
namespace {

struct named {
  std::string_view name;
  std::string_view help;
};

constexpr std::array sources{named{"clock", "The host's monotonic clock, which MPI_Wtime reads."}};

/// Its elements are all of type `MPI_COUNT`.
struct event_type : named {
  int elements;
  enumeration_name element_names;
};

constexpr std::array event_types{
    event_type{{"error_raised", "A call has failed, and its error handler is about to run."},
               2,
               enumeration_name::error_elements},
    event_type{{"thread_woke", "A waiting thread has slept."}, 1, enumeration_name::wake_elements}};
constexpr const event_type& error_raised = event_types[0];
constexpr const event_type& thread_woke = event_types[1];

struct occurrence {
  MPI_Count time;
  std::span<const MPI_Count> elements;
};

/// What the calling thread's callback is running for.
constinit thread_local occurrence* current = nullptr;

struct listener {
  MPI_T_event_cb_function* on_event;
  void* user_data;
};

/// Callbacks that are running share it, so it ends after the last of them.
struct registration {
  explicit registration(const event_type& chosen) noexcept : type(chosen) {}
  registration(const registration&) = delete;
  registration& operator=(const registration&) = delete;

  ~registration() {
    if (on_free != nullptr)
      on_free(handle, MPI_T_CB_REQUIRE_THREAD_SAFE, free_data);
  }

  const event_type& type;
  MPI_T_event_registration handle{};
  std::map<MPI_T_cb_safety, listener> listeners;
  /// Events for which no listener was safe enough.
  MPI_Count dropped = 0;
  MPI_T_event_dropped_cb_function* on_dropped = nullptr;
  MPI_T_event_free_cb_function* on_free = nullptr;
  void* free_data = nullptr;
};

auto& registrations() {
  return process_wide<tool_handles<MPI_T_event_registration, std::shared_ptr<registration>>>();
}

constinit std::atomic<bool> has_listeners = false;

/// What one registration is told, outside the lock.
struct notice {
  notice(std::shared_ptr<registration> target, listener chosen)
      : receiver(std::move(target)), hearer(chosen), dropped(std::exchange(receiver->dropped, 0)),
        on_dropped(receiver->on_dropped) {}

  void report_dropped(MPI_T_cb_safety safety) const {
    if (dropped != 0 && on_dropped != nullptr)
      on_dropped(dropped, receiver->handle, 0, safety, hearer.user_data);
  }

  std::shared_ptr<registration> receiver;
  listener hearer;
  MPI_Count dropped;
  MPI_T_event_dropped_cb_function* on_dropped;
};

MPI_Count now() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::vector<notice> notices_for(const event_type& type, MPI_T_cb_safety safety) try {
  std::vector<notice> notices;
  const tool_call call;
  for (const auto& [handle, target] : registrations().objects) {
    if (&target->type != &type || target->listeners.empty())
      continue;
    const auto safe_enough = target->listeners.lower_bound(safety);
    if (safe_enough != target->listeners.end())
      notices.emplace_back(target, safe_enough->second);
    else
      ++target->dropped;
  }
  return notices;
} catch (const failure&) {
  // Another thread has just finalized the tool interface.
  return {};
}

void announce(const event_type& type, MPI_T_cb_safety safety, std::span<const MPI_Count> elements) {
  if (!has_listeners.load(std::memory_order_relaxed) || current != nullptr)
    return;
  occurrence event{now(), elements};
  for (const notice& next : notices_for(type, safety)) {
    current = &event;
    next.report_dropped(safety);
    next.hearer.on_event(reinterpret_cast<MPI_T_event_instance>(&event), next.receiver->handle,
                         safety, next.hearer.user_data);
    current = nullptr;
  }
}

// Threads that the program doesn't know of may wait too.
void announce_wake(std::uint64_t nanoseconds) {
  announce(thread_woke, MPI_T_CB_REQUIRE_THREAD_SAFE,
           std::array{static_cast<MPI_Count>(nanoseconds)});
}

const occurrence& to_occurrence(MPI_T_event_instance handle) {
  if (current == nullptr || handle != reinterpret_cast<MPI_T_event_instance>(current))
    reject(MPI_T_ERR_INVALID_HANDLE, "event_instance is valid only during its callback");
  return *current;
}

void check_safety(MPI_T_cb_safety safety) {
  if (safety != MPI_T_CB_REQUIRE_NONE && safety != MPI_T_CB_REQUIRE_MPI_RESTRICTED &&
      safety != MPI_T_CB_REQUIRE_THREAD_SAFE && safety != MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE)
    reject(MPI_T_ERR_INVALID, "cb_safety is not a level of safety");
}

} // namespace

void announce_error(int error_class, int code) {
  const bool is_alone =
      current_stage() == lifetime::running && process.thread_level != MPI_THREAD_MULTIPLE;
  announce(error_raised, is_alone ? MPI_T_CB_REQUIRE_MPI_RESTRICTED : MPI_T_CB_REQUIRE_THREAD_SAFE,
           std::array<MPI_Count, 2>{error_class, code});
}

void free_event_registrations() noexcept {
  has_listeners = false;
  sleeping.on_wake = nullptr;
  registrations().objects.clear();
}

int t_source_get_num() {
  const tool_call call;
  return sources.size();
}

void t_source_get_info(int index, char* name, int* name_length, char* help, int* help_length,
                       MPI_T_source_order* ordering, MPI_Count* ticks_a_second,
                       MPI_Count* most_ticks, MPI_Info* info) {
  const tool_call call;
  const named& source = entry_at(sources, index);
  store_text(name, name_length, source.name);
  store_text(help, help_length, source.help);
  store(ordering, MPI_T_SOURCE_UNORDERED);
  store(ticks_a_second, std::nano::den);
  store(most_ticks, INT64_MAX);
  store_hints(info);
}

MPI_Count t_source_get_timestamp(int index) {
  const tool_call call;
  static_cast<void>(entry_at(sources, index));
  return now();
}

int t_event_get_num() {
  const tool_call call;
  return event_types.size();
}

int t_event_get_index(std::string_view name) {
  const tool_call call;
  return index_of(event_types, name);
}

void t_event_get_info(int index, char* name, int* name_length, int* verbosity, MPI_Datatype* types,
                      MPI_Aint* displacements, int* elements, MPI_T_enum* enumeration,
                      MPI_Info* info, char* help, int* help_length, int* binding) {
  const tool_call call;
  const event_type& type = entry_at(event_types, index);
  store_text(name, name_length, type.name);
  store_text(help, help_length, type.help);
  store(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  const int room = elements != nullptr ? std::min(*elements, type.elements) : 0;
  for (int element = 0; element < room; ++element) {
    if (types != nullptr)
      types[element] = MPI_COUNT;
    if (displacements != nullptr)
      displacements[element] = element * MPI_Aint{sizeof(MPI_Count)};
  }
  store(elements, type.elements);
  store(enumeration, enumeration_handle(type.element_names));
  store_hints(info);
  store(binding, MPI_T_BIND_NO_OBJECT);
}

MPI_T_event_registration t_event_handle_alloc(int index, void* /*bound_object*/, hints /*unused*/) {
  const tool_call call;
  const auto made = std::make_shared<registration>(entry_at(event_types, index));
  return made->handle = registrations().add(made);
}

void t_event_handle_free(MPI_T_event_registration handle, void* user_data,
                         MPI_T_event_free_cb_function* on_free) {
  const notice last = [&] {
    const tool_call call;
    std::shared_ptr<registration> freed = registrations().take(handle);
    freed->on_free = on_free;
    freed->free_data = user_data;
    const listener safest =
        freed->listeners.empty() ? listener{} : freed->listeners.rbegin()->second;
    return notice(std::move(freed), safest);
  }();
  last.report_dropped(MPI_T_CB_REQUIRE_MPI_RESTRICTED);
}

void t_event_handle_set_info(MPI_T_event_registration handle, hints /*unused*/) {
  const tool_call call;
  static_cast<void>(registrations().at(handle));
}

MPI_Info t_event_handle_get_info(MPI_T_event_registration handle) {
  t_event_handle_set_info(handle, {});
  return info_create();
}

void t_event_register_callback(MPI_T_event_registration handle, MPI_T_cb_safety safety,
                               hints /*unused*/, void* user_data,
                               MPI_T_event_cb_function* on_event) {
  const tool_call call;
  registration& target = *registrations().at(handle);
  check_safety(safety);
  if (on_event == nullptr) {
    target.listeners.erase(safety);
    return;
  }
  target.listeners[safety] = {on_event, user_data};
  has_listeners = true;
  sleeping.on_wake = announce_wake;
}

void t_event_callback_set_info(MPI_T_event_registration handle, MPI_T_cb_safety safety,
                               hints wishes) {
  t_event_handle_set_info(handle, wishes);
  check_safety(safety);
}

MPI_Info t_event_callback_get_info(MPI_T_event_registration handle, MPI_T_cb_safety safety) {
  t_event_callback_set_info(handle, safety, {});
  return info_create();
}

void t_event_set_dropped_handler(MPI_T_event_registration handle,
                                 MPI_T_event_dropped_cb_function* on_dropped) {
  const tool_call call;
  registrations().at(handle)->on_dropped = on_dropped;
}

void t_event_read(MPI_T_event_instance handle, int element, void* value) {
  required(argument{static_cast<MPI_Count*>(value), "buffer"}) =
      entry_at(to_occurrence(handle).elements, element);
}

void t_event_copy(MPI_T_event_instance handle, void* values) {
  const std::span<const MPI_Count> elements = to_occurrence(handle).elements;
  std::memcpy(&required(argument{static_cast<char*>(values), "buffer"}), elements.data(),
              elements.size_bytes());
}

MPI_Count t_event_get_timestamp(MPI_T_event_instance handle) {
  return to_occurrence(handle).time;
}

int t_event_get_source(MPI_T_event_instance handle) {
  to_occurrence(handle);
  return 0;
}

} // namespace missive::mpi
