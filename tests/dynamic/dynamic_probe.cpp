// dynamic_probe SCENE [ARGUMENT...]: one side of a meeting of jobs. Children get their parents'
// arguments, and so play the other side of the same scene.

#include <mpi.h>

#include <dirent.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <numeric>
#include <string>
#include <vector>

namespace {

char** words = nullptr;
MPI_Comm parent = MPI_COMM_NULL;

bool is_child() {
  return parent != MPI_COMM_NULL;
}

int rank_in(MPI_Comm comm = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm = MPI_COMM_WORLD) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

int remote_size(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_remote_size(comm, &size);
  return size;
}

int attribute(int key) {
  int* value = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, key, static_cast<void*>(&value), &found);
  return *value;
}

void require(bool condition, const char* what) {
  if (!condition) {
    std::fprintf(stderr, "wrong: %s\n", what);
    MPI_Abort(MPI_COMM_WORLD, 99);
  }
}

/// From the `KEY=VALUE` arguments.
MPI_Info given_hints() {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  for (char** word = words + 2; *word != nullptr; ++word)
    if (const std::string text = *word; text.find('=') != std::string::npos)
      MPI_Info_set(info, text.substr(0, text.find('=')).c_str(), &text[text.find('=') + 1]);
  return info;
}

MPI_Comm spawn(int count, MPI_Comm comm = MPI_COMM_WORLD) {
  MPI_Comm children = MPI_COMM_NULL;
  MPI_Info info = given_hints();
  MPI_Comm_spawn(words[0], words + 1, count, info, 0, comm, &children, MPI_ERRCODES_IGNORE);
  MPI_Info_free(&info);
  return children;
}

MPI_Comm other_side(int children) {
  return is_child() ? parent : spawn(children);
}

/// Every pair of its members trades a small and a large message.
void exercise(MPI_Comm comm) {
  const int size = size_of(comm);
  for (const int count : {1, 70'000}) {
    std::vector<int> sent(static_cast<std::size_t>(count) * size);
    std::vector<int> received(sent.size());
    std::iota(sent.begin(), sent.end(), rank_in(comm));
    MPI_Alltoall(sent.data(), count, MPI_INT, received.data(), count, MPI_INT, comm);
    for (int index = 0; index < count * size; ++index)
      require(received[index] == index / count + rank_in(comm) * count + index % count, "alltoall");
  }
  int sum = rank_in(comm);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
  require(sum == size * (size - 1) / 2, "allreduce");
}

MPI_Comm merged(MPI_Comm both) {
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Intercomm_merge(both, is_child(), &all);
  return all;
}

void exercise_and_disconnect(MPI_Comm both) {
  MPI_Comm all = merged(both);
  exercise(all);
  if (rank_in(all) == 0)
    std::printf("%d together\n", size_of(all));
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&both);
}

void await_input() {
  static_cast<void>(std::getchar());
}

int open_descriptors() {
  int count = 0;
  DIR* const folder = ::opendir("/proc/self/fd");
  while (::readdir(folder) != nullptr)
    ++count;
  ::closedir(folder);
  return count;
}

void talk() {
  exercise_and_disconnect(other_side(2));
  MPI_Comm_get_parent(&parent);
  require(!is_child(), "a parent that was disconnected");
}

/// Two programs, of which the first has the hints, and may have up to 5 processes.
void describe() {
  if (is_child()) {
    const char* const colour = std::getenv("COLOUR");
    std::printf("%d app %d [%s] %s in %s\n", rank_in(), attribute(MPI_APPNUM), words[2],
                colour != nullptr ? colour : "none", std::filesystem::current_path().c_str());
    return;
  }
  std::array<std::string, 4> texts{"dynamic_probe", "describe", "a 'b'; $c", ""};
  std::array commands{texts[0].data(), words[0]};
  std::array<char*, 3> first{texts[1].data(), texts[2].data(), nullptr};
  std::array<char*, 3> second{texts[1].data(), texts[3].data(), nullptr};
  std::array lists{first.data(), second.data()};
  const std::array<MPI_Info, 2> infos{given_hints(), MPI_INFO_NULL};
  std::array<int, 6> codes{};
  MPI_Comm children = MPI_COMM_NULL;
  MPI_Comm_spawn_multiple(2, commands.data(), lists.data(), std::array{5, 1}.data(), infos.data(),
                          0, MPI_COMM_WORLD, &children, codes.data());
  std::string marks;
  for (const int code : codes)
    marks += code == MPI_SUCCESS ? '+' : '-';
  std::printf("codes %s\n", marks.c_str());
}

void locate() {
  MPI_Comm both = other_side(3);
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  if (is_child())
    std::printf("%d on %s with %s of %d\n", rank_in(), host.data(),
                std::getenv("MISSIVE_LOCAL_SIZE"), attribute(MPI_UNIVERSE_SIZE));
  exercise_and_disconnect(both);
}

/// Each generation spawns the next, and all that there are so far take part.
void generations() {
  MPI_Comm all = is_child() ? merged(parent) : MPI_COMM_WORLD;
  parent = MPI_COMM_NULL;
  while (size_of(all) < 4) {
    MPI_Comm children = MPI_COMM_NULL;
    MPI_Comm_spawn(words[0], words + 1, 1, MPI_INFO_NULL, size_of(all) - 1, all, &children,
                   MPI_ERRCODES_IGNORE);
    all = merged(children);
  }
  exercise(all);
  std::printf("%d of %d\n", rank_in(all), size_of(all));
}

/// Two ranks spawn a job each, and introduce them to each other. A third has met neither.
void cousins() {
  MPI_Comm half = MPI_COMM_NULL;
  if (is_child()) {
    half = merged(parent);
  } else {
    MPI_Comm side = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank_in() > 0, 0, &side);
    half = rank_in() == 0 || words[2] != nullptr ? merged(spawn(2, side)) : side;
  }
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank_in() == 0 ? 1 : 0, 7, &both);
  parent = MPI_COMM_NULL;
  exercise_and_disconnect(both);
}

/// A window and the file `words[2]`, on a communicator of two jobs.
void share() {
  MPI_Comm both = other_side(2);
  MPI_Comm all = merged(both);
  const int rank = rank_in(all);
  const int size = size_of(all);
  const int one = 1;
  int* counter = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(sizeof one, sizeof one, MPI_INFO_NULL, all, static_cast<void*>(&counter),
                   &window);
  *counter = 0;
  MPI_Barrier(all);
  MPI_Win_lock_all(0, window);
  for (int target = 0; target < size; ++target)
    MPI_Accumulate(&one, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_unlock_all(window);
  MPI_Win_fence(0, window);
  require(*counter == size, "the window");
  MPI_Win_free(&window);

  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(all, words[2], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  const char letter = static_cast<char>('a' + rank);
  MPI_File_write_ordered(file, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_write_shared(file, "+", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_write_at_all(file, 3 * size - 1 - rank, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);

  MPI_Comm neighbours = MPI_COMM_NULL;
  MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours);
  require(size_of(neighbours) == size_of(), "those who share memory");
  MPI_Comm_free(&neighbours);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&both);
}

/// The child reads nothing until its parent is finalizing.
void last_words() {
  MPI_Comm both = other_side(1);
  static std::vector<char> data(1 << 20, is_child() ? 0 : 'x');
  const int count = static_cast<int>(data.size());
  if (is_child()) {
    ::usleep(100'000);
    MPI_Recv(data.data(), count, MPI_CHAR, 0, 0, both, MPI_STATUS_IGNORE);
    std::printf("%c\n", data.back());
    return;
  }
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(data.data(), count, MPI_CHAR, 0, 0, both, &request);
  MPI_Request_free(&request);
  MPI_Comm_free(&both);
}

/// Each side goes on after it has seen the other's process end, if that is `words[2]`.
void outlive() {
  MPI_Comm both = other_side(1);
  int other = ::getpid();
  MPI_Sendrecv_replace(&other, 1, MPI_INT, 0, 0, 0, 0, both, MPI_STATUS_IGNORE);
  MPI_Comm_disconnect(&both);
  if (is_child() == (words[2] == std::string("child")))
    return;
  // A process that nobody has waited for yet has no descriptors.
  while (::access(("/proc/" + std::to_string(other) + "/fd/1").c_str(), F_OK) == 0)
    ::usleep(1000);
  std::puts("alone");
}

void many() {
  if (is_child()) {
    MPI_Comm_disconnect(&parent);
    return;
  }
  // Each shard keeps one, and a launcher that has ended is only noticed by the next spawn.
  const int allowed = open_descriptors() + 24;
  for (int round = 0; round < 40 || open_descriptors() > allowed; ++round) {
    MPI_Comm children = spawn(1);
    MPI_Comm_disconnect(&children);
  }
  std::puts("tidy");
}

/// A child or the parent ends as `words[2]` says, while the others wait.
void fail() {
  MPI_Comm both = other_side(2);
  const std::string how = words[2];
  if (how == "late") {
    MPI_Comm_disconnect(&both);
    MPI_Finalize();
    std::exit(is_child() && std::getenv("MISSIVE_RANK")[0] == '1' ? 5 : 0);
  }
  std::printf("%d\n", ::getpid());
  MPI_Barrier(both);
  if (is_child() && rank_in() == 1 && how == "abort")
    MPI_Abort(MPI_COMM_WORLD, 7);
  if (is_child() && rank_in() == 1 && how == "crash")
    std::raise(SIGKILL);
  if (!is_child() && how == "desert")
    std::exit(0);
  while (true)
    ::pause();
}

/// Prints its port, publishes it as `words[2]`, and serves `words[3]` clients. Then it waits.
void serve() {
  std::array<char, MPI_MAX_PORT_NAME> port{};
  if (rank_in() == 0) {
    MPI_Open_port(MPI_INFO_NULL, port.data());
    MPI_Publish_name(words[2], MPI_INFO_NULL, port.data());
    std::puts(port.data());
  }
  for (int clients = std::stoi(words[3]); clients > 0; --clients) {
    MPI_Comm both = MPI_COMM_NULL;
    MPI_Comm_accept(port.data(), MPI_INFO_NULL, 0, MPI_COMM_WORLD, &both);
    MPI_Comm all = MPI_COMM_NULL;
    MPI_Intercomm_merge(both, 0, &all);
    exercise(all);
    if (rank_in() == 0)
      std::printf("served %d\n", remote_size(both));
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&both);
  }
  await_input();
}

/// Calls the service `words[2]`, or the port in `PORT`. It may crash, "connected" or "afterwards".
void call() {
  std::array<char, MPI_MAX_PORT_NAME> port{};
  const char* const given = std::getenv("PORT");
  if (given == nullptr)
    MPI_Lookup_name(words[2], MPI_INFO_NULL, port.data());
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_connect(given != nullptr ? given : port.data(), given_hints(), 0, MPI_COMM_WORLD, &both);
  const std::string crash = words[3] != nullptr ? words[3] : "";
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Intercomm_merge(both, 1, &all);
  if (crash == "connected")
    std::raise(SIGKILL);
  exercise(all);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&both);
  if (crash == "afterwards")
    std::raise(SIGKILL);
}

/// Over its standard input, which must be the program's own again afterwards.
void join() {
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_join(STDIN_FILENO, &both);
  char mark = '!';
  require(::send(STDIN_FILENO, &mark, 1, 0) == 1 && ::recv(STDIN_FILENO, &mark, 1, 0) == 1 &&
              mark == '!',
          "the socket after joining");
  exercise_and_disconnect(both);
}

} // namespace

int main(int argc, char** argv) {
  words = argv;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&parent);
  const std::map<std::string, void (*)()> scenes{{"talk", talk},       {"describe", describe},
                                                 {"locate", locate},   {"generations", generations},
                                                 {"cousins", cousins}, {"last_words", last_words},
                                                 {"outlive", outlive}, {"many", many},
                                                 {"fail", fail},       {"serve", serve},
                                                 {"call", call},       {"join", join},
                                                 {"share", share}};
  scenes.at(argv[1])();
  return MPI_Finalize();
}
