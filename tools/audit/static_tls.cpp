#include "tools/audit/static_tls.hpp"

#include "tools/audit/bare.hpp"
#include "tools/audit/dynamic_section.hpp"
#include "tools/audit/names.hpp"

#include <sys/syscall.h>

namespace missive::audit {
namespace {

constexpr const char* tunables_variable = "GLIBC_TUNABLES=";

/// Room for the libraries that come after the one that overflowed.
constexpr std::size_t headroom = 16384;

std::size_t static_tls_of(const link_map& library) {
#if defined(__x86_64__)
  // Other architectures' linkers don't always set the flag, so there every library counts.
  if ((dynamic_entry(library, DT_FLAGS) & DF_STATIC_TLS) == 0)
    return 0;
#endif
  // A library's first segment maps its own headers at its base address.
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(library.l_addr);
  if (header == nullptr || after(reinterpret_cast<const char*>(header), ELFMAG) == nullptr)
    return 0;
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(library.l_addr + header->e_phoff);
  for (std::size_t index = 0; index < header->e_phnum; ++index)
    if (segments[index].p_type == PT_TLS)
      return segments[index].p_memsz + segments[index].p_align;
  return 0;
}

/// As in glibc, the last entry wins.
std::size_t current_reserve(const char* tunables) {
  std::size_t reserve = 0;
  for (; *tunables != '\0'; ++tunables)
    if (const char* digit = after(tunables, tls_tunable))
      for (reserve = 0; *digit >= '0' && *digit <= '9'; ++digit)
        reserve = reserve * 10 + static_cast<std::size_t>(*digit - '0');
  return reserve;
}

/// Returns only if it fails, and then the loader reports the shortage.
void restart(std::size_t reserve, const char* tunables, char** arguments, char** environment) {
  static text_buffer entry;
  static text_buffer program;
  entry.append(tunables_variable).append(tunables).append(":").append(tls_tunable).append(reserve);
  const long length =
      system_call(SYS_readlinkat, 0, "/proc/self/exe", reinterpret_cast<long>(program.data()),
                  text_buffer::capacity - 1);
  if (length <= 0 || entry.size() + 1 == text_buffer::capacity)
    return;
  for (char** variable = environment; *variable != nullptr; ++variable)
    if (after(*variable, tunables_variable) != nullptr)
      *variable = entry.data();
  system_call(SYS_execve, reinterpret_cast<long>(program.data()), arguments,
              reinterpret_cast<long>(environment));
}

} // namespace

void reserve_static_tls(const link_map& library, char** arguments, char** environment) {
  static std::size_t needed = 0;
  needed += static_tls_of(library);
  const char* tunables = find_variable(environment, tunables_variable);
  if (tunables != nullptr && needed > current_reserve(tunables))
    restart(needed + headroom, tunables, arguments, environment);
}

} // namespace missive::audit
