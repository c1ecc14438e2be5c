// The start of a program that check_abi.py builds against two mpi.h, to compare what it prints.

#define MPICH_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#include <mpi.h>

#include <dlfcn.h>

#include <cstddef>
#include <cstdio>
#include <type_traits>
#include <typeinfo>

/// An address in the library is shown as the name of what is there.
template <class T>
void show(const char* name, T value) {
  Dl_info place{};
  if constexpr (std::is_same_v<T, const char*>)
    std::printf("%s = %s\n", name, value);
  else if constexpr (std::is_enum_v<T>)
    show(name, static_cast<int>(value));
  else if (std::is_pointer_v<T> && dladdr((void*)(long)value, &place) != 0)
    std::printf("%s: %s = &%s\n", name, typeid(T).name(), place.dli_sname ? place.dli_sname : "");
  else
    std::printf("%s: %s = %lld\n", name, typeid(T).name(), (long long)value);
}
