// Asks the dynamic loader, since only it knows which libraries a program ends up with.

#include "tools/common/program.hpp"

#include "base/error.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "tools/audit/libraries.hpp"
#include "tools/doctor/capture.hpp"
#include "tools/doctor/checks.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

namespace missive::doctor {
namespace {

using names = std::set<std::string_view>;

constexpr const char* rebuild = "rebuild it with Missive's mpicc, mpicxx or mpifort";

std::string joined(const names& all) {
  constexpr std::size_t most_shown = 12;
  std::string text;
  for (std::size_t shown = 0; const std::string_view name : all) {
    if (shown++ == most_shown)
      return format("{} and {} more", text, all.size() - most_shown);
    text += format("{}{}", text.empty() ? "" : ", ", name);
  }
  return text;
}

/// The word after `start` in each line of `report` that also has `sign`.
names words_of(std::string_view report, std::string_view start, std::string_view sign) {
  names found;
  for (std::string_view line : split(report, '\n')) {
    if (!line.starts_with(start) || line.find(sign) == std::string_view::npos)
      continue;
    line.remove_prefix(start.size());
    found.insert(line.substr(0, line.find_first_of(" \t,")));
  }
  return found;
}

bool belongs_to_mpi(std::string_view symbol) {
  constexpr std::array starts{"MPI",  "PMPI",  "mpi_",   "pmpi_",   "mpir_",    "__mpi",    "ompi_",
                              "OMPI", "opal_", "__ompi", "_ZN3MPI", "_ZNK3MPI", "_ZTVN3MPI"};
  return std::ranges::any_of(starts, [&](const char* start) { return symbol.starts_with(start); });
}

/// The functions that the loader has bound to a library of ours, and that only report an error.
names unserved_in(std::string_view bindings) {
  const std::string ours = format(" to {}/lib/", installation_prefix());
  std::map<std::string_view, std::string> libraries;
  names unserved;
  for (const std::string_view line : split(bindings, '\n')) {
    const std::size_t start = line.find(ours);
    const std::size_t quote = line.rfind('`');
    if (start == std::string_view::npos || quote == std::string_view::npos)
      continue;
    const std::string_view file = line.substr(start + 4, line.rfind(" [", quote) - start - 4);
    const std::string_view symbol = line.substr(quote + 1, line.find('\'', quote) - quote - 1);
    if (!libraries.contains(file))
      libraries[file] = read_kernel_file(std::string(file));
    if (libraries[file].find(format("{}{}{}", audit::unserved_prefix, symbol, '\0')) !=
        std::string::npos)
      unserved.insert(symbol);
  }
  return unserved;
}

finding check_without_mpi(const std::string& path) {
  if (read_kernel_file(path).find("PMPI_Init") != std::string::npos)
    return {"program", verdict::failed,
            format("{} has an MPI linked into it, which nothing can replace", path), rebuild};
  return {
      "program", verdict::warning,
      format("{} links no MPI library; it may open one later, or start a program that does", path),
      "name the library or program that calls MPI, such as mpi4py's MPI*.so"};
}

findings check_symbols(const std::string& path) {
  variables environment = inherited_variables();
  stand_in_for_mpi(environment);
  environment["LD_DEBUG"] = "bindings";
  const captured loaded = capture({"ldd", "-r", path}, environment);
  const std::string report = loaded.output + "\n" + loaded.errors;
  if (const std::size_t refusal = report.find("\nmissive: "); refusal != std::string::npos)
    return {
        {"symbols", verdict::failed, std::string(split(report.substr(refusal), '\n')[1]), rebuild}};
  findings all;
  if (const names absent = words_of(report, "\t", "=> not found"); !absent.empty())
    all.push_back({"libraries", verdict::failed, "the loader can't find " + joined(absent),
                   "install them, or add their folder to LD_LIBRARY_PATH"});
  // A plugin also needs symbols of the program that loads it.
  names missing = words_of(report, "undefined symbol: ", "");
  std::erase_if(missing, [](std::string_view symbol) { return !belongs_to_mpi(symbol); });
  if (missing.empty())
    all.push_back({"symbols", verdict::ok, "Missive has all that it imports from MPI"});
  else
    all.push_back({"symbols", verdict::failed, "Missive lacks " + joined(missing), rebuild});
  if (const names unserved = unserved_in(report); !unserved.empty())
    all.push_back({"symbols", verdict::warning,
                   "it stops with a message if it calls " + joined(unserved), rebuild});
  return all;
}

} // namespace

findings check_program(const std::string& name) {
  // A library needn't be executable. The path is absolute so that ldd takes it for no option.
  const std::string path = std::filesystem::absolute(
      std::filesystem::is_regular_file(name) ? name
                                             : find_program(name, inherited_variables(), {}));
  const captured linked = capture({"ldd", path}, inherited_variables());
  const names needed = words_of(linked.output, "\t", "=>");
  const auto* const mpi =
      std::ranges::find_if(audit::mpi_libraries, [&](const audit::mpi_library& library) {
        return library.role != audit::library_role::internal && needed.contains(library.name);
      });
  if (mpi == std::end(audit::mpi_libraries))
    return {check_without_mpi(path)};
  if (mpi->stand_in == nullptr)
    return {{"program", verdict::failed,
             format("{} was built for {}, whose ABI Missive doesn't have", path, mpi->family),
             rebuild}};
  findings all = check_symbols(path);
  const bool is_ours = needed.contains("libmissive.so.0");
  all.insert(all.begin(), {"program", verdict::ok,
                           format("{} was built for {} ({})", path,
                                  is_ours ? "Missive" : mpi->family, mpi->name)});
  return all;
}

} // namespace missive::doctor
