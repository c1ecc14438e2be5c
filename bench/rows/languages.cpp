// Rows whose loops are written in Fortran and in Python. Each is loaded only when it is asked for.

#include "bench/rows/catalog.hpp"
#include "bench/rows/window.hpp"

#include <dlfcn.h>

#include <filesystem>

namespace missive::bench {
namespace {

/// As the loops number them.
enum class pattern : std::uint8_t { pingpong, stream, allreduce };

/// Repeats a pattern on `window` messages of `count` doubles.
using loops = void (*)(int row, int repeats, void* out, void* in, int count, int window);

void* load(const std::string& library) {
  void* const loaded = ::dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (loaded == nullptr)
    throw std::runtime_error(::dlerror());
  return loaded;
}

template <class Function>
Function* function_of(void* library, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(library, name));
}

void in_fortran(int row, int repeats, void* out, void* in, int count, int window) {
  static const auto found = function_of<std::remove_pointer_t<loops>>(
      load(std::filesystem::read_symlink("/proc/self/exe").replace_filename("loops.so")),
      "in_header");
  found(row, repeats, out, in, count, window);
}

/// `PYTHONHOME` must name a Python that has mpi4py, and `PYTHONPATH` the folder of loops.py.
void in_python(int row, int repeats, void* out, void* in, int count, int window) {
  static void* const python = [] {
    const char* const home = std::getenv("PYTHONHOME");
    void* const library = load(std::string(home != nullptr ? home : "") + "/lib/libpython3.so");
    function_of<void()>(library, "Py_Initialize")();
    return library;
  }();
  static void* const module =
      function_of<void*(const char*)>(python, "PyImport_ImportModule")("loops");
  const auto call =
      function_of<void*(void*, const char*, const char*, ...)>(python, "PyObject_CallMethod");
  if (module == nullptr ||
      call(module, "run", "iikkii", row, repeats, out, in, count, window) == nullptr) {
    function_of<void()>(python, "PyErr_Print")();
    throw std::runtime_error("the loops in Python failed");
  }
}

class foreign_row : public numeric_row {
public:
  foreign_row(const parameters& given, loops language, pattern kind)
      : numeric_row(given, kind == pattern::stream ? window_length(given.size) : 1),
        language_(language), kind_(kind) {}

  double run(long iterations) override {
    const auto window = static_cast<int>(out().bytes().size() / size());
    const double seconds = time_each(1, [&] {
      language_(static_cast<int>(kind_), static_cast<int>(iterations), out().data(), in().data(),
                count() / static_cast<int>(sizeof(double)), window);
    });
    return seconds / static_cast<double>(iterations * (kind_ == pattern::pingpong ? 2 : window));
  }

  bool check(std::uint64_t stamp) override {
    const int factor = kind_ == pattern::allreduce ? 3 : peer() + 1;
    return (kind_ == pattern::stream && rank() == 0) ||
           std::ranges::all_of(numbers_of(in()), [&](double found) {
             return found == static_cast<double>(stamp++) * factor;
           });
  }

private:
  loops language_;
  pattern kind_;
};

} // namespace

std::span<const row_kind> language_rows() {
  using enum pattern;
  static constexpr auto table = std::to_array<row_kind>({
      {"fortran_pingpong", make_row<foreign_row, in_fortran, pingpong>, 8, 2, "through mpif.h"},
      {"fortran_stream", make_row<foreign_row, in_fortran, stream>, 8, 2, "through mpif.h"},
      {"fortran_allreduce", make_row<foreign_row, in_fortran, allreduce>, 8, 2, "through mpif.h"},
      {"python_pingpong", make_row<foreign_row, in_python, pingpong>, 8, 2, "through mpi4py"},
      {"python_stream", make_row<foreign_row, in_python, stream>, 8, 2, "through mpi4py"},
      {"python_allreduce", make_row<foreign_row, in_python, allreduce>, 8, 2, "through mpi4py"},
  });
  return table;
}

} // namespace missive::bench
