// The dynamic loader asks this library (see rtld-audit(7)) before it searches for any other, which
// lets us stand in for the MPI that a program was built for, whatever its DT_RPATH says and however
// late it is opened.

#include "tools/audit/bare.hpp"
#include "tools/audit/names.hpp"
#include "tools/audit/static_tls.hpp"

#include <sys/syscall.h>

#include <cstdint>

namespace missive::audit {
namespace {

struct mpi_library {
  const char* name;
  const char* family;
  /// Whether our libmpi.so.12 has its ABI.
  bool served;
};

constexpr mpi_library mpi_libraries[] = {
    {"libmpi.so.12", "MPICH or Intel MPI", true},
    {"libmpich.so.12", "MPICH", true},
    {"libmpi.so.0", "MVAPICH", true},
    {"libmpi.so.40", "Open MPI", false},
    {"libmpi.so.20", "Open MPI 2", false},
    {"libmpi_abi.so.0", "the MPI standard ABI", false},
    {"libmpi_abi.so.1", "the MPI standard ABI", false},
};

char** arguments = nullptr;
char** environment = nullptr;
bool starting = true;
text_buffer our_mpi;

const char* base_name(const char* path) {
  const char* name = path;
  for (; *path != '\0'; ++path)
    if (*path == '/')
      name = path + 1;
  return name;
}

const mpi_library* find_mpi(const char* path) {
  const char* name = base_name(path);
  for (const mpi_library& library : mpi_libraries)
    if (equal(name, library.name))
      return &library;
  return nullptr;
}

const char* dynamic_string(const link_map& library, ElfW(Xword) offset) {
  ElfW(Addr) strings = dynamic_entry(library, DT_STRTAB);
  // The loader relocates this entry only where the dynamic section is writable.
  if (strings < library.l_addr)
    strings += library.l_addr;
  return offset != 0 ? reinterpret_cast<const char*>(strings + offset) : "";
}

bool is_missive(const link_map& library) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_NEEDED &&
        after(dynamic_string(library, entry->d_un.d_val), "libmissive.so") != nullptr)
      return true;
  return equal(library.l_name, our_mpi.data());
}

/// On another MPI, each process would believe itself alone and give a wrong answer in silence.
void refuse(const mpi_library& library, const char* path) {
  static text_buffer message;
  message.append("missive: ").append(arguments[0]).append(" loads ").append(path);
  message.append(", the library of ").append(library.family);
  message.append(library.served ? ", by a name that Missive cannot stand in for. Have it ask for "
                                  "libmpi.so.12, or rebuild it with Missive's mpicc.\n"
                                : ", whose interface Missive does not provide. Rebuild it with "
                                  "Missive's mpicc, or use a build for MPICH.\n");
  system_call(SYS_write, 2, message.data(), static_cast<long>(message.size()));
  system_call(SYS_exit_group, 1);
}

/// glibc hands constructors the arguments of `main`. Our MPI lies beside this library.
[[gnu::constructor]] void find_our_mpi(int /*count*/, char** program_arguments, char** variables) {
  arguments = program_arguments;
  environment = variables;
  const char* entry = find_variable(environment, "LD_AUDIT=");
  for (const char* at = entry; at != nullptr && *at != '\0'; ++at) {
    if (*at == ':')
      entry = at + 1;
    if (after(at, file_name) != nullptr) {
      our_mpi.append(entry, at).append("libmpi.so.12");
      return;
    }
  }
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

// Nothing here needs a later version of the interface, and every loader accepts the first.
unsigned la_version(unsigned /*version*/) {
  return our_mpi.size() > 0 ? 1 : 0;
}

char* la_objsearch(const char* name, std::uintptr_t* /*cookie*/, unsigned flag) {
  const mpi_library* library = flag == LA_SER_ORIG ? find_mpi(name) : nullptr;
  if (library == nullptr)
    return const_cast<char*>(name);
  if (!library->served)
    refuse(*library, name);
  return our_mpi.data();
}

unsigned la_objopen(link_map* map, Lmid_t /*lmid*/, std::uintptr_t* /*cookie*/) {
  // The program itself has no name here, and its own storage is always provided for.
  if (*map->l_name == '\0')
    return 0;
  // An MPI that was opened by a name such as libmpi.so shows what it is only now.
  if (const mpi_library* library = find_mpi(dynamic_string(*map, dynamic_entry(*map, DT_SONAME)));
      library != nullptr && !is_missive(*map))
    refuse(*library, map->l_name);
  if (starting)
    reserve_static_tls(*map, arguments, environment);
  return 0;
}

void la_activity(std::uintptr_t* /*cookie*/, unsigned flag) {
  if (flag == LA_ACT_CONSISTENT)
    starting = false;
}
}
#pragma GCC visibility pop

} // namespace missive::audit
