#include "transports/cuda/presence.hpp"

#include "base/settings.hpp"
#include "transports/cuda/gpu.hpp"

#include <dlfcn.h>
#include <link.h>

#include <mutex>
#include <string>

// The loader appends each library to a list (see <link.h>). We keep an empty library of our own at
// its end, and watch that one's link to the next. Watching a library of the program instead would
// mean holding it, and the program could no longer unload it.

namespace missive::cuda {
namespace {

constinit const std::atomic<void*> never{nullptr};
constinit const std::atomic<void*> always{&watched_word};

constinit std::atomic<void*> driver{nullptr};
constinit std::mutex looking;
constinit void* marker = nullptr;

/// Returns null if the marker can't be loaded.
const std::atomic<void*>* move_marker_to_end() noexcept {
  if (marker != nullptr)
    ::dlclose(marker);
  Dl_info own{};
  ::dladdr(static_cast<void*>(&marker), &own);
  const std::string path = own.dli_fname;
  marker = ::dlopen((path.substr(0, path.rfind('/') + 1) + "libmissive_marker.so").c_str(),
                    RTLD_LAZY | RTLD_LOCAL);
  link_map* entry = nullptr;
  if (marker == nullptr || ::dlinfo(marker, RTLD_DI_LINKMAP, &entry) != 0)
    return nullptr;
  return reinterpret_cast<const std::atomic<void*>*>(&entry->l_next);
}

unsigned long long libraries_ever_loaded() noexcept {
  unsigned long long count = 0;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* result) {
        *static_cast<unsigned long long*>(result) = library->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

/// The loader's lock guards the name, but ThreadSanitizer can't see that lock. It would also see
/// the reads of any function of the C library's, even in a build without it.
[[gnu::no_sanitize_thread]] bool names_driver(const char* path) noexcept {
  const char* name = path;
  for (; *path != '\0'; ++path)
    if (*path == '/')
      name = path + 1;
  const char* wanted = "libcuda.so";
  for (; *wanted != '\0' && *wanted == *name; ++name)
    ++wanted;
  return *wanted == '\0';
}

void* find_driver() noexcept {
  // Asking the loader for a name that isn't loaded would make it search the file system.
  std::string path;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* result) {
        if (!names_driver(library->dlpi_name))
          return 0;
        *static_cast<std::string*>(result) = library->dlpi_name;
        return 1;
      },
      &path);
  void* const found = path.empty() ? nullptr : ::dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (found != nullptr)
    driver.store(found, std::memory_order_release);
  return found;
}

} // namespace

constinit std::atomic<const std::atomic<void*>*> watched_word{&always};

void* loaded_driver() noexcept {
  if (void* const found = driver.load(std::memory_order_acquire))
    return found;
  if (!may_be_loaded())
    return nullptr;
  if (!is_built() || process_settings().cuda == 0) {
    watched_word.store(&never);
    return nullptr;
  }
  // A library's constructor may call us with the loader's lock held, so nobody waits here.
  const std::unique_lock lock(looking, std::try_to_lock);
  if (!lock)
    return find_driver();
  // Without a marker, this is what spares each call the search.
  static constinit unsigned long long libraries_seen = 0;
  if (libraries_ever_loaded() == libraries_seen)
    return driver.load(std::memory_order_acquire);
  watched_word.store(&always);
  const std::atomic<void*>* const next_library = move_marker_to_end();
  libraries_seen = libraries_ever_loaded();
  void* const found = find_driver();
  if (found == nullptr && next_library != nullptr)
    watched_word.store(next_library);
  return found;
}

} // namespace missive::cuda
