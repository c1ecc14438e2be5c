// The dynamic loader asks this library (see rtld-audit(7)) before it searches for any other, which
// lets us stand in for the MPI that a program was built for, whatever its DT_RPATH says and however
// late it is opened.

#include "tools/audit/bare.hpp"
#include "tools/audit/dynamic_section.hpp"
#include "tools/audit/libraries.hpp"
#include "tools/audit/names.hpp"
#include "tools/audit/static_tls.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <cstdint>

namespace missive::audit {
namespace {

char** arguments = nullptr;
char** environment = nullptr;
bool starting = true;
/// Ends in a slash.
text_buffer our_folder;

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

/// Null unless `map` is the core library of some MPI.
const mpi_library* find_core(const link_map& map) {
  const mpi_library* library = find_mpi(dynamic_string(map, dynamic_entry(map, DT_SONAME)));
  return library != nullptr && library->role == library_role::core ? library : nullptr;
}

bool is_public(const char* name) {
  const mpi_library* library = find_mpi(name);
  return library != nullptr && library->role != library_role::internal;
}

bool is_libmissive(const char* name) {
  return after(name, "libmissive.so") != nullptr;
}

/// Whether it is in the namespace MPI, and more than we export.
bool is_missing_cxx_symbol(const char* name) {
  for (const char* exported : idle_cxx_symbols)
    if (equal(name, exported))
      return false;
  return after(name, "_ZN3MPI") != nullptr || after(name, "_ZNK3MPI") != nullptr ||
         after(name, "_ZTVN3MPI") != nullptr;
}

/// Whether it is a part of another MPI's mpi_f08 that our Fortran libraries lack: all of one from
/// Intel's or LLVM's compiler, and of gfortran's the type information and what isn't standard.
bool is_missing_fortran_symbol(const char* name) {
  static constexpr const char* prefixes[] = {"mpi_f08_types_mp_",
                                             "mpi_f08_compile_constants_mp_",
                                             "mpi_f08_link_constants_mp_",
                                             "mpi_f08_callbacks_mp_",
                                             "_QMmpi_f08",
                                             "__mpi_f08_types_MOD___",
                                             "__mpi_f08_ext_MOD_",
                                             "__mpi_f08_types_MOD_mpi_status_c",
                                             "__mpi_f08_types_MOD_mpi_status_f082c"};
  for (const char* prefix : prefixes)
    if (after(name, prefix) != nullptr)
      return true;
  return false;
}

/// Whether `path` links to a libstdc++ that is older than ours. A later one serves the program too.
bool is_outdated_cxx_runtime(const char* path) {
  static text_buffer target;
  if (!equal(base_name(path), "libstdc++.so.6"))
    return false;
  const long length = system_call(SYS_readlinkat, AT_FDCWD, path,
                                  reinterpret_cast<long>(target.data()), text_buffer::capacity - 1);
  target.data()[length > 0 ? length : 0] = '\0';
  const char* digit = after(base_name(target.data()), "libstdc++.so.6.0.");
  if (digit == nullptr)
    return false;
  unsigned release = 0;
  for (; *digit >= '0' && *digit <= '9'; ++digit)
    release = (10 * release) + (*digit - '0');
  return release < MISSIVE_LIBSTDCXX_RELEASE;
}

template <class... Text>
void refuse(Text... parts) {
  static text_buffer message;
  message.append("missive: ").append(arguments[0]);
  (message.append(parts), ...).append("\n");
  system_call(SYS_write, 2, message.data(), static_cast<long>(message.size()));
  system_call(SYS_exit_group, 1);
}

/// On another MPI, each process would believe itself alone and give a wrong answer in silence.
void refuse_foreign(const mpi_library& library, const char* path) {
  if (library.stand_in == nullptr)
    refuse(" loads ", path, ", the library of ", library.family,
           ", whose interface Missive does not provide. Rebuild it with Missive's mpicc.");
  refuse(" loads ", path, ", the library of ", library.family,
         ", by a name that Missive cannot stand in for. Have it ask for ", library.name,
         ", or rebuild it with Missive's mpicc.");
}

/// All calls would go to the first of the two, with handles that mean nothing to it.
void check_only_mpi(const link_map& added, const mpi_library& library) {
  for (const link_map* other = added.l_prev; other != nullptr; other = other->l_prev)
    if (const mpi_library* earlier = find_core(*other))
      refuse(" loads two MPIs: a part of it was built for ", earlier->family, " (", earlier->name,
             "), and another for ", library.family, " (", library.name,
             "). Use builds for one MPI, or rebuild the parts with Missive's mpicc.");
}

void check_cxx_imports(const link_map& user) {
  if (const char* symbol = find_import(user, is_missing_cxx_symbol))
    refuse(" uses MPI's C++ bindings (", symbol, *user.l_name != '\0' ? " in " : "", user.l_name,
           "), which MPI 3 removed and Missive does not provide. Change it to the C calls, and "
           "rebuild it with Missive's mpicxx.");
}

void check_fortran_imports(const link_map& user) {
  if (const char* symbol = find_import(user, is_missing_fortran_symbol))
    refuse(" uses a part of another MPI's Fortran modules (", symbol,
           *user.l_name != '\0' ? " in " : "", user.l_name,
           ") that Missive does not provide. Rebuild it with Missive's mpifort.");
}

char* in_our_folder(const char* name) {
  // The loader searches under a lock, and copies the answer.
  static text_buffer path;
  return path.clear().append(our_folder.data()).append(name).data();
}

/// glibc hands constructors the arguments of `main`. Our libraries lie beside this one.
[[gnu::constructor]] void find_our_folder(int /*count*/, char** words, char** variables) {
  arguments = words;
  environment = variables;
  const char* entry = find_variable(environment, "LD_AUDIT=");
  for (const char* at = entry; at != nullptr && *at != '\0'; ++at) {
    if (*at == ':')
      entry = at + 1;
    if (after(at, file_name) != nullptr) {
      our_folder.append(entry, at);
      return;
    }
  }
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

// Nothing here needs a later version of the interface, and every loader accepts the first.
unsigned la_version(unsigned /*version*/) {
  return our_folder.size() > 0 ? 1 : 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the loader fixes the type.
char* la_objsearch(const char* name, std::uintptr_t* cookie, unsigned flag) {
  // The search goes on past a file that isn't there.
  if ((flag == LA_SER_RUNPATH || flag == LA_SER_LIBPATH) && is_outdated_cxx_runtime(name))
    return const_cast<char*>("/proc/self/nothing");
  // A program with actors names these itself, and its MPI must not be of another installation.
  if (flag == LA_SER_ORIG &&
      (equal(name, "libmissive.so.0") || equal(name, "libmissive_actors.so.0")))
    return in_our_folder(name);
  const mpi_library* library = flag == LA_SER_ORIG ? find_mpi(name) : nullptr;
  // A cookie that we leave alone is the link map of whoever asks.
  const auto& user = *reinterpret_cast<const link_map*>(*cookie);
  if (library == nullptr || (library->role == library_role::internal && !needs(user, is_public)))
    return const_cast<char*>(name);
  if (library->stand_in == nullptr)
    refuse_foreign(*library, name);
  if (library->role == library_role::cxx)
    check_cxx_imports(user);
  if (library->role == library_role::fortran)
    check_fortran_imports(user);
  return in_our_folder(library->stand_in);
}

unsigned la_objopen(link_map* map, Lmid_t /*lmid*/, std::uintptr_t* /*cookie*/) {
  // The program itself has no name here, and its own storage is always provided for.
  if (*map->l_name == '\0')
    return 0;
  if (const mpi_library* library = find_core(*map)) {
    // An MPI that was opened by a name such as libmpi.so shows what it is only now.
    if (!needs(*map, is_libmissive))
      refuse_foreign(*library, map->l_name);
    check_only_mpi(*map, *library);
  }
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
