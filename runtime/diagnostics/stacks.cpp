#include "runtime/diagnostics/stacks.hpp"

#include "base/text.hpp"

#include <backtrace.h>
#include <cxxabi.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <ranges>

namespace missive::diagnostics {
namespace {

void ignore_error(void* /*data*/, const char* /*message*/, int /*number*/) {}

backtrace_state* debug_information() noexcept {
  // A state can't be freed. Threads that race make two, which is harmless.
  static constinit std::atomic<backtrace_state*> shared = nullptr;
  if (shared.load() == nullptr)
    shared.store(::backtrace_create_state(nullptr, 1, ignore_error, nullptr));
  return shared.load();
}

const char* symbol_at(std::uintptr_t address) noexcept {
  const char* name = nullptr;
  const auto take = [](void* result, std::uintptr_t, const char* symbol, std::uintptr_t,
                       std::uintptr_t) { *static_cast<const char**>(result) = symbol; };
  if (backtrace_state* const state = debug_information())
    ::backtrace_syminfo(state, address, take, ignore_error, static_cast<void*>(&name));
  return name;
}

std::string describe(std::uintptr_t address) {
  const module_offset place = module_offset::of(address);
  return format("{}+{:#x}", place.file, place.offset);
}

/// The standard's name for the entry point `symbol`, or nothing if it is none.
std::string mpi_name(std::string_view symbol) {
  // An entry point has aliases and helpers, which put something before its name.
  const std::size_t start = symbol.starts_with("pmpi_") ? 1 : symbol.find("MPI");
  if (start != symbol.npos && !symbol.starts_with("_Z"))
    symbol.remove_prefix(start);
  // Compilers split functions, and name the parts with a suffix.
  std::string name(symbol.substr(0, symbol.find('.')));
  if (name.starts_with("MPI_") || name.starts_with("MPIX_"))
    return name;
  if (!name.starts_with("mpi_"))
    return {};
  name.erase(name.find_last_not_of('_') + 1);
  for (char& letter : name | std::views::take(5))
    letter = static_cast<char>(std::toupper(letter));
  return name;
}

std::string without_parameters(const char* symbol) {
  const std::string name = demangle(symbol);
  return name.substr(0, name.starts_with('(') ? name.npos : name.find('('));
}

} // namespace

call_stack call_stack::of_this_thread() noexcept {
  call_stack stack;
  const auto note = [](_Unwind_Context* frame, void* result) {
    auto& taken = *static_cast<call_stack*>(result);
    int was_interrupted = 0;
    const std::uintptr_t address = ::_Unwind_GetIPInfo(frame, &was_interrupted);
    if (was_interrupted != 0 && taken.interrupted == 0)
      taken.interrupted = taken.depth;
    // A return address may belong to the next line already.
    if (address != 0 || was_interrupted != 0)
      taken.addresses[taken.depth++] = was_interrupted != 0 ? address : address - 1;
    return taken.depth < taken.addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  ::_Unwind_Backtrace(note, &stack);
  return stack;
}

// Not dladdr, which would wait for a thread that has called MPI from a library's constructor.
module_offset module_offset::of(std::uintptr_t address) noexcept {
  module_offset result{.offset = address};
  const auto search = [](dl_phdr_info* module, std::size_t, void* sought) {
    auto& place = *static_cast<module_offset*>(sought);
    const std::uintptr_t offset = place.offset - module->dlpi_addr;
    for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && offset - segment.p_vaddr < segment.p_memsz) {
        const std::string_view path =
            *module->dlpi_name != '\0' ? module->dlpi_name : program_invocation_name;
        place = {path.substr(path.rfind('/') + 1), offset};
        return 1;
      }
    }
    return 0;
  };
  ::dl_iterate_phdr(search, &result);
  return result;
}

void for_each_place(std::uintptr_t address,
                    function_ref<void(const source_place&)> visit) noexcept {
  struct search {
    function_ref<void(const source_place&)> visit;
    bool has_found = false;
  } own{visit};
  const auto take = [](void* data, std::uintptr_t at, const char* file, int line,
                       const char* function) {
    auto& current = *static_cast<search*>(data);
    current.has_found = true;
    current.visit({function != nullptr ? function : symbol_at(at), file, line});
    return 0;
  };
  if (backtrace_state* const state = debug_information())
    ::backtrace_pcinfo(state, address, take, ignore_error, &own);
  if (!own.has_found)
    visit({symbol_at(address), nullptr, 0});
}

std::string demangle(const char* name) {
  // A short C name would pass for the code of a type.
  if (!std::string_view(name).starts_with("_Z"))
    return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

library_call::library_call(const call_stack& stack) noexcept {
  std::size_t count = 0;
  for (const std::uintptr_t address : stack.frames()) {
    const std::string_view file = module_offset::of(address).file;
    const bool is_shim = file.starts_with("libmpi.") || file.starts_with("libmpi_") ||
                         file.starts_with("libmpich") || file.starts_with("libmpifort");
    if (!is_shim && !file.starts_with("libmissive")) {
      caller_ = address;
      break;
    }
    is_mpi_ |= is_shim;
    ++count;
  }
  inside_ = stack.frames().first(count);
}

std::string library_call::caller() const {
  return describe(caller_);
}

std::string library_call::callee() const {
  return inside_.empty() ? "" : describe(inside_.back());
}

std::string library_call::name() const {
  // The innermost, since that of a binding for another language may stand above it.
  for (const std::uintptr_t address : inside_)
    if (const char* const symbol = symbol_at(address))
      if (std::string name = mpi_name(symbol); !name.empty())
        return name;
  if (is_mpi_)
    return "an MPI call";
  const char* const symbol = inside_.empty() ? nullptr : symbol_at(inside_.back());
  return symbol != nullptr ? without_parameters(symbol) : "a call of Missive's";
}

std::string library_call::source() const {
  std::string text;
  for_each_place(caller_, [&](const source_place& place) {
    if (!text.empty())
      return;
    text = place.file != nullptr ? format("{}:{}", place.file, place.line) : caller();
    if (place.function != nullptr)
      text += format(" ({})", without_parameters(place.function));
  });
  return text;
}

} // namespace missive::diagnostics
