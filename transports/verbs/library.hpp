#pragma once

#include <infiniband/verbs.h>

#include <memory>

namespace missive::verbs {

/// libibverbs, opened at run time. Posting and polling aren't here: the header's inline functions
/// reach the device's driver without the library.
struct library {
  decltype(&ibv_get_device_list) get_device_list;
  decltype(&ibv_free_device_list) free_device_list;
  decltype(&ibv_open_device) open_device;
  decltype(&ibv_close_device) close_device;
  decltype(&ibv_query_device) query_device;
  decltype(&ibv_query_port) query_port;
  decltype(&ibv_query_gid) query_gid;
  decltype(&ibv_alloc_pd) alloc_pd;
  decltype(&ibv_dealloc_pd) dealloc_pd;
  decltype(&ibv_reg_mr) reg_mr;
  decltype(&ibv_dereg_mr) dereg_mr;
  decltype(&ibv_create_comp_channel) create_comp_channel;
  decltype(&ibv_destroy_comp_channel) destroy_comp_channel;
  decltype(&ibv_create_cq) create_cq;
  decltype(&ibv_destroy_cq) destroy_cq;
  decltype(&ibv_get_cq_event) get_cq_event;
  decltype(&ibv_ack_cq_events) ack_cq_events;
  decltype(&ibv_create_srq) create_srq;
  decltype(&ibv_destroy_srq) destroy_srq;
  decltype(&ibv_create_qp) create_qp;
  decltype(&ibv_modify_qp) modify_qp;
  decltype(&ibv_destroy_qp) destroy_qp;
  decltype(&ibv_wc_status_str) wc_status_str;
  decltype(&ibv_fork_init) fork_init;

  /// Null if the library is too old to have it.
  decltype(&ibv_is_fork_initialized) is_fork_initialized;
};

/// Opens the library on first use. Throws if it, or a function that isn't optional, is missing.
[[nodiscard]] const library& ibv();

/// Owns one of the library's objects.
template <class Object>
using handle = std::unique_ptr<Object, int (*)(Object*)>;

/// Throws "cannot <action>: <the text of errno>".
[[noreturn]] void fail_to(const char* action);

/// Takes an object that was just made, or throws if that failed.
template <class Object>
[[nodiscard]] handle<Object> own(Object* made, int (*destroy)(Object*), const char* action) {
  if (made == nullptr)
    fail_to(action);
  return {made, destroy};
}

/// Throws unless a function that returns an error number returned 0.
void check(int result, const char* action);

} // namespace missive::verbs
