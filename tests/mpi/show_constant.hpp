// The start of a program that check_abi.py builds against two mpi.h, to compare what it prints.

#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstddef>
#include <cstdio>
#include <type_traits>
#include <typeinfo>

/// Stands for the library's, so that the program links without one.
extern "C" int MPIR_Dup_fn(MPI_Comm, int, void*, void*, void*, int*) {
  return 0;
} // NOLINT

template <class T>
void show(const char* name, T value) {
  if constexpr (std::is_same_v<T, const char*>)
    std::printf("%s = %s\n", name, value);
  else if constexpr (std::is_enum_v<T>)
    show(name, static_cast<int>(value));
  else if constexpr (std::is_function_v<std::remove_pointer_t<T>>)
    std::printf("%s: %s = %s\n", name, typeid(T).name(), value != nullptr ? "a function" : "null");
  else
    std::printf("%s: %s = %lld\n", name, typeid(T).name(), (long long)value);
}
