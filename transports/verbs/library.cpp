#include "transports/verbs/library.hpp"

#include "base/error.hpp"

#include <dlfcn.h>

#include <cerrno>

namespace missive::verbs {
namespace {

library load() {
  // Never closed: the drivers that it loads can't be unloaded.
  void* const opened = ::dlopen("libibverbs.so.1", RTLD_NOW | RTLD_LOCAL);
  if (opened == nullptr)
    fail(errc::system, "cannot open libibverbs: {}", ::dlerror());
  // Most names also have a version 1.0, whose structures differ from the header's.
  const auto find = [&]<class Function>(Function*& found, const char* name, const char* version) {
    found = reinterpret_cast<Function*>(::dlvsym(opened, name, version));
    return found != nullptr;
  };
  const auto need = [&](auto& found, const char* name, const char* version = "IBVERBS_1.1") {
    if (!find(found, name, version))
      fail(errc::system, "libibverbs lacks {}@{}", name, version);
  };
  library all{};
  need(all.get_device_list, "ibv_get_device_list");
  need(all.free_device_list, "ibv_free_device_list");
  need(all.open_device, "ibv_open_device");
  need(all.close_device, "ibv_close_device");
  need(all.query_device, "ibv_query_device");
  need(all.query_port, "ibv_query_port");
  need(all.query_gid, "ibv_query_gid");
  need(all.alloc_pd, "ibv_alloc_pd");
  need(all.dealloc_pd, "ibv_dealloc_pd");
  need(all.reg_mr, "ibv_reg_mr");
  need(all.dereg_mr, "ibv_dereg_mr");
  need(all.create_comp_channel, "ibv_create_comp_channel", "IBVERBS_1.0");
  need(all.destroy_comp_channel, "ibv_destroy_comp_channel", "IBVERBS_1.0");
  need(all.create_cq, "ibv_create_cq");
  need(all.destroy_cq, "ibv_destroy_cq");
  need(all.get_cq_event, "ibv_get_cq_event");
  need(all.ack_cq_events, "ibv_ack_cq_events");
  need(all.create_srq, "ibv_create_srq");
  need(all.destroy_srq, "ibv_destroy_srq");
  need(all.create_qp, "ibv_create_qp");
  need(all.modify_qp, "ibv_modify_qp");
  need(all.destroy_qp, "ibv_destroy_qp");
  need(all.wc_status_str, "ibv_wc_status_str");
  need(all.fork_init, "ibv_fork_init");
  find(all.is_fork_initialized, "ibv_is_fork_initialized", "IBVERBS_1.13");
  return all;
}

} // namespace

const library& ibv() {
  static const library loaded = load();
  return loaded;
}

void fail_to(const char* action) {
  // This is how a device says that the locked-memory limit is reached.
  if (errno == ENOMEM)
    fail(errc::out_of_memory, "cannot {}: out of memory that may be pinned. Check `ulimit -l`",
         action);
  fail_with_errno(action);
}

void check(int result, const char* action) {
  if (result > 0)
    errno = result;
  if (result != 0)
    fail_to(action);
}

} // namespace missive::verbs
