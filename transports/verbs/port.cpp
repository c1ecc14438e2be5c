#include "transports/verbs/port.hpp"

#include "base/error.hpp"
#include "transports/verbs/nearness.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <tuple>
#include <utility>
#include <vector>

namespace missive::verbs {
namespace {

/// Grows with the port's data rate. Both attributes are one bit each.
int speed_of(const ibv_port_attr& link) noexcept {
  constexpr std::array lanes{0, 1, 4, 8, 12, 2, 0, 0, 0};
  constexpr std::array gigabits_a_lane{0, 2, 4, 8, 10, 14, 25, 50, 100};
  return lanes[std::bit_width(link.active_width)] *
         gigabits_a_lane[std::bit_width(link.active_speed)];
}

/// Returns false if the table has no address, or none at the wanted index.
bool choose_gid(port& chosen, std::int64_t wanted) {
  const bool is_roce = chosen.attributes.link_layer == IBV_LINK_LAYER_ETHERNET;
  // An address handle has 8 bits for the index.
  const int entries = std::min(chosen.attributes.gid_tbl_len, 256);
  bool found = false;
  for (int index = 0; index < entries && !(found && chosen.kind >= fabric::roce_2_ipv4); ++index) {
    ibv_gid gid{};
    if ((wanted >= 0 && index != wanted) ||
        ibv().query_gid(chosen.context.get(), chosen.number, index, &gid) != 0 ||
        gid.global.interface_id == 0)
      continue;
    std::string type;
    if (is_roce)
      std::getline(std::ifstream(format("{}/ports/{}/gid_attrs/types/{}", chosen.folder,
                                        chosen.number, index)),
                   type);
    const fabric kind = is_roce ? roce_kind(gid, type) : fabric::infiniband;
    if (!std::exchange(found, true) || kind > chosen.kind) {
      chosen.kind = kind;
      chosen.gid_index = static_cast<std::uint8_t>(index);
      chosen.gid = gid;
    }
  }
  return found;
}

/// Adds the device's usable ports, or throws why it has none.
void add_ports(ibv_device& device, const settings& tuning, std::vector<port>& ports) {
  if (device.transport_type != IBV_TRANSPORT_IB)
    fail(errc::system, "it is neither InfiniBand nor RoCE");
  port next{};
  next.device_name = device.name;
  next.folder = device.ibdev_path;
  next.context = own(ibv().open_device(&device), ibv().close_device, "open it");
  check(ibv().query_device(next.context.get(), &next.limits), "read its limits");
  if (next.limits.max_srq == 0)
    fail(errc::system, "it has no shared receive queues");

  const std::size_t before = ports.size();
  bool any_active = false;
  for (int number = 1; number <= next.limits.phys_port_cnt; ++number) {
    next.number = static_cast<std::uint8_t>(number);
    // The exported function fills the start of today's structure.
    check(ibv().query_port(next.context.get(), next.number,
                           reinterpret_cast<_compat_ibv_port_attr*>(&next.attributes)),
          "read its ports");
    if (next.attributes.state != IBV_PORT_ACTIVE)
      continue;
    any_active = true;
    if (choose_gid(next, tuning.verbs_gid_index))
      ports.push_back(next);
  }
  if (ports.size() == before)
    fail(errc::system, "{}",
         !any_active                  ? "no port is active"
         : tuning.verbs_gid_index < 0 ? "no port has an address"
                                      : "no port has an address at MISSIVE_VERBS_GID_INDEX");
}

} // namespace

fabric roce_kind(const ibv_gid& gid, std::string_view type) noexcept {
  if (type != "RoCE v2")
    return fabric::roce_1;
  const auto address = std::bit_cast<in6_addr>(gid);
  if (IN6_IS_ADDR_V4MAPPED(&address))
    return fabric::roce_2_ipv4;
  return IN6_IS_ADDR_LINKLOCAL(&address) ? fabric::roce_2_link_local : fabric::roce_2_ipv6;
}

const port& best_of(std::span<const port> ports) {
  if (ports.size() == 1)
    return ports.front();
  return *std::ranges::max_element(ports, {}, [](const port& candidate) {
    return std::tuple(candidate.kind, speed_of(candidate.attributes),
                      count_near_cpus(candidate.folder));
  });
}

port open_port(const settings& tuning) {
  int count = 0;
  const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> devices(ibv().get_device_list(&count),
                                                                     ibv().free_device_list);
  if (!devices)
    fail_to("list the RDMA devices");
  std::vector<port> ports;
  std::string refusals;
  for (ibv_device* const device : std::span(devices.get(), count)) {
    try {
      if (!tuning.verbs_devices.empty() && !list_contains(tuning.verbs_devices, device->name))
        fail(errc::system, "MISSIVE_VERBS_DEVICES is \"{}\"", tuning.verbs_devices);
      add_ports(*device, tuning, ports);
    } catch (const error& refusal) {
      refusals += format(" ({}: {})", device->name, refusal.what());
    }
  }
  if (ports.empty())
    fail(errc::system, "libibverbs finds no usable RDMA device{}", refusals);
  return best_of(ports);
}

} // namespace missive::verbs
