#include "mpi_shim/tool/performance_variables.hpp"

#include "mpi_shim/core/process.hpp"
#include "mpi_shim/tool/enumerations.hpp"
#include "runtime/progress/statistics.hpp"

#include <array>
#include <utility>

namespace missive::mpi {
namespace {

constexpr double nanoseconds_a_second = 1e9;

struct performance_variable {
  /// Counters and timers run only between a start and a stop. The others show the present.
  [[nodiscard]] bool accumulates() const noexcept {
    return variable_class == MPI_T_PVAR_CLASS_COUNTER || is_timer();
  }
  [[nodiscard]] bool is_timer() const noexcept { return variable_class == MPI_T_PVAR_CLASS_TIMER; }
  [[nodiscard]] bool is_state() const noexcept { return variable_class == MPI_T_PVAR_CLASS_STATE; }

  std::string_view name;
  int variable_class;
  std::uint64_t (*measure)();
  std::string_view help;
};

template <std::uint64_t queue_statistics::* Member>
std::uint64_t of_queues() {
  return current_stage() == lifetime::before_init ? 0 : inspect_queues(*process.actor).*Member;
}

constexpr std::array<performance_variable, 8> variables{{
    {"stage", MPI_T_PVAR_CLASS_STATE, [] { return static_cast<std::uint64_t>(current_stage()); },
     "Whether MPI_Init or a session is in force."},
    {"posted_receives", MPI_T_PVAR_CLASS_LEVEL, of_queues<&queue_statistics::posted_receives>,
     "Receives that no message has matched yet."},
    {"unmatched_messages", MPI_T_PVAR_CLASS_LEVEL, of_queues<&queue_statistics::held_messages>,
     "Messages that no receive has matched yet."},
    {"unmatched_bytes", MPI_T_PVAR_CLASS_LEVEL, of_queues<&queue_statistics::held_bytes>,
     "Bytes of such messages that this rank stores."},
    {"early_messages", MPI_T_PVAR_CLASS_COUNTER, of_queues<&queue_statistics::ever_held>,
     "Messages that had to be put aside because they came before their receive."},
    {"connected_peers", MPI_T_PVAR_CLASS_LEVEL, of_queues<&queue_statistics::peers>,
     "Other ranks of this job to which a channel is open."},
    {"sleeps", MPI_T_PVAR_CLASS_COUNTER, [] { return sleeping.times.load(); },
     "Times that a waiting thread gave up polling and slept."},
    {"time_asleep", MPI_T_PVAR_CLASS_TIMER, [] { return sleeping.nanoseconds.load(); },
     "Seconds that waiting threads slept."},
}};

/// What a handle names.
class meter {
public:
  explicit meter(const performance_variable& measured) noexcept : variable(measured) {}

  void start() {
    if (!started_at_)
      started_at_ = variable.measure();
  }

  void stop() {
    advance();
    started_at_.reset();
  }

  void read(void* target) {
    if (target == nullptr)
      reject_null("buf");
    advance();
    const std::uint64_t value = variable.accumulates() ? total_ : variable.measure();
    if (variable.is_state())
      *static_cast<int*>(target) = static_cast<int>(value);
    else if (variable.is_timer())
      *static_cast<double*>(target) = static_cast<double>(value) / nanoseconds_a_second;
    else
      *static_cast<unsigned long long*>(target) = value;
  }

  /// Forgets what `read` last gave, and nothing that has happened since.
  void forget_reading() noexcept { total_ = 0; }

  void set(std::uint64_t value) {
    advance();
    total_ = value;
  }

  const performance_variable& variable;

private:
  void advance() {
    if (started_at_) {
      const std::uint64_t now = variable.measure();
      total_ += now - std::exchange(*started_at_, now);
    }
  }

  std::uint64_t total_ = 0;
  std::optional<std::uint64_t> started_at_;
};

using meter_set = tool_handles<MPI_T_pvar_handle, meter>;

auto& sessions() {
  return process_wide<tool_handles<MPI_T_pvar_session, meter_set>>();
}

meter_set& meters_of(MPI_T_pvar_session session) {
  return sessions().at(session, MPI_T_ERR_INVALID_SESSION);
}

meter& accumulator(MPI_T_pvar_session session, MPI_T_pvar_handle handle, int error_class) {
  meter& found = meters_of(session).at(handle);
  if (!found.variable.accumulates())
    reject(error_class, "{} only shows the present", found.variable.name);
  return found;
}

void for_chosen(MPI_T_pvar_session session, MPI_T_pvar_handle handle, int error_class,
                void (*action)(meter&)) {
  const tool_call call;
  if (handle != MPI_T_PVAR_ALL_HANDLES)
    return action(accumulator(session, handle, error_class));
  for (auto& entry : meters_of(session).objects)
    if (entry.second.variable.accumulates())
      action(entry.second);
}

} // namespace

void free_performance_sessions() noexcept {
  sessions().objects.clear();
}

int t_pvar_get_num() {
  const tool_call call;
  return variables.size();
}

int t_pvar_get_index(std::string_view name, int variable_class) {
  const tool_call call;
  const int index = index_of(variables, name);
  if (variables[index].variable_class != variable_class)
    reject(MPI_T_ERR_INVALID_NAME, "{} is of another class", name);
  return index;
}

void t_pvar_get_info(int index, char* name, int* name_length, int* verbosity, int* variable_class,
                     MPI_Datatype* type, MPI_T_enum* enumeration, char* help, int* help_length,
                     int* binding, int* read_only, int* continuous, int* atomic) {
  const tool_call call;
  const performance_variable& variable = entry_at(variables, index);
  store_text(name, name_length, variable.name);
  store_text(help, help_length, variable.help);
  store(verbosity, MPI_T_VERBOSITY_USER_BASIC);
  store(variable_class, variable.variable_class);
  store(type, variable.is_timer() ? MPI_DOUBLE : MPI_UNSIGNED_LONG_LONG);
  store(enumeration, MPI_T_ENUM_NULL);
  if (variable.is_state()) {
    store(type, MPI_INT);
    store(enumeration, enumeration_handle(enumeration_name::stages));
  }
  store(binding, MPI_T_BIND_NO_OBJECT);
  store(read_only, !variable.accumulates());
  store(continuous, !variable.accumulates());
  store(atomic, variable.accumulates());
}

MPI_T_pvar_session t_pvar_session_create() {
  const tool_call call;
  return sessions().add({});
}

void t_pvar_session_free(MPI_T_pvar_session& session) {
  const tool_call call;
  sessions().take(session, MPI_T_ERR_INVALID_SESSION);
  session = MPI_T_PVAR_SESSION_NULL;
}

MPI_T_pvar_handle t_pvar_handle_alloc(MPI_T_pvar_session session, int index, void* /*bound_object*/,
                                      int& count) {
  const tool_call call;
  count = 1;
  return meters_of(session).add(meter(entry_at(variables, index)));
}

void t_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle& handle) {
  const tool_call call;
  meters_of(session).take(handle);
  handle = MPI_T_PVAR_HANDLE_NULL;
}

void t_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  for_chosen(session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP, [](meter& chosen) { chosen.start(); });
}

void t_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  for_chosen(session, handle, MPI_T_ERR_PVAR_NO_STARTSTOP, [](meter& chosen) { chosen.stop(); });
}

void t_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
  for_chosen(session, handle, MPI_T_ERR_PVAR_NO_WRITE, [](meter& chosen) { chosen.set(0); });
}

void t_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value) {
  const tool_call call;
  meters_of(session).at(handle).read(value);
}

void t_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void* value) {
  const tool_call call;
  meter& found = accumulator(session, handle, MPI_T_ERR_PVAR_NO_WRITE);
  found.read(value);
  found.forget_reading();
}

void t_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void* value) {
  const tool_call call;
  meter& found = accumulator(session, handle, MPI_T_ERR_PVAR_NO_WRITE);
  if (!found.variable.is_timer())
    return found.set(required(argument{static_cast<const unsigned long long*>(value), "buf"}));
  const double nanoseconds =
      required(argument{static_cast<const double*>(value), "buf"}) * nanoseconds_a_second;
  const bool fits = nanoseconds >= 0 && nanoseconds < static_cast<double>(INT64_MAX);
  if (!fits)
    reject(MPI_T_ERR_INVALID, "the time is out of range");
  found.set(static_cast<std::uint64_t>(nanoseconds));
}

} // namespace missive::mpi
