#include "tests/mpi/support.hpp"

#include <array>
#include <thread>

using namespace missive::test;

namespace {

struct tool_user {
  tool_user() {
    int provided = 0;
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided);
    MPI_T_pvar_session_create(&session);
  }
  ~tool_user() {
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
  }

  [[nodiscard]] MPI_T_pvar_handle watch(const char* name, int variable_class) const {
    int number = -1;
    MPI_T_pvar_handle handle = MPI_T_PVAR_HANDLE_NULL;
    REQUIRE(MPI_T_pvar_get_index(name, variable_class, &number) == MPI_SUCCESS);
    MPI_T_pvar_handle_alloc(session, number, nullptr, &handle, &number);
    return handle;
  }

  template <class T = unsigned long long>
  [[nodiscard]] T read(MPI_T_pvar_handle handle) const {
    T value{};
    CHECK(MPI_T_pvar_read(session, handle, &value) == MPI_SUCCESS);
    return value;
  }

  MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
};

struct text_room {
  [[nodiscard]] std::string text() const { return data.data(); }

  std::array<char, 128> data{};
  int length = 128;
};

struct event_log {
  std::vector<std::array<MPI_Count, 2>> events;
  MPI_Count time = 0;
  MPI_Count dropped = 0;
  bool is_freed = false;
};

void record(MPI_T_event_instance event, MPI_T_event_registration, MPI_T_cb_safety, void* state) {
  auto& log = *static_cast<event_log*>(state);
  MPI_T_event_copy(event, log.events.emplace_back().data());
  MPI_Count first = -1;
  int source = -1;
  MPI_T_event_read(event, 0, &first);
  MPI_T_event_get_source(event, &source);
  MPI_T_event_get_timestamp(event, &log.time);
  CHECK((first == log.events.back()[0] && source == 0));
  CHECK(MPI_T_event_read(event, 2, &first) == MPI_T_ERR_INVALID_INDEX);
}

MPI_T_event_registration listen_for(const char* name, MPI_T_cb_safety safety, event_log& log) {
  int index = -1;
  MPI_T_event_registration handle{};
  REQUIRE(MPI_T_event_get_index(name, &index) == MPI_SUCCESS);
  MPI_T_event_handle_alloc(index, nullptr, MPI_INFO_NULL, &handle);
  MPI_T_event_register_callback(handle, safety, MPI_INFO_NULL, &log, record);
  return handle;
}

} // namespace

TEST_CASE("control variables show the settings", "[tool]") {
  int count = 0;
  CHECK(MPI_T_cvar_get_num(&count) == MPI_T_ERR_NOT_INITIALIZED);
  int provided = 0;
  REQUIRE(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided) == MPI_SUCCESS);
  MPI_T_cvar_get_num(&count);
  int index = -1;
  CHECK(MPI_T_cvar_get_index("ANOTHER_LIBRARYS", &index) == MPI_T_ERR_INVALID_NAME);
  CHECK(MPI_T_cvar_get_index("MISSIVE_KERNEL_COPY", nullptr) == MPI_T_ERR_INVALID);
  REQUIRE(MPI_T_cvar_get_index("MISSIVE_KERNEL_COPY", &index) == MPI_SUCCESS);

  std::array<char, 8> name{};
  int name_length = name.size();
  int help_length = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_T_cvar_get_info(index, name.data(), &name_length, nullptr, &type, nullptr, nullptr,
                      &help_length, nullptr, nullptr);
  CHECK((name.data() == std::string("MISSIVE") && help_length > 10 && type == MPI_COUNT));

  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  CHECK(MPI_T_cvar_handle_alloc(count, nullptr, &handle, &count) == MPI_T_ERR_INVALID_INDEX);
  MPI_T_cvar_handle_alloc(index, nullptr, &handle, &count);
  MPI_Count value = -1;
  MPI_T_cvar_read(handle, &value);
  CHECK((count == 1 && (value == 0 || value == 1)));
  CHECK(MPI_T_cvar_write(handle, &value) == MPI_T_ERR_CVAR_SET_NEVER);
  MPI_T_cvar_handle stale = handle;
  MPI_T_cvar_handle_free(&handle);
  CHECK(MPI_T_cvar_read(stale, &value) == MPI_T_ERR_INVALID_HANDLE);
  CHECK(MPI_T_finalize() == MPI_SUCCESS);
}

TEST_CASE("a setting that is a list is text", "[tool]") {
  const tool_user tool;
  int number = -1;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  REQUIRE(MPI_T_cvar_get_index("MISSIVE_TRANSPORTS", &number) == MPI_SUCCESS);
  MPI_T_cvar_handle_alloc(number, nullptr, &handle, &number);
  std::vector<char> value(number, '?');
  MPI_T_cvar_read(handle, value.data());
  const char* const expected = std::getenv("MISSIVE_TRANSPORTS");
  CHECK(std::string(value.data()) == (expected != nullptr ? expected : ""));
}

TEST_CASE("categories hold every variable and event", "[tool]") {
  const tool_user tool;
  int root = -1;
  int count = -1;
  int before = -1;
  MPI_T_category_changed(&before);
  MPI_T_category_get_num(&count);
  MPI_T_category_get_index("missive", &root);
  ints children(count, -1);
  MPI_T_category_get_categories(root, count, children.data());
  CHECK(children.back() == -1);
  children.pop_back();

  ints found(3);
  for (const int child : children) {
    ints counts(3);
    MPI_T_category_get_info(child, nullptr, nullptr, nullptr, nullptr, &counts[0], &counts[1],
                            nullptr);
    MPI_T_category_get_num_events(child, &counts[2]);
    const std::array list{MPI_T_category_get_cvars, MPI_T_category_get_pvars,
                          MPI_T_category_get_events};
    for (int kind = 0; kind < 3; ++kind) {
      ints members(counts[kind], -1);
      list[kind](child, counts[kind], members.data());
      CHECK(members == series(counts[kind]));
      found[kind] += counts[kind];
    }
  }
  ints all(3);
  MPI_T_cvar_get_num(&all[0]);
  MPI_T_pvar_get_num(&all[1]);
  MPI_T_event_get_num(&all[2]);
  CHECK(found == all);
  CHECK(MPI_T_category_get_num_events(count, &count) == MPI_T_ERR_INVALID_INDEX);
  MPI_T_category_changed(&count);
  CHECK(count == before);
}

TEST_CASE("the stage is a state whose values have names", "[tool]") {
  const tool_user tool;
  int index = -1;
  CHECK(MPI_T_pvar_get_index("stage", MPI_T_PVAR_CLASS_TIMER, &index) == MPI_T_ERR_INVALID_NAME);
  MPI_T_pvar_get_index("stage", MPI_T_PVAR_CLASS_STATE, &index);
  MPI_T_enum stages = MPI_T_ENUM_NULL;
  int continuous = 0;
  MPI_T_pvar_get_info(index, nullptr, nullptr, nullptr, nullptr, nullptr, &stages, nullptr, nullptr,
                      nullptr, nullptr, &continuous, nullptr);
  int items = 0;
  int value = -1;
  text_room name;
  MPI_T_enum_get_info(stages, &items, nullptr, nullptr);
  MPI_T_enum_get_item(stages, 1, &value, name.data.data(), &name.length);
  CHECK((continuous == 1 && items == 3 && name.text() == "running"));
  CHECK(tool.read<int>(tool.watch("stage", MPI_T_PVAR_CLASS_STATE)) == value);
  CHECK(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &items, nullptr, nullptr) == MPI_T_ERR_INVALID_HANDLE);
}

// Other ranks may send at any moment, so the figures are exact only in a job of one.
TEST_CASE("performance variables follow the queues", "[tool]") {
  const tool_user tool;
  const scratch_comm comm(MPI_COMM_SELF);
  MPI_T_pvar_handle posted = tool.watch("posted_receives", MPI_T_PVAR_CLASS_LEVEL);
  MPI_T_pvar_handle held = tool.watch("unmatched_messages", MPI_T_PVAR_CLASS_LEVEL);
  MPI_T_pvar_handle bytes = tool.watch("unmatched_bytes", MPI_T_PVAR_CLASS_LEVEL);
  MPI_T_pvar_handle early = tool.watch("early_messages", MPI_T_PVAR_CLASS_COUNTER);
  const auto is = [](unsigned long long value, unsigned long long own) {
    return size_of() == 1 ? value == own : value >= own;
  };
  const auto others = [&](MPI_T_pvar_handle level) {
    return size_of() == 1 ? tool.read(level) : 0;
  };
  const std::array before{others(posted), others(held), others(bytes)};

  ints data(3);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_INT, 0, 1, comm, &request);
  MPI_Send(data.data(), 3, MPI_INT, 0, 0, comm);
  MPI_T_pvar_start(tool.session, MPI_T_PVAR_ALL_HANDLES);
  MPI_Send(data.data(), 2, MPI_INT, 0, 0, comm);
  MPI_T_pvar_stop(tool.session, early);
  MPI_Send(data.data(), 1, MPI_INT, 0, 0, comm);
  CHECK(is(tool.read(posted), before[0] + 1));
  CHECK(is(tool.read(held), before[1] + 3));
  CHECK(is(tool.read(bytes), before[2] + 6 * sizeof(int)));
  CHECK(is(tool.read(early), 1));
  MPI_Send(nullptr, 0, MPI_INT, 0, 1, comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int message = 0; message < 3; ++message)
    MPI_Recv(data.data(), 3, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  CHECK(is(tool.read(held), before[1]));

  unsigned long long value = 40;
  MPI_T_pvar_write(tool.session, early, &value);
  MPI_T_pvar_reset(tool.session, early);
  CHECK(tool.read(early) == 0);
  MPI_T_pvar_write(tool.session, early, &value);
  value = 0;
  MPI_T_pvar_readreset(tool.session, early, &value);
  CHECK((value == 40 && tool.read(early) == 0));
  CHECK(MPI_T_pvar_start(tool.session, held) == MPI_T_ERR_PVAR_NO_STARTSTOP);
  CHECK(MPI_T_pvar_reset(tool.session, held) == MPI_T_ERR_PVAR_NO_WRITE);
  CHECK(MPI_T_pvar_stop(MPI_T_PVAR_SESSION_NULL, early) == MPI_T_ERR_INVALID_SESSION);
  MPI_T_pvar_handle_free(tool.session, &held);
  CHECK(MPI_T_pvar_read(tool.session, held, &value) == MPI_T_ERR_INVALID_HANDLE);
}

TEST_CASE("a long wait shows as sleep", "[tool]") {
  const tool_user tool;
  MPI_T_pvar_handle sleeps = tool.watch("sleeps", MPI_T_PVAR_CLASS_COUNTER);
  MPI_T_pvar_handle asleep = tool.watch("time_asleep", MPI_T_PVAR_CLASS_TIMER);
  event_log log;
  listen_for("thread_woke", MPI_T_CB_REQUIRE_THREAD_SAFE, log);
  MPI_T_pvar_start(tool.session, MPI_T_PVAR_ALL_HANDLES);
  for (std::chrono::milliseconds pause(10); tool.read(sleeps) == 0; pause *= 2) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Grequest_start(nullptr, nullptr, nullptr, nullptr, &request);
    const std::jthread later([request, pause] {
      std::this_thread::sleep_for(pause);
      MPI_Grequest_complete(request);
    });
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  CHECK(log.events.size() == tool.read(sleeps));
  MPI_Count nanoseconds = 0;
  for (const auto& event : log.events)
    nanoseconds += event[0];
  CHECK(tool.read<double>(asleep) == static_cast<double>(nanoseconds) / 1e9);
}

TEST_CASE("errors are events", "[tool]") {
  const tool_user tool;
  const scratch_comm comm(MPI_COMM_SELF);
  event_log log;
  // This program has many threads, so such a callback is never safe.
  MPI_T_event_registration handle = listen_for("error_raised", MPI_T_CB_REQUIRE_NONE, log);
  MPI_T_event_set_dropped_handler(
      handle, [](MPI_Count count, MPI_T_event_registration, int, MPI_T_cb_safety, void* state) {
        static_cast<event_log*>(state)->dropped += count;
      });
  MPI_Ssend(nullptr, 0, MPI_INT, 9, 0, comm);
  CHECK(log.events.empty());

  MPI_T_event_register_callback(handle, MPI_T_CB_REQUIRE_THREAD_SAFE, MPI_INFO_NULL, &log, record);
  std::array<MPI_Count, 2> around{};
  MPI_T_source_get_timestamp(0, &around[0]);
  const int code = MPI_Ssend(nullptr, 0, MPI_INT, 0, -5, comm);
  MPI_T_source_get_timestamp(0, &around[1]);
  REQUIRE(log.events.size() == 1);
  CHECK((log.events[0][0] == MPI_ERR_TAG && log.events[0][1] == code && log.dropped == 1));
  CHECK((around[0] <= log.time && log.time <= around[1]));

  std::array<MPI_Info, 2> used{MPI_INFO_NULL, MPI_INFO_NULL};
  MPI_T_event_handle_get_info(handle, &used[0]);
  MPI_T_event_callback_get_info(handle, MPI_T_CB_REQUIRE_NONE, &used[1]);
  CHECK(MPI_T_event_handle_set_info(handle, used[0]) == MPI_SUCCESS);
  CHECK(MPI_T_event_callback_set_info(handle, MPI_T_CB_REQUIRE_NONE, used[1]) == MPI_SUCCESS);
  for (MPI_Info& info : used)
    MPI_Info_free(&info);

  MPI_T_event_handle_free(handle, &log, [](MPI_T_event_registration, MPI_T_cb_safety, void* state) {
    static_cast<event_log*>(state)->is_freed = true;
  });
  MPI_Ssend(nullptr, 0, MPI_INT, 9, 0, comm);
  CHECK((log.is_freed && log.events.size() == 1));
  CHECK(MPI_T_event_handle_free(handle, nullptr, nullptr) == MPI_T_ERR_INVALID_HANDLE);
}

TEST_CASE("events and their source describe themselves", "[tool]") {
  const tool_user tool;
  text_room name;
  std::array<MPI_Datatype, 3> types{MPI_BYTE, MPI_BYTE, MPI_BYTE};
  std::array<MPI_Aint, 3> places{};
  int count = 3;
  MPI_T_event_get_info(0, name.data.data(), &name.length, nullptr, types.data(), places.data(),
                       &count, nullptr, nullptr, nullptr, nullptr, nullptr);
  CHECK((name.text() == "error_raised" && count == 2 && places[1] == sizeof(MPI_Count)));
  CHECK((types[1] == MPI_COUNT && types[2] == MPI_BYTE));
  MPI_Count ticks = 0;
  MPI_T_source_get_num(&count);
  MPI_T_source_get_info(count - 1, nullptr, nullptr, nullptr, nullptr, nullptr, &ticks, nullptr,
                        nullptr);
  CHECK(ticks == 1'000'000'000);
  CHECK(MPI_T_source_get_timestamp(count, &ticks) == MPI_T_ERR_INVALID_INDEX);
}
