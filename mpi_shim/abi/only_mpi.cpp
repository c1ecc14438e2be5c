#include "mpi_shim/abi/only_mpi.hpp"

#include "mpi_shim/core/failure.hpp"

#include <link.h>
#include <mpi.h>

#include <array>
#include <string_view>

namespace missive::mpi {
namespace {

struct loaded_mpis {
  std::array<const char*, 2> paths{};
  std::size_t count = 0;
};

int note_if_mpi(dl_phdr_info* library, std::size_t /*size*/, void* erased) {
  auto& found = *static_cast<loaded_mpis*>(erased);
  const std::string_view path = library->dlpi_name;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.starts_with("libmpi.so") || name.starts_with("libmpich.so") ||
      name.starts_with("libmpi_abi.so"))
    found.paths[found.count++] = library->dlpi_name;
  return found.count == found.paths.size() ? 1 : 0;
}

} // namespace

void check_only_mpi() {
  loaded_mpis found;
  if (dl_iterate_phdr(note_if_mpi, &found) != 0)
    reject(MPI_ERR_OTHER,
           "the program loads two MPIs, {} and {}. Use builds for one MPI, or rebuild its parts "
           "with Missive's mpicc",
           found.paths[0], found.paths[1]);
}

} // namespace missive::mpi
