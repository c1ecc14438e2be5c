#pragma once

// Reads what the loader has mapped of a program or a library, before it has been relocated.

#include <link.h>

#include <cstddef>

namespace missive::audit {

#if defined(__x86_64__)
inline constexpr unsigned copy_relocation = R_X86_64_COPY;
#else
inline constexpr unsigned copy_relocation = R_AARCH64_COPY;
#endif

/// The value of an entry in a library's dynamic section; 0 if it has none.
inline ElfW(Xword) dynamic_entry(const link_map& library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == tag)
      return entry->d_un.d_val;
  return 0;
}

template <class T>
const T* dynamic_table(const link_map& library, ElfW(Sxword) tag) {
  const ElfW(Addr) address = dynamic_entry(library, tag);
  // The loader relocates these entries only where the dynamic section is writable.
  return reinterpret_cast<const T*>(address < library.l_addr ? address + library.l_addr : address);
}

inline const char* find_in_relocations(const link_map& library, ElfW(Sxword) table,
                                       ElfW(Sxword) size, bool (*accept)(const char*)) {
  const auto* symbols = dynamic_table<ElfW(Sym)>(library, DT_SYMTAB);
  const auto* names = dynamic_table<char>(library, DT_STRTAB);
  const auto* relocations = dynamic_table<ElfW(Rela)>(library, table);
  const std::size_t count = dynamic_entry(library, size) / sizeof(ElfW(Rela));
  for (std::size_t index = 0; index < count; ++index) {
    const ElfW(Xword) info = relocations[index].r_info;
    const ElfW(Sym)& symbol = symbols[ELF64_R_SYM(info)];
    const bool is_undefined =
        symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL;
    if ((is_undefined || ELF64_R_TYPE(info) == copy_relocation) && accept(names + symbol.st_name))
      return names + symbol.st_name;
  }
  return nullptr;
}

inline const char* dynamic_string(const link_map& library, ElfW(Xword) offset) {
  return offset != 0 ? dynamic_table<char>(library, DT_STRTAB) + offset : "";
}

/// Whether `accept` holds for the name of some library that `library` needs.
inline bool needs(const link_map& library, bool (*accept)(const char*)) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == DT_NEEDED && accept(dynamic_string(library, entry->d_un.d_val)))
      return true;
  return false;
}

/// A symbol that `library` can't do without and for which `accept` holds; null if there is none.
inline const char* find_import(const link_map& library, bool (*accept)(const char*)) {
  const char* found = find_in_relocations(library, DT_RELA, DT_RELASZ, accept);
  return found != nullptr ? found : find_in_relocations(library, DT_JMPREL, DT_PLTRELSZ, accept);
}

} // namespace missive::audit
