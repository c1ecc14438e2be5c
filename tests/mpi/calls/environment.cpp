#include "tests/mpi/support.hpp"

#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>

using namespace missive::test;

TEST_CASE("the library describes itself and its host") {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  CHECK(std::string(text.data(), length).starts_with("Missive "));
  ints version(2);
  MPI_Get_version(version.data(), &version[1]);
  CHECK(version == ints{MPI_VERSION, MPI_SUBVERSION});

  gethostname(text.data(), text.size());
  const std::string host = text.data();
  MPI_Get_processor_name(text.data(), &length);
  CHECK(std::string(text.data(), length) == host);

  const double before = MPI_Wtime();
  usleep(2000);
  CHECK(MPI_Wtime() - before >= 0.002);
  CHECK(MPI_Wtick() > 0);
  CHECK(MPI_Pcontrol(1, "anything") == MPI_SUCCESS);
}

TEST_CASE("only the initializing thread is the main one") {
  ints answers(3, -1);
  MPI_Query_thread(answers.data());
  MPI_Is_thread_main(&answers[1]);
  std::thread([&] { MPI_Is_thread_main(&answers[2]); }).join();
  CHECK(answers == ints{MPI_THREAD_MULTIPLE, 1, 0});
}

TEST_CASE("allocated memory is aligned as asked and carries messages") {
  const returning_errors guard;
  constexpr int count = 300'000;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_minimum_memory_alignment", "8192");
  int* memory = nullptr;
  MPI_Alloc_mem(count * sizeof(int), info, static_cast<void*>(&memory));
  CHECK(reinterpret_cast<std::uintptr_t>(memory) % 8192 == 0);
  std::iota(memory, memory + count, rank_in());
  MPI_Bcast(memory, count, MPI_INT, 0, MPI_COMM_WORLD);
  CHECK(ints(memory, memory + count) == series(count));
  MPI_Free_mem(memory);

  MPI_Info_set(info, "mpi_minimum_memory_alignment", "12");
  CHECK_FAILS(MPI_Alloc_mem(1, info, static_cast<void*>(&memory)), MPI_ERR_INFO_VALUE,
              "power of two");
  MPI_Info_free(&info);
  CHECK_FAILS(MPI_Alloc_mem(MPI_Aint{1} << 60, info, static_cast<void*>(&memory)), MPI_ERR_NO_MEM,
              "MPI_Alloc_mem");
}

TEST_CASE("an info object keeps its keys in order and cuts values to fit") {
  const returning_errors guard;
  MPI_Info original = MPI_INFO_NULL;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&original);
  for (const char* key : {"b", "c", "a", "b"})
    MPI_Info_set(original, key, "a value");
  MPI_Info_dup(original, &info);
  MPI_Info_free(&original);
  MPI_Info_delete(info, "c");

  int length = 0;
  int found = 0;
  std::array<char, MPI_MAX_INFO_KEY + 1> text{};
  MPI_Info_get_nkeys(info, &length);
  MPI_Info_get_nthkey(info, 1, text.data());
  CHECK((length == 2 && std::strcmp(text.data(), "a") == 0));
  MPI_Info_get_valuelen(info, "b", &length, &found);
  CHECK((found == 1 && length == 7));
  MPI_Info_get(info, "b", 3, text.data(), &found);
  CHECK(text.data() == std::string("a v"));
  length = 5;
  MPI_Info_get_string(info, "b", &length, text.data(), &found);
  CHECK((length == 8 && std::strcmp(text.data(), "a va") == 0));
  MPI_Info_get_string(info, "c", &length, text.data(), &found);
  CHECK(found == 0);

  // Every ABI's buffer for a key has room for 255 characters at most, and Open MPI's for 35.
  const std::size_t longest_key = MPI_MAX_INFO_KEY == 36 ? 35 : 255;
  CHECK(MPI_Info_set(info, std::string(longest_key, 'k').c_str(), "v") == MPI_SUCCESS);
  MPI_Info_delete(info, std::string(longest_key, 'k').c_str());
  CHECK_FAILS(MPI_Info_set(info, std::string(longest_key + 1, 'k').c_str(), "v"), MPI_ERR_INFO_KEY,
              "characters");

  const std::string too_long(MPI_MAX_INFO_VAL + 1, 'x');
  CHECK_FAILS(MPI_Info_delete(info, "c"), MPI_ERR_INFO_NOKEY, "\"c\"");
  CHECK_FAILS(MPI_Info_set(info, too_long.c_str(), ""), MPI_ERR_INFO_KEY, "key has");
  CHECK_FAILS(MPI_Info_set(info, "a", too_long.c_str()), MPI_ERR_INFO_VALUE, "value has");
  CHECK_FAILS(MPI_Info_get_nthkey(info, 2, text.data()), MPI_ERR_ARG, "n is 2");
  MPI_Info_free(&info);
}

TEST_CASE("the environment's info describes the job and the command") {
  std::array<char, 16> text{};
  int found = 0;
  MPI_Info_get(MPI_INFO_ENV, "maxprocs", text.size() - 1, text.data(), &found);
  CHECK(text.data() == std::to_string(size_of()));

  std::string word = "word";
  std::array arguments{word.data(), word.data(), word.data()};
  MPI_Info created = MPI_INFO_NULL;
  MPI_Info_create_env(arguments.size(), arguments.data(), &created);
  MPI_Info_get(created, "argv", text.size() - 1, text.data(), &found);
  CHECK(text.data() == std::string("word word"));
  MPI_Info_free(&created);
}
