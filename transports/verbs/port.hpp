#pragma once

#include "base/settings.hpp"
#include "transports/verbs/library.hpp"

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace missive::verbs {

/// How packets are addressed. Only ports of one kind can talk. A later kind is preferred.
enum class fabric : std::uint8_t {
  roce_1,
  roce_2_link_local,
  roce_2_ipv6,
  roce_2_ipv4,
  infiniband
};

/// An active port of an RDMA device, and the address that it sends from.
struct port {
  std::string device_name;
  /// The device's folder in sysfs.
  std::string folder;
  std::shared_ptr<ibv_context> context;
  ibv_device_attr limits;
  std::uint8_t number;
  ibv_port_attr attributes;
  fabric kind;
  std::uint8_t gid_index;
  ibv_gid gid;
};

/// The kind of a RoCE port's GID, given the text of its `gid_attrs/types` file in sysfs.
[[nodiscard]] fabric roce_kind(const ibv_gid& gid, std::string_view type) noexcept;

/// The port of the best kind, then the fastest, then the nearest to the CPUs that this thread may
/// run on, then the first. There must be one.
[[nodiscard]] const port& best_of(std::span<const port> ports);

/// Opens the best port that the settings allow. Throws with the reason if there is none.
[[nodiscard]] port open_port(const settings& tuning);

} // namespace missive::verbs
