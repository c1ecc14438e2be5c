#include "base/error.hpp"
#include "runtime/startup/environment.hpp"
#include "runtime/startup/kernel_files.hpp"
#include "runtime/startup/pmi/ancestry.hpp"
#include "runtime/startup/pmi/process_manager.hpp"

#include <dlfcn.h>
#include <pmix.h>

#include <cstdlib>

// Finds one of libpmix's functions, with the type that its header gives it.
#define MISSIVE_PMIX(name) reinterpret_cast<decltype(&PMIx_##name)>(find("PMIx_" #name))

namespace missive {
namespace {

/// The launcher's own libpmix fits its server best, and may be the only one on the machine.
void* open_library(pid_t launcher) {
  const std::string mappings = read_kernel_file(format("/proc/{}/maps", launcher));
  for (const std::string_view line : split(mappings, '\n'))
    if (line.find("/libpmix.so.2") != std::string_view::npos)
      if (void* library = ::dlopen(std::string(line.substr(line.find('/'))).c_str(), RTLD_NOW))
        return library;
  void* library = ::dlopen("libpmix.so.2", RTLD_NOW);
  if (library == nullptr)
    fail(
        errc::system,
        "this process was started by a PMIx launcher, but cannot load libpmix: {}. Install it, add "
        "its folder to LD_LIBRARY_PATH, or use `srun --mpi=pmi2` or Missive's mpiexec.",
        ::dlerror());
  return library;
}

/// What `PMIx_Get` returns, for the types that we ask for.
struct value_deleter {
  void operator()(pmix_value_t* value) const noexcept {
    if (value->type == PMIX_BYTE_OBJECT)
      std::free(value->data.bo.bytes);
    std::free(value);
  }
};

class pmix_client final : public process_manager {
public:
  pmix_client() {
    claim_rank({"PMIX_NAMESPACE", "PMIX_RANK", "PMIX_SERVER_URI2"});
    host_launcher = launcher_that_set("PMIX_NAMESPACE");
    library_ = open_library(host_launcher);
    check(MISSIVE_PMIX(Init)(&self_, nullptr, 0), "join the job");
    // Without a server, libpmix would make this process a job of one.
    if (environment_text("PMIX_NAMESPACE") != self_.nspace)
      check(PMIX_ERR_UNREACH, "join the job");
    rank = static_cast<int>(self_.rank);
    size = number_of(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE);
    app_number = number_of(self_.rank, PMIX_APPNUM);
  }

  void put(std::string_view name, std::string_view bytes) override {
    pmix_value_t value{};
    value.type = PMIX_BYTE_OBJECT;
    // Some versions drop an empty value.
    std::string padded = format("{}.", bytes);
    value.data.bo = {padded.data(), padded.size()};
    check(MISSIVE_PMIX(Put)(PMIX_GLOBAL, key_of(name).c_str(), &value), "publish a value");
    check(MISSIVE_PMIX(Commit)(), "publish a value");
  }

  void fence() override {
    pmix_info_t collect{};
    std::string_view(PMIX_COLLECT_DATA).copy(collect.key, PMIX_MAX_KEYLEN);
    collect.value.type = PMIX_BOOL;
    collect.value.data.flag = true;
    check(MISSIVE_PMIX(Fence)(nullptr, 0, &collect, 1), "wait for the other ranks");
  }

  std::string get(int owner, std::string_view name) override {
    const auto value = look_up(static_cast<pmix_rank_t>(owner), key_of(name).c_str());
    if (!value || value->type != PMIX_BYTE_OBJECT || value->data.bo.size == 0)
      fail(errc::system, "the PMIx launcher has no {} of rank {}", name, owner);
    return {value->data.bo.bytes, value->data.bo.size - 1};
  }

  void finalize() override { check(MISSIVE_PMIX(Finalize)(nullptr, 0), "leave the job"); }

  void abort(int status) noexcept override {
    MISSIVE_PMIX(Abort)(status, "the job was aborted", nullptr, 0);
  }

private:
  static std::string key_of(std::string_view name) { return format("missive.{}", name); }

  void* find(const char* name) const {
    void* function = ::dlsym(library_, name);
    if (function == nullptr)
      fail(errc::system, "cannot use libpmix: {}", ::dlerror());
    return function;
  }

  void check(pmix_status_t status, std::string_view action) const {
    if (status != PMIX_SUCCESS)
      fail(errc::system,
           "cannot {} through PMIx (PMIX_NAMESPACE={}): {}. Try `srun --mpi=pmi2`, or Missive's "
           "mpiexec.",
           action, environment_text("PMIX_NAMESPACE"), MISSIVE_PMIX(Error_string)(status));
  }

  /// Null if the launcher has no such value.
  std::unique_ptr<pmix_value_t, value_deleter> look_up(pmix_rank_t owner, const char* key) const {
    pmix_proc_t process = self_;
    process.rank = owner;
    pmix_value_t* value = nullptr;
    const pmix_status_t status = MISSIVE_PMIX(Get)(&process, key, nullptr, 0, &value);
    return {status == PMIX_SUCCESS ? value : nullptr, {}};
  }

  /// 0 if the launcher has no such value.
  int number_of(pmix_rank_t owner, const char* key) const {
    const auto value = look_up(owner, key);
    const bool is_number = value && (value->type == PMIX_UINT32 || value->type == PMIX_INT);
    return is_number ? value->data.integer : 0;
  }

  void* library_ = nullptr;
  pmix_proc_t self_{};
};

} // namespace

std::unique_ptr<process_manager> connect_to_pmix() {
  return std::make_unique<pmix_client>();
}

} // namespace missive
